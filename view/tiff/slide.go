package tiff

import (
	"math"

	"github.com/zarrfs/zarrfs/conventions"
	"github.com/zarrfs/zarrfs/view/arrange"
	"github.com/zarrfs/zarrfs/view/dataset"
	"github.com/zarrfs/zarrfs/view/layout"
	"github.com/zarrfs/zarrfs/view/sample"
	"github.com/zarrfs/zarrfs/zarrcore"
)

// TakesSlide says in words what fits.
const TakesSlide = "a slide is one plane of 8-bit colour"

// FitsSlide reports whether an array has a data.slide.tif. Any axes besides rows, columns and colour have the length 1.
func FitsSlide(v dataset.Variable) bool {
	return FitsOME(&v.Array.Description) && v.Array.Type.Name == "uint8" && arrange.Colour(v.Model) >= 0 &&
		newHyperstack(v.Model, true).planes() == 1
}

// BuildSlide lays the levels of a colour image out as OpenSlide reads them: a tiled page for each, finest first.
func BuildSlide(c dataset.Context, _ string, levels []dataset.Variable) (layout.Layout, error) {
	for _, v := range levels {
		if !FitsSlide(v) {
			return nil, sample.Unfit(v.Array, TakesSlide)
		}
	}
	f, h, rasters, err := tiledFile(c, levels, slideTiles)
	if err != nil {
		return nil, err
	}
	const centimetre = 3
	f.chained, f.first = true, []attachment{description(layout.Bytes([]byte(slideDescription(h))))}
	f.fullOnly = resolutionFields(stepIn(h.axis('X'), "centimeter"), stepIn(h.axis('Y'), "centimeter"), centimetre)
	return f.layOut(rasters...), nil
}

// slideTiles is tiles, except for huge and tiny levels. The tiles of a tiny one must still lie within it, so they cannot
// have the size that uncompressed ones need. Each of their rows is therefore one literal run of PackBits.
func slideTiles(a *zarrcore.Array, p pixel) raster {
	_, height, width := splitShape(a.Shape, p.samples)
	// OpenSlide reads the place of every tile on opening, which takes a second for ten million of them.
	const manyTiles = 1 << 20
	if min(height, width) >= largestTile && (height/usualTile)*(width/usualTile) > manyTiles {
		return tilesOf(a, p, largestTile, largestTile)
	}
	if min(height, width) >= colourTileUnit {
		return tiles(a, p)
	}
	r := tilesOf(a, p, min(height, tileUnit), min(width, tileUnit))
	row := min(width, tileUnit) * p.samples
	r.pixels = layout.Convert(r.pixels, int(row), int(row+1), func(dst, src []byte) {
		for ; len(src) > 0; dst, src = dst[row+1:], src[row:] {
			dst[0] = byte(copy(dst[1:], src[:row]) - 1)
		}
	})
	r.packBits, r.planeBytes, r.segmentBytes = true, r.planeBytes/row*(row+1), r.segmentBytes/row*(row+1)
	return r
}

// stepIn is the size of a step in a unit, or 0 if that is unknown.
func stepIn(a conventions.Axis, unit string) float64 {
	step, _ := conventions.ConvertUnit(math.Abs(a.Step), a.Unit, unit)
	return step
}

// slideDescription gives the size of a square pixel in the way of Aperio's files, since OpenSlide before version 4 takes
// it from no other kind of TIFF. Other readers know those by "Aperio" and a space, and would expect a thumbnail too.
func slideDescription(h hyperstack) string {
	x, y := stepIn(h.axis('X'), "micrometer"), stepIn(h.axis('Y'), "micrometer")
	if x == 0 || math.Abs(x-y) > 1e-6*x {
		return "A slide from zarrfs"
	}
	return "Aperio-style slide from zarrfs|MPP = " + sample.Decimal(x)
}
