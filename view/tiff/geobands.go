package tiff

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/zarrfs/zarrfs/conventions"
	"github.com/zarrfs/zarrfs/zarrcore"
)

// maxLabelBytes keeps the names of the most bands within tens of megabytes.
const maxLabelBytes = 100

// describeBands names each band and says what its numbers stand for. It also notes the position on each axis that a
// selection has dropped, and what is left out.
func describeBands(reading *zarrcore.Reading, level mapLevel, skipped []string) (*gdalMetadata, error) {
	m := &gdalMetadata{}
	for _, a := range level[0].Model.Dropped {
		labels, err := level[0].Model.Labels(reading, a, 0, 1)
		if err != nil {
			return nil, err
		} else if labels != nil && a.Name != "" {
			m.add(wholeFile, a.Name, "", shortened(labels[0]))
		}
	}
	m.add(wholeFile, "zarrfs_skipped", "", strings.Join(skipped, "; "))
	band := int64(0)
	for _, r := range level {
		names, err := r.bandNames(reading, len(level) > 1)
		if err != nil {
			return nil, err
		}
		values := r.Model.Values
		values.Unit = shortened(values.Unit)
		for _, name := range names {
			m.add(band, "DESCRIPTION", "description", name)
			m.addPacking(band, values)
			band++
		}
	}
	return m, nil
}

// bandNames are such as "time=2020-07-01 level=850", or "red" where an axis has names of its own.
func (r *mapRaster) bandNames(reading *zarrcore.Reading, withVariable bool) ([]string, error) {
	names := []string{""}
	if withVariable || len(r.Model.Axes) == 2 {
		names[0] = shortened(r.Name)
	}
	for axis, a := range r.Model.Axes {
		if axis == r.x || axis == r.y {
			continue
		}
		labels, err := r.axisLabels(reading, a)
		if err != nil {
			return nil, err
		}
		var longer []string
		for _, name := range names {
			for _, label := range labels {
				longer = append(longer, shortened(strings.TrimSpace(name+" "+label)))
			}
		}
		names = longer
	}
	return names, nil
}

func (r *mapRaster) axisLabels(reading *zarrcore.Reading, a conventions.Axis) ([]string, error) {
	labels, err := r.Model.Labels(reading, a, 0, a.Length)
	if err != nil {
		return nil, err
	}
	named := labels != nil && (a.Coordinate == nil && a.Role == conventions.RoleChannel || a.Coordinate != nil && !a.Coordinate.Model.Values.Numeric())
	name := shortened(cmp.Or(a.Name, "dim_"+strconv.Itoa(a.Stored.Axis)))
	// rioxarray numbers the bands, and keeps their names as a list in long_name.
	longNames := r.Array.Attributes.List("long_name")
	result := make([]string, a.Length)
	for i := range result {
		stored, longName := a.Stored.At(int64(i)), ""
		if a.Name == "band" && stored < int64(len(longNames)) {
			longName, _ = longNames[stored].(string)
		}
		switch {
		case named:
			result[i] = labels[i]
		case longName != "":
			result[i] = longName
		case labels != nil:
			result[i] = name + "=" + labels[i]
		default:
			result[i] = name + "[" + strconv.FormatInt(stored, 10) + "]"
		}
	}
	return result, nil
}

func shortened(label string) string {
	return strings.ToValidUTF8(label[:min(len(label), maxLabelBytes)], "")
}
