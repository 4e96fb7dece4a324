// Package nifti shows arrays as single-file NIfTI-1, or NIfTI-2 where an axis is too long for it.
package nifti

import (
	"cmp"
	"math"
	"slices"

	"github.com/zarrfs/zarrfs/view/dataset"
	"github.com/zarrfs/zarrfs/view/layout"
	"github.com/zarrfs/zarrfs/view/ome"
	"github.com/zarrfs/zarrfs/view/sample"
	"github.com/zarrfs/zarrfs/zarrcore/meta"
)

const (
	// NIfTI lists the fastest axis first, and gives the first four a meaning: x, y, z and time.
	depthPlace = 2
	timePlace  = 3
)

var typeCodes = map[string]int16{
	"uint8": 2, "int16": 4, "int32": 8, "float32": 16, "complex64": 32, "float64": 64,
	"int8": 256, "uint16": 512, "uint32": 768, "int64": 1024, "uint64": 1280, "complex128": 1792,
}

var unitCodes = map[string]uint8{
	"meter": 1, "millimeter": 2, "micrometer": 3,
	"second": 8, "millisecond": 16, "microsecond": 24,
}

var format = sample.Format[int16]{
	Types: typeCodes, LeastRank: 1, MostRank: 7, Longest: math.MaxInt64, Takes: "NIfTI takes numbers",
}

// Fits reports whether an array has a data.nii.
func Fits(d *meta.Description) bool { return format.Fits(d) }

// Build lays a variable out as NIfTI.
func Build(_ dataset.Context, v dataset.Variable) (layout.Layout, error) {
	encoding, err := format.Encoding(v.Array)
	if err != nil {
		return nil, err
	}
	d := &v.Array.Description
	h := header{datatype: typeCodes[encoding.Type.Name], bitpix: int16(8 * encoding.Type.Size)}
	h.dim = [8]int64{int64(len(d.Shape)), 1, 1, 1, 1, 1, 1, 1}

	axes := ome.Axes(v)
	order := fileOrder(axes)
	placed := make([]dataset.Spacing, len(order))
	for place, axis := range order {
		placed[place], h.dim[1+place] = axes[axis], d.Shape[axis]
	}
	h.pixdim, h.units = voxelSize(placed)
	h.comment = sample.Note(sample.Marker(d), ome.Names(placed))

	slices.Reverse(order)
	return layout.Concat(layout.Bytes(h.encode()), encoding.Layout(layout.Whole(v.Array.Transpose(order)))), nil
}

// fileOrder lists the axes fastest first, with depth and time moved forward to their places if they are
// known and stand behind them, as time does behind the channels of OME's t, c, z, y, x.
func fileOrder(axes []dataset.Spacing) []int {
	order := make([]int, len(axes))
	for place := range order {
		order[place] = len(axes) - 1 - place
	}
	bringTo := func(place int, kind string) {
		if place >= len(order) {
			return
		}
		rest := order[place:]
		if i := slices.IndexFunc(rest, func(axis int) bool { return axes[axis].Kind == kind }); i > 0 {
			axis := rest[i]
			copy(rest[1:], rest[:i])
			rest[0] = axis
		}
	}
	bringTo(depthPlace, ome.Space)
	bringTo(timePlace, ome.Time)
	return order
}

// voxelSize returns pixdim and xyzt_units. An unknown step is 1, since readers divide by it.
func voxelSize(placed []dataset.Spacing) (pixdim [8]float64, units uint8) {
	pixdim = [8]float64{1, 1, 1, 1, 1, 1, 1, 1}
	var space []dataset.Spacing
	for _, axis := range placed[:min(len(placed), timePlace)] {
		space = append(space, ome.Spatial(axis))
	}
	units = putSteps(pixdim[1:], space, ome.Space, "micrometer")
	if len(placed) > timePlace && placed[timePlace].Kind == ome.Time {
		units |= putSteps(pixdim[1+timePlace:], placed[timePlace:timePlace+1], ome.Time, "second")
	}
	return pixdim, units
}

// putSteps writes the steps of axes that share one unit, and returns its code: that of the first axis if
// NIfTI has it, else that of the fallback. It is 0, "unknown", if a step cannot be converted.
func putSteps(dst []float64, axes []dataset.Spacing, kind, fallback string) (code uint8) {
	unit := fallback
	if own, _ := ome.LookupUnit(axes[0].Unit); own.Kind == kind && unitCodes[own.Name] != 0 {
		unit = own.Name
	}
	convertible := !slices.ContainsFunc(axes, func(axis dataset.Spacing) bool {
		_, ok := ome.StepIn(axis, unit)
		return axis.Step > 0 && !ok
	})
	for i, axis := range axes {
		dst[i] = cmp.Or(axis.Step, 1)
		if step, ok := ome.StepIn(axis, unit); ok && convertible {
			dst[i], code = step, unitCodes[unit]
		}
	}
	return code
}
