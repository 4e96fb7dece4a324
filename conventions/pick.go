package conventions

import (
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/dtype"
)

// Run is some evenly spaced positions of an axis. Shift is added to their coordinates, which is how longitudes go on
// across the seam.
type Run struct {
	Start, Count, Step int64
	Shift              float64
}

// Pick is the positions that a selection keeps of one axis, where no single slice says it.
type Pick struct {
	Runs []Run
	// Shifted names the arrays that the runs' shifts apply to: a coordinate and its bounds.
	Shifted []string
}

// Length is the number of positions.
func (p Pick) Length() (n int64) {
	for _, run := range p.Runs {
		n += run.Count
	}
	return n
}

// at is the position that comes i-th.
func (p Pick) at(i int64) int64 {
	for _, run := range p.Runs {
		if i < run.Count {
			return run.Start + i*run.Step
		}
		i -= run.Count
	}
	return -1
}

// picking is a pick, and the span that it was taken from.
type picking struct {
	Pick
	from Span
}

// At is the index in the stored array of index i.
func (s Span) At(i int64) int64 {
	if i = s.Start + i*s.Step; s.picked != nil {
		return s.picked.from.At(s.picked.at(i))
	}
	return i
}

// IsPicked reports whether the axis is made of several runs, so that its positions need not be evenly spaced.
func (s Span) IsPicked() bool { return s.picked != nil }

// Find is the inverse of At, for an axis that has been selected from once. It gives the first index if there are several.
func (a Axis) Find(stored int64) (int64, bool) {
	runs, before := []Run{{Start: a.Stored.Start, Count: a.Length, Step: a.Stored.Step}}, int64(0)
	if a.Stored.picked != nil {
		runs = a.Stored.picked.Runs
	}
	for _, run := range runs {
		if past := stored - run.Start; past >= 0 && past%run.Step == 0 && past/run.Step < run.Count {
			return before + past/run.Step, true
		}
		before += run.Count
	}
	return 0, false
}

var errPickRotated = errors.New("several parts of a rotated grid have no place on the Earth; select one range")

// Pick keeps some positions of one axis of a named array, and of its model.
func (m *Model) Pick(name string, a *zarrcore.Array, axis int, p Pick) (*zarrcore.Array, *Model, error) {
	if role := m.Axes[axis].Role; m.Place != nil && m.Place.Rotated != nil && (role == RoleX || role == RoleY) {
		return nil, nil, errPickRotated
	}
	picked := Companion{Name: name, Array: a, Model: m}.pick(axis, p)
	return picked.Array, picked.Model, nil
}

func (c Companion) pick(axis int, p Pick) Companion {
	shifts := slices.Contains(p.Shifted, c.Name) && slices.ContainsFunc(p.Runs, func(run Run) bool { return run.Shift != 0 })
	values := c.Model.Values
	c.Model = c.Model.pick(axis, p)
	d := c.Array.Description
	if shifts {
		// The range that the store declares no longer holds, and the new values may not fit an integer.
		d.Attributes = d.Attributes.Without("valid_min", "valid_max", "valid_range", "actual_range")
		if values.Type.Kind != dtype.Float || values.Type.Size < 4 || values.Packed() || len(values.Missing) > 1 {
			d.Attributes = d.Attributes.Without("scale_factor", "add_offset", "missing_value", "_Unsigned")
			d.Type, d.Marker, d.HasMarker = dtype.Named("float64"), nil, false
			d.Fill = d.Type.Zero()
		}
		c.Model.readValues(&d)
	}
	parts, lengths := make([]*zarrcore.Array, len(p.Runs)), make([]int64, len(p.Runs))
	cuts := WholeSlices(c.Array.Shape)
	for i, run := range p.Runs {
		cuts[axis] = zarrcore.Slice{Start: run.Start, Count: run.Count, Step: run.Step}
		parts[i], lengths[i] = c.Array.Select(cuts), run.Count
		if shifts {
			part := d
			part.Shape, part.ChunkShape = parts[i].Shape, parts[i].ChunkShape
			parts[i] = parts[i].Converted(part, shifter(values, d.Type, run.Shift))
		}
	}
	d.Shape, d.ChunkShape = slices.Clone(d.Shape), slices.Clone(d.ChunkShape)
	d.Shape[axis], d.ChunkShape[axis] = p.Length(), min(d.ChunkShape[axis], slices.Max(lengths))
	c.Array = zarrcore.Join(d, axis, lengths, parts)
	return c
}

// shifter converts items to floats of some type, and adds a number to those that are not missing.
func shifter(from Values, to dtype.Type, shift float64) dtype.Converter {
	return func(dst, src []byte) {
		for ; len(src) > 0; dst, src = dst[to.Size:], src[from.Type.Size:] {
			if item := src[:from.Type.Size]; from.Type.Equal(to) && !from.Packed() && len(from.Missing) == 1 && from.IsMissing(item) {
				copy(dst, item)
			} else {
				copy(dst, to.FloatItem(from.Float(item)+shift))
			}
		}
	}
}

// WholeSlices are the cuts that keep all of a shape.
func WholeSlices(shape []int64) []zarrcore.Slice {
	cuts := make([]zarrcore.Slice, len(shape))
	for axis, length := range shape {
		cuts[axis] = zarrcore.Slice{Count: length, Step: 1}
	}
	return cuts
}

func (m *Model) pick(axis int, p Pick) *Model {
	result, a := *m, m.Axes[axis]
	result.Axes, result.Companions, result.Problems = slices.Clone(m.Axes), slices.Clone(m.Companions), slices.Clip(m.Problems)
	for i := range result.Companions {
		c := &result.Companions[i]
		for own := 0; c.Array != nil && own < len(c.Array.Dimensions); own++ {
			if a.Name != "" && c.Array.Dimensions[own] == a.Name {
				*c = c.pick(own, p)
			}
		}
	}
	if a.Role == RoleChannel && m.Channels != nil {
		result.Channels = nil
		for i := range p.Length() {
			result.Channels = append(result.Channels, m.Channels[p.at(i)])
		}
	}
	result.Colour = m.Colour && a.Role != RoleChannel
	if a.Role.Spatial() && m.Orientation != nil {
		result.Orientation = nil
		result.unusable(conventionNIfTI, "the positions selected along %q are not one range", a.Label())
	}

	switch {
	case a.Coordinate != nil:
		picked := a.Coordinate.pick(0, p)
		a.Coordinate, a.Origin, a.Step, a.HasOrigin = &picked, 0, 0, false
	case a.Step != 0 && a.Role != RoleChannel:
		if origin, step, even := p.progression(a); even {
			a.Origin, a.Step = origin, step
			break
		}
		// No origin and step say where these positions lie, so they get a coordinate.
		a.Name = a.Label()
		whole := m.madeCoordinate(a)
		picked := whole.pick(0, Pick{p.Runs, []string{a.Name}})
		a.Coordinate, a.storedCoordinate, a.Origin, a.Step, a.HasOrigin = &picked, &whole, 0, 0, false
		result.Companions = append(result.Companions, picked)
	}
	a.Length, a.Stored = p.Length(), Span{Axis: a.Stored.Axis, Step: 1, Of: a.Stored.Of, picked: &picking{p, a.Stored}}
	result.Axes[axis] = a
	return &result
}

// progression gives the origin and step of the picked positions of an axis that has those, if they are evenly spaced.
func (p Pick) progression(a Axis) (origin, step float64, even bool) {
	start := func(run Run) float64 { return a.Origin + float64(run.Start)*a.Step + run.Shift }
	origin, step = start(p.Runs[0]), a.Step*float64(p.Runs[0].Step)
	if p.Runs[0].Count == 1 && len(p.Runs) > 1 {
		step = start(p.Runs[1]) - origin
	}
	near := func(x, y float64) bool { return (x-y)*(x-y) < unevenness*unevenness*step*step }
	before := int64(0)
	for _, run := range p.Runs {
		if !near(start(run), origin+float64(before)*step) || run.Count > 1 && !near(a.Step*float64(run.Step), step) {
			return 0, 0, false
		}
		before += run.Count
	}
	return origin, step, true
}

// madeCoordinate is the coordinate that an axis's origin and step stand for.
func (m *Model) madeCoordinate(a Axis) Companion {
	array := zarrcore.Progression(a.Name, a.Length, a.Origin, a.Step)
	d := array.Description
	if a.Unit != "" {
		d.Attributes = d.Attributes.With("units", a.Unit)
	}
	return Companion{Name: a.Name, Array: array.Described(d), Model: Describe(&d)}
}

// IsLongitude reports whether an axis's coordinates are degrees east, which repeat every 360.
func (m *Model) IsLongitude(a Axis) bool {
	if a.Role == RoleX && m.Place != nil && m.Place.Geographic() && m.Place.Rotated == nil && m.Place.Factor == 1 {
		return true
	}
	if a.Coordinate == nil {
		return false
	}
	attributes := a.Coordinate.Array.Attributes
	units, name := strings.ToLower(attributes.Text("units")), strings.ToLower(a.Coordinate.Name)
	named := name == "lon" || name == "longitude" || attributes.Text("standard_name") == "longitude"
	return slices.Contains(eastUnits, units) || named && (units == "" || strings.HasPrefix(units, "deg"))
}

// IsIdentifier reports whether a coordinate tells stations, profiles or trajectories apart, by CF's cf_role.
func (c *Companion) IsIdentifier() bool {
	return strings.HasSuffix(c.Array.Attributes.Text("cf_role"), "_id")
}

// WithBounds names a coordinate, and the array of its cells' edges if it has one.
func (c *Companion) WithBounds() []string {
	names := []string{c.Name}
	for _, bounds := range References(c.Array.Attributes, "bounds") {
		names = append(names, path.Base(bounds))
	}
	return names
}
