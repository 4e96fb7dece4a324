package netcdf

import (
	"fmt"
	"slices"

	"github.com/zarrfs/zarrfs/conventions"
	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/view/dataset"
	"github.com/zarrfs/zarrfs/zarrcore"
)

const projectedX = "projection_x_coordinate"

// withoutFalseLongitudes keeps GDAL from moving a projected map. It takes any coordinate with `axis: X` for longitude unless
// its unit is spelt "m", and subtracts 360 if it lies between 180 and 540. Such a one says what it is by its standard name alone.
func withoutFalseLongitudes(r *zarrcore.Reading, g *dataset.Group) (*dataset.Group, error) {
	result := *g
	result.Variables = slices.Clone(g.Variables)
	for i, v := range g.Variables {
		if !takenForLongitude(v) {
			continue
		}
		first := make([]byte, v.Array.Type.Size)
		if err := r.Read(v.Array, zarrcore.Box{Start: []int64{0}, Count: []int64{1}}, first); err != nil {
			return nil, fmt.Errorf("the coordinate %s: %w", v.Name, err)
		}
		if x := v.Model.Values.Float(first); x > 180 && x <= 540 {
			result.Variables[i] = withDefaults(v.WithoutAttributes("axis"), jsondoc.Object{}.With("standard_name", projectedX))
		}
	}
	return &result, nil
}

func takenForLongitude(v dataset.Variable) bool {
	attributes := v.Array.Attributes
	unit := attributes.Text("units")
	projected := attributes.Text("standard_name") == projectedX || conventions.MetresIn(unit) > 0
	return projected && unit != "m" && attributes.Text("axis") == "X" &&
		len(v.Array.Shape) == 1 && v.Array.Shape[0] > 0 && v.Model.Values.Numeric()
}
