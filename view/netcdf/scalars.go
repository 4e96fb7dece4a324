package netcdf

import (
	"slices"
	"strings"

	"github.com/zarrfs/zarrfs/conventions"
	"github.com/zarrfs/zarrfs/view/dataset"
)

// tieScalarCoordinates names the coordinate of each dimension that a selection has dropped in the attribute
// "coordinates" of the variables that had it. That is how CF ties a scalar coordinate to its data.
func tieScalarCoordinates(variables []dataset.Variable) {
	for i, coordinate := range variables {
		name, m := coordinate.Name, coordinate.Model
		if len(m.Axes) > 0 || len(m.Dropped) != 1 || m.Dropped[0].Name != name || !slices.Equal(strings.Fields(name), []string{name}) {
			continue
		}
		bounds := coordinate.Array.Attributes.Text("bounds")
		for j, v := range variables {
			had := slices.ContainsFunc(v.Model.Dropped, func(a conventions.Axis) bool { return a.Name == name })
			if j != i && v.Name != bounds && had {
				variables[j] = withCoordinate(v, name)
			}
		}
	}
}

func withCoordinate(v dataset.Variable, name string) dataset.Variable {
	names := conventions.References(v.Array.Attributes, "coordinates")
	if slices.Contains(names, name) {
		return v
	}
	return v.WithAttribute("coordinates", strings.Join(append(names, name), " "))
}
