package tiff

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/zarrfs/zarrfs/view/dataset"
	"github.com/zarrfs/zarrfs/view/ome"
	"github.com/zarrfs/zarrfs/view/sample"
)

// imageJOrder is the only order in which ImageJ reads a hyperstack.
const imageJOrder = "TZCYX"

// properties is the text, in the syntax of Java's, from which ImageJ and tifffile take a stack's structure.
type properties struct{ strings.Builder }

func (p *properties) set(name string, value any) { fmt.Fprintf(p, "%s=%v\n", name, value) }

func (p *properties) setUnit(name, unit string) {
	p.set(name, strings.Trim(sample.Quote(cmp.Or(ome.Symbol(unit), "pixel")), `"`))
}

func imageJDescription(h hyperstack, calibrated bool) string {
	var p properties
	p.set("ImageJ", "1.11a")
	p.set("images", h.planes())
	for i, name := range []string{"channels", "slices", "frames"} {
		if length := h.length(rune("CZT"[i])); length > 1 {
			p.set(name, length)
		}
	}
	if h.length('C')*h.length('T') > 1 {
		p.set("hyperstack", true)
	}
	if h.length('C') > 1 {
		p.set("mode", "grayscale")
	}
	if calibrated {
		p.setVoxel(h.spacing('X'), h.spacing('Y'), h.spacing('Z'))
	}
	// Without a unit ImageJ would show the interval as seconds.
	if t := h.spacing('T'); t.Step > 0 && t.Unit != "" {
		p.set("finterval", t.Step)
		p.setUnit("tunit", t.Unit)
	}
	var names []string
	for _, axis := range h.order(imageJOrder) {
		names = append(names, h.axes[axis].Name)
	}
	if list := sample.QuoteAll(names, ","); list != "" {
		p.set("dimensions", "["+list+"]")
	}
	return p.String()
}

// setVoxel adds what the resolution fields cannot say.
func (p *properties) setVoxel(x, y, z dataset.Spacing) {
	p.setUnit("unit", x.Unit)
	if y.Unit != x.Unit {
		p.setUnit("yunit", y.Unit)
	}
	if z.Step > 0 {
		p.set("spacing", z.Step)
		if z.Unit != x.Unit {
			p.setUnit("zunit", z.Unit)
		}
	}
}

// resolutionFields give the pixels per unit, whose name is in the description. They are nil if the size
// of a pixel is unknown, or beyond what a TIFF fraction holds.
func resolutionFields(h hyperstack) []field {
	const noAbsoluteUnit = 1
	x, xOK := reciprocal(tagXResolution, h.spacing('X').Step)
	y, yOK := reciprocal(tagYResolution, h.spacing('Y').Step)
	if !xOK || !yOK {
		return nil
	}
	return []field{x, y, short(tagResolutionUnit, noAbsoluteUnit)}
}

// reciprocal returns 1/step as the last convergent of its continued fraction that fits 32 bits.
func reciprocal(tag uint16, step float64) (field, bool) {
	p, q, previousP, previousQ := 1.0, 0.0, 0.0, 1.0 // step is about p/q
	for rest := step; p/q != step; {
		whole := math.Floor(rest)
		nextP, nextQ := whole*p+previousP, whole*q+previousQ
		if math.IsInf(whole, 0) || max(nextP, nextQ) > math.MaxUint32 {
			break
		}
		p, q, previousP, previousQ = nextP, nextQ, p, q
		rest = 1 / (rest - whole)
	}
	return rational(tag, uint32(q), uint32(p)), p > 0 && q > 0
}
