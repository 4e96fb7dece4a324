package selection

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/zarrfs/zarrfs/view/dataset"
	"github.com/zarrfs/zarrfs/zarrcore"
)

// Variable cuts one variable.
func (s Selection) Variable(v dataset.Variable) (dataset.Variable, error) {
	cuts, err := s.Slices(&v.Array.Description)
	if err != nil {
		return dataset.Variable{}, err
	}
	return cut(v, cuts), nil
}

// WithCompanions cuts main, which comes first in the result, and the others along main's dimensions.
// It leaves out a companion that cannot be lined up with main, rather than mislabel main's elements.
func (s Selection) WithCompanions(main dataset.Variable, others []dataset.Variable) ([]dataset.Variable, error) {
	cuts, err := s.Slices(&main.Array.Description)
	if err != nil {
		return nil, err
	}
	before, after := []dataset.Variable{main}, []dataset.Variable{cut(main, cuts)}
	for _, other := range others {
		if otherCuts, ok := follow(other.Array, main.Array, cuts); ok {
			before, after = append(before, other), append(after, cut(other, otherCuts))
		}
	}
	keepScalarCoordinates(before, after)
	return after, nil
}

// follow cuts a as main is cut. It fails where a dimension that is cut has another length in a, or
// is cut in two ways.
func follow(a, main *zarrcore.Array, mainCuts []zarrcore.Slice) ([]zarrcore.Slice, bool) {
	cuts := make([]zarrcore.Slice, len(a.Shape))
	for axis, dimension := range a.Dimensions {
		cuts[axis] = whole(a.Shape[axis])
		met := false
		for mainAxis, mainCut := range mainCuts {
			if dimension == "" || dimension != main.Dimensions[mainAxis] {
				continue
			}
			if length := main.Shape[mainAxis]; length != a.Shape[axis] {
				if mainCut != whole(length) {
					return nil, false
				}
				continue
			}
			if met && mainCut != cuts[axis] {
				return nil, false
			}
			cuts[axis], met = mainCut, true
		}
	}
	return cuts, true
}

// Apply cuts every variable that has a named dimension, in g and its subgroups. It does not alter g.
func (s Selection) Apply(g *dataset.Group) (*dataset.Group, error) {
	if !s.Named() {
		return nil, errors.New("a group is selected by dimension name, as in NAME=START:STOP")
	}
	if err := s.checkNames(appendDimensions(nil, g)); err != nil {
		return nil, err
	}
	return s.cutGroup(g)
}

func appendDimensions(names []string, g *dataset.Group) []string {
	for _, v := range g.Variables {
		names = append(names, v.Array.Dimensions...)
	}
	for _, child := range g.Groups {
		names = appendDimensions(names, child)
	}
	return names
}

func (s Selection) cutGroup(g *dataset.Group) (*dataset.Group, error) {
	result := *g
	result.Variables, result.Groups = slices.Clone(g.Variables), slices.Clone(g.Groups)
	for i, v := range g.Variables {
		cuts, err := s.resolve(&v.Array.Description)
		if err != nil {
			return nil, fmt.Errorf("variable %q: %w", v.Name, err)
		}
		result.Variables[i] = cut(v, cuts)
	}
	keepScalarCoordinates(g.Variables, result.Variables)
	for i, child := range g.Groups {
		var err error
		if result.Groups[i], err = s.cutGroup(child); err != nil {
			return nil, fmt.Errorf("group %q: %w", child.Name, err)
		}
	}
	return &result, nil
}

func whole(length int64) zarrcore.Slice {
	return zarrcore.Slice{Count: length, Step: 1}
}

func cut(v dataset.Variable, cuts []zarrcore.Slice) dataset.Variable {
	if slices.EqualFunc(cuts, v.Array.Shape, func(c zarrcore.Slice, length int64) bool { return c == whole(length) }) {
		return v
	}
	var spacing []dataset.Spacing
	for axis, kept := range v.Spacing {
		if !cuts[axis].Drop {
			kept.Step *= float64(cuts[axis].Step)
			spacing = append(spacing, kept)
		}
	}
	v.Array, v.Spacing = v.Array.Select(cuts), spacing
	return v
}

// keepScalarCoordinates names the coordinate of each dropped dimension in the attribute "coordinates"
// of the variables that had it. That is how CF ties a scalar coordinate to its data.
func keepScalarCoordinates(before, after []dataset.Variable) {
	for i, coordinate := range before {
		name := coordinate.Name
		dropped := slices.Equal(coordinate.Array.Dimensions, []string{name}) && len(after[i].Array.Shape) == 0
		if !dropped || !slices.Equal(strings.Fields(name), []string{name}) {
			continue
		}
		bounds := coordinate.Array.Attributes.Text("bounds")
		for j, v := range before {
			if j != i && v.Name != bounds && slices.Contains(v.Array.Dimensions, name) {
				after[j].Array = withCoordinate(after[j].Array, name)
			}
		}
	}
}

func withCoordinate(a *zarrcore.Array, name string) *zarrcore.Array {
	value := a.Attributes.Value("coordinates")
	text, isText := value.(string)
	names := strings.Fields(text)
	if value != nil && !isText || slices.Contains(names, name) {
		return a
	}
	d := a.Description
	d.Attributes = d.Attributes.With("coordinates", strings.Join(append(names, name), " "))
	return a.Described(d)
}
