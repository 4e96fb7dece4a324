package tiff

import (
	"cmp"
	"fmt"
	"math"

	"github.com/zarrfs/zarrfs/view/dataset"
	"github.com/zarrfs/zarrfs/view/layout"
	"github.com/zarrfs/zarrfs/view/ome"
	"github.com/zarrfs/zarrfs/view/sample"
	"github.com/zarrfs/zarrfs/zarrcore/meta"
)

var omeFormat = sample.Format[string]{
	Types: omeTypes, LeastRank: 2, MostRank: 5, Longest: math.MaxInt32, Takes: "OME-TIFF takes numbers other than 64-bit integers",
}

// FitsOME reports whether an array has a data.ome.tif.
func FitsOME(d *meta.Description) bool { return omeFormat.Fits(d) }

// BuildOME lays a variable out as an OME-TIFF of one resolution.
func BuildOME(c dataset.Context, v dataset.Variable) (layout.Layout, error) {
	return BuildPyramid(c, &ome.Image{Name: v.Name}, []dataset.Variable{v})
}

// BuildPyramid lays the levels of an image out as a tiled BigTIFF, finest first, the others in SubIFDs.
func BuildPyramid(_ dataset.Context, image *ome.Image, levels []dataset.Variable) (layout.Layout, error) {
	if len(levels) == 0 {
		return nil, fmt.Errorf("%w: the image has no level", layout.ErrUnfit)
	}
	full := levels[0]
	d := &full.Array.Description
	rasters := make([]raster, len(levels))
	encoding, err := omeFormat.Encoding(full.Array)
	if err != nil {
		return nil, err
	}
	for i, v := range levels {
		if !v.Array.Type.Equal(d.Type) || len(v.Array.Shape) != len(d.Shape) || !FitsOME(&v.Array.Description) {
			return nil, sample.Unfit(v.Array, fmt.Sprintf("each level of an OME-TIFF is a smaller copy of the first, which is %s of shape %v", d.Type, d.Shape))
		}
		rasters[i] = tiles(v.Array, encoding)
		rasters[i].planeOf = coveringPlane(full, v)
	}
	description, err := omeXML(image, full, encoding)
	if err != nil {
		return nil, err
	}
	f := file{flavour: bigTIFF, description: description, shared: sampleFields(d, encoding)}
	return f.layOut(rasters...), nil
}

// coveringPlane maps each plane of the full resolution to the plane of a level at the same place.
// OME-Zarr may shrink any axis, but every level of an OME-TIFF has all the pages, so several share a plane.
func coveringPlane(full, reduced dataset.Variable) func(page int64) int64 {
	pages, _, _ := splitShape(full.Array.Shape)
	planes, _, _ := splitShape(reduced.Array.Shape)
	fullAxes, reducedAxes := ome.Axes(full), ome.Axes(reduced)
	return func(page int64) (plane int64) {
		for axis, index := range unravel(page, pages) {
			if planes[axis] != pages[axis] {
				ratio := float64(planes[axis]) / float64(pages[axis])
				if fine, coarse := fullAxes[axis].Step, reducedAxes[axis].Step; fine < coarse {
					ratio = cmp.Or(fine/coarse, ratio)
				}
				index = min(int64((float64(index)+0.5)*ratio), planes[axis]-1)
			}
			plane = plane*planes[axis] + index
		}
		return plane
	}
}
