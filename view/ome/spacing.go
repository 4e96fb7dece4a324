package ome

import (
	"math"
	"slices"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/view/dataset"
	"github.com/zarrfs/zarrfs/zarrcore/meta"
)

// SpacingOf returns the voxel size that an array's own attributes give, or nil. A size with fewer entries
// than the array has axes belongs to the last axes.
func SpacingOf(d *meta.Description) []dataset.Spacing {
	sizes, units := voxelSize(d.Attributes)
	skipped := len(d.Shape) - len(sizes)
	if len(sizes) == 0 || skipped < 0 || slices.Max(sizes) == 0 {
		return nil
	}
	spacing := make([]dataset.Spacing, len(d.Shape))
	for i, size := range sizes {
		axis := &spacing[skipped+i]
		axis.Step = size
		// "units" may as well be those of the values, so only lengths and times count.
		if unit, ok := LookupUnit(unitAt(units, i, len(sizes))); ok {
			axis.Kind, axis.Unit = unit.Kind, unit.Name
		}
	}
	return spacing
}

// voxelSize returns the steps, slowest axis first, and their unit or list of units.
func voxelSize(attributes jsondoc.Object) (sizes []float64, units any) {
	if transform := attributes.Object("transform"); transform.List("scale") != nil { // OpenOrganelle
		return steps(transform.List("scale")), transform.Value("units")
	}
	if n5 := attributes.Object("pixelResolution"); n5 != nil { // N5 Viewer, which lists x first
		sizes = steps(n5.List("dimensions"))
		if factors := steps(attributes.List("downsamplingFactors")); len(factors) == len(sizes) {
			for i := range sizes {
				sizes[i] = usableStep(sizes[i] * factors[i])
			}
		}
		slices.Reverse(sizes)
		return sizes, n5.Value("unit")
	}
	if list := attributes.List("element_size_um"); list != nil { // ilastik and Fiji's HDF5 plugin
		return steps(list), "micrometer"
	}
	for _, name := range []string{"voxel_size", "resolution"} {
		if list := attributes.List(name); list != nil {
			if units, ok := attributes.Get("units"); ok {
				return steps(list), units
			}
			return steps(list), attributes.Value("unit")
		}
	}
	return nil, nil
}

func unitAt(units any, i, count int) string {
	if list, ok := units.([]any); ok && len(list) == count {
		units = list[i]
	}
	unit, _ := units.(string)
	return unit
}

func steps(list []any) []float64 {
	result := make([]float64, len(list))
	for i, item := range list {
		if step, ok := jsondoc.Float(item); ok {
			result[i] = usableStep(step)
		}
	}
	return result
}

// usableStep returns the size of a step, or 0, which means unknown, if it is not finite.
func usableStep(step float64) float64 {
	if math.IsNaN(step) || math.IsInf(step, 0) {
		return 0
	}
	return math.Abs(step)
}
