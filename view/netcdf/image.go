package netcdf

import (
	"slices"

	"github.com/zarrfs/zarrfs/conventions"
	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/view/dataset"
	"github.com/zarrfs/zarrfs/zarrcore"
)

// withImages says in CF's terms what the conventions of imaging say: the positions along each axis that has a unit,
// and a NIfTI-Zarr's slope and intercept.
func withImages(g *dataset.Group) *dataset.Group {
	result := *g
	result.Variables = slices.Clone(g.Variables)
	// A name that stands for several grids, as in a pyramid, gets no coordinate, and neither does one that is taken.
	var axes []conventions.Axis
	known, unfit := map[string]conventions.Axis{}, map[string]bool{"": true}
	for i, v := range g.Variables {
		if values := v.Model.Values; v.Model.NIfTI != nil && values.Packed() {
			result.Variables[i] = v.WithAttribute("scale_factor", jsondoc.FromFloat(values.Scale)).
				WithAttribute("add_offset", jsondoc.FromFloat(values.Offset))
		}
		unfit[v.Name] = true
		for _, a := range v.Model.Axes {
			first, seen := known[a.Name]
			if !seen {
				first, known[a.Name], axes = a, a, append(axes, a)
			}
			measured := v.Model.Place == nil && a.Coordinate == nil && a.Step != 0 && a.Unit != ""
			if !measured || a.Length != first.Length || a.Origin != first.Origin || a.Step != first.Step || a.Unit != first.Unit {
				unfit[a.Name] = true
			}
		}
	}
	for _, child := range g.Groups {
		unfit[child.Name] = true
	}
	for _, a := range axes {
		// A subgroup would inherit the coordinate for an axis of its own.
		if !unfit[a.Name] && !slices.ContainsFunc(g.Groups, func(child *dataset.Group) bool { return child.Uses(a.Name) }) {
			coordinate := withAttributes(zarrcore.Progression(a.Name, a.Length, a.Origin, a.Step), jsondoc.Object{}.With("units", a.Unit))
			result.Variables = append(result.Variables, dataset.NewVariable(a.Name, coordinate, nil))
		}
	}
	return &result
}
