package tiff

import (
	"math"
	"strings"

	"github.com/zarrfs/zarrfs/conventions"
	"github.com/zarrfs/zarrfs/view/arrange"
	"github.com/zarrfs/zarrfs/view/dataset"
	"github.com/zarrfs/zarrfs/view/layout"
	"github.com/zarrfs/zarrfs/view/sample"
)

// FitsSlide reports whether an array has a data.slide.tif. Any axes besides rows, columns and colour have the length 1.
func FitsSlide(v dataset.Variable) bool {
	return FitsOME(&v.Array.Description) && v.Array.Type.Name == "uint8" && arrange.Colour(v.Model) >= 0 &&
		newHyperstack(v.Model, true).planes() == 1
}

// BuildSlide lays the levels of a colour image out as OpenSlide reads them: a tiled page for each, finest first.
func BuildSlide(c dataset.Context, _ string, levels []dataset.Variable) (layout.Layout, error) {
	for _, v := range levels {
		if !FitsSlide(v) {
			return nil, sample.Unfit(v.Array, "a slide is one plane of 8-bit colour")
		}
	}
	f, h, rasters, err := tiledFile(c, levels)
	if err != nil {
		return nil, err
	}
	const centimetre = 3
	f.chained, f.first = true, []attachment{description(layout.Bytes([]byte(slideDescription(h))))}
	x, _ := stepIn(h.axis('X'), "centimeter")
	y, _ := stepIn(h.axis('Y'), "centimeter")
	f.fullOnly = resolutionFields(x, y, centimetre)
	return f.layOut(rasters...), nil
}

func stepIn(a conventions.Axis, unit string) (float64, bool) {
	step, ok := conventions.ConvertUnit(math.Abs(a.Step), a.Unit, unit)
	return step, ok && step > 0
}

// slideDescription gives the size of a square pixel in the way of Aperio's files, since OpenSlide before version 4 takes
// it from no other kind of TIFF. Other readers know those by "Aperio" and a space, and would expect a thumbnail too.
func slideDescription(h hyperstack) string {
	x, known := stepIn(h.axis('X'), "micrometer")
	if y, _ := stepIn(h.axis('Y'), "micrometer"); !known || math.Abs(x-y) > 1e-6*x {
		return "A slide from zarrfs"
	}
	return strings.Join([]string{"Aperio-style slide from zarrfs", "MPP = " + sample.Decimal(x)}, "|")
}
