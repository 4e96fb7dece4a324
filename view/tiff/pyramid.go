package tiff

import (
	"cmp"
	"fmt"
	"math"

	"github.com/zarrfs/zarrfs/view/arrange"
	"github.com/zarrfs/zarrfs/view/dataset"
	"github.com/zarrfs/zarrfs/view/layout"
	"github.com/zarrfs/zarrfs/view/sample"
	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/meta"
)

var omeFormat = sample.Format[string]{
	Types: omeTypes, LeastRank: 2, MostRank: 5, Longest: math.MaxInt32, Takes: "OME-TIFF takes numbers other than 64-bit integers",
}

// TakesOME says in words what fits.
var TakesOME = omeFormat.String()

// FitsOME reports whether an array has a data.ome.tif.
func FitsOME(d *meta.Description) bool { return omeFormat.Fits(d) }

// BuildOME lays the levels of a named image out as a tiled BigTIFF, finest first, the others in SubIFDs.
func BuildOME(c dataset.Context, name string, levels []dataset.Variable) (layout.Layout, error) {
	f, h, rasters, err := tiledFile(c, levels, tiles)
	if err != nil {
		return nil, err
	}
	encoding, _ := sample.Encode(levels[0].Array.Type, omeTypes)
	xml, err := omeXML(name, levels[0], h, omeTypes[encoding.Type.Name])
	if err != nil {
		return nil, err
	}
	f.first = []attachment{description(xml)}
	return f.layOut(rasters...), nil
}

type tiler func(a *zarrcore.Array, p pixel) raster

// tiledFile cuts each level into tiles. All are arranged as the first is.
func tiledFile(c dataset.Context, levels []dataset.Variable, cut tiler) (f file, h hyperstack, rasters []raster, err error) {
	full := levels[0]
	encoding, err := omeFormat.Encoding(full.Array)
	if err != nil {
		return f, h, nil, err
	}
	m, err := arrange.WithCoordinates(c, full.Model, arrange.Lengths)
	if err != nil {
		return f, h, nil, err
	}
	h = newHyperstack(m, true)
	order := h.order(h.pageRoles() + pixelRoles)
	for _, v := range levels {
		alike := v.Array.Type.Equal(full.Array.Type) && len(v.Array.Shape) == len(order) && FitsOME(&v.Array.Description)
		if samples := h.order("S"); !alike || samples != nil && v.Array.Shape[samples[0]] != h.length('S') {
			takes := fmt.Sprintf("each level is a smaller copy of the first, which is %s of shape %v", full.Array.Type, full.Array.Shape)
			return f, h, nil, sample.Unfit(v.Array, takes)
		}
		r := cut(v.Array.Transpose(order), newPixel(v.Array, h, encoding))
		r.planeOf = coveringPlane(full, v, h.order(h.pageRoles()))
		rasters = append(rasters, r)
	}
	return file{flavour: bigTIFF, shared: sampleFields(full, h.length('S'), encoding)}, h, rasters, nil
}

// coveringPlane maps each plane of the full resolution to the plane of a level at the same place.
// OME-Zarr may shrink any axis, but every level of an OME-TIFF has all the pages, so several share a plane.
func coveringPlane(full, reduced dataset.Variable, pageAxes []int) func(page int64) int64 {
	pages := make([]int64, len(pageAxes))
	for i, axis := range pageAxes {
		pages[i] = full.Array.Shape[axis]
	}
	return func(page int64) (plane int64) {
		for i, index := range unravel(page, pages) {
			fine, coarse := full.Model.Axes[pageAxes[i]], reduced.Model.Axes[pageAxes[i]]
			if coarse.Length != fine.Length {
				ratio := float64(coarse.Length) / float64(fine.Length)
				if math.Abs(fine.Step) < math.Abs(coarse.Step) {
					ratio = cmp.Or(math.Abs(fine.Step/coarse.Step), ratio)
				}
				index = min(int64((float64(index)+0.5)*ratio), coarse.Length-1)
			}
			plane = plane*coarse.Length + index
		}
		return plane
	}
}
