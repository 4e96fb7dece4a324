package selection

import (
	"slices"

	"github.com/zarrfs/zarrfs/conventions"
	"github.com/zarrfs/zarrfs/view/dataset"
)

// auxiliary finds the one-dimensional auxiliary coordinate of some name, such as the names of stations.
func auxiliary(m *conventions.Model, name string) *conventions.Companion {
	c := m.Companion(name)
	if c != nil && (len(c.Array.Shape) == 1 && c.Auxiliary || isCharacters(c) && (c.Auxiliary || name == c.Array.Dimensions[0])) {
		return c
	}
	return nil
}

// auxiliaryDimension is the dimension along which a term selects by an auxiliary coordinate, or "".
func auxiliaryDimension(g *dataset.Group, t term) string {
	for _, v := range allVariables(g) {
		if c := auxiliary(v.Model, t.name); c != nil && t.mark == byValue && slices.Contains(v.Array.Dimensions, c.Array.Dimensions[0]) {
			return c.Array.Dimensions[0]
		}
	}
	return ""
}

// axisKey is the same for the axes of several variables that are one dimension, with the same values.
type axisKey struct {
	label        string
	length       int64
	coordinate   string
	origin, step float64
}

func keyOf(a conventions.Axis) axisKey {
	if a.Coordinate != nil {
		return axisKey{label: a.Label(), length: a.Length, coordinate: "/" + a.Coordinate.Path}
	}
	return axisKey{label: a.Label(), length: a.Length, origin: a.Origin, step: a.Step}
}

// scales are the axes of a group's variables, followed by those of its ancestors'.
type scales []*scale

func scalesOf(g *dataset.Group, above scales) (found scales) {
	for _, v := range g.Variables {
		for _, a := range v.Model.Axes {
			found = append(found, &scale{Axis: a, model: v.Model, longitude: v.Model.IsLongitude(a)})
		}
	}
	return append(found, above...)
}

// of finds what gives an axis its values. A companion knows no coordinates, and takes those of its dimension.
func (all scales) of(own *scale) *scale {
	best, key := own, keyOf(own.Axis)
	for _, s := range all {
		if s.Label() != key.label || s.Length != key.length {
			continue
		}
		if !best.hasValues() && s.hasValues() {
			best, key = s, keyOf(s.Axis)
		} else if s.longitude && !best.longitude && keyOf(s.Axis) == key {
			best = s
		}
	}
	return best
}

// by finds the scale of an auxiliary coordinate along an axis.
func (all scales) by(name string, along *scale) *scale {
	for _, s := range all {
		if c := auxiliary(s.model, name); c != nil && s.Label() == along.Label() && s.Length == along.Length && c.Array.Shape[0] == s.Length {
			a := conventions.Axis{Name: name, Length: s.Length, Unit: c.Model.Values.Unit, Coordinate: c}
			return &scale{Axis: a, model: s.model, longitude: s.model.IsLongitude(a), auxiliary: true}
		}
	}
	return &scale{Axis: conventions.Axis{Name: name, Length: along.Length}, model: along.model}
}

// identifying is an axis itself, or if that has no values the auxiliary coordinate that names its stations or profiles.
func (all scales) identifying(along *scale) *scale {
	for _, s := range all {
		for i := 0; !along.hasValues() && s.Label() == along.Label() && i < len(s.model.Companions); i++ {
			c := auxiliary(s.model, s.model.Companions[i].Name)
			if c != nil && c.Array.Dimensions[0] == along.Name && (c.Name == along.Name || c.IsIdentifier()) {
				return all.by(c.Name, along)
			}
		}
	}
	return along
}
