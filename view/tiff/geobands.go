package tiff

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/zarrfs/zarrfs/conventions"
	"github.com/zarrfs/zarrfs/view/arrange"
	"github.com/zarrfs/zarrfs/zarrcore"
)

// describeBands names each band and says what its numbers stand for. It also notes the position on each axis that a
// selection has dropped, and what is left out.
func describeBands(reading *zarrcore.Reading, level mapLevel, skipped []string) (*gdalMetadata, error) {
	m := &gdalMetadata{}
	for _, a := range level[0].Model.Dropped {
		labels, err := arrange.Labels(reading, level[0].Model, a)
		if err != nil {
			return nil, err
		} else if labels != nil && a.Name != "" {
			m.add(wholeFile, a.Name, "", labels[0])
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
		values.Unit = arrange.Shortened(values.Unit)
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
		names[0] = arrange.Shortened(r.Name)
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
				longer = append(longer, arrange.Shortened(strings.TrimSpace(name+" "+label)))
			}
		}
		names = longer
	}
	return names, nil
}

func (r *mapRaster) axisLabels(reading *zarrcore.Reading, a conventions.Axis) ([]string, error) {
	labels, err := arrange.Labels(reading, r.Model, a)
	if err != nil {
		return nil, err
	}
	named := labels != nil && (a.Coordinate == nil && a.Role == conventions.RoleChannel || a.Coordinate != nil && !a.Coordinate.Model.Values.Numeric())
	name := arrange.Shortened(cmp.Or(a.Name, "dim_"+strconv.Itoa(a.Stored.Axis)))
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
