package tiff

import (
	"fmt"
	"math"
	"strings"

	"github.com/zarrfs/zarrfs/view/ome"
	"github.com/zarrfs/zarrfs/view/sample"
)

// imageJOrder is the only order in which ImageJ reads a hyperstack.
const imageJOrder = "TZCYX"

// imageJDescription returns the Java properties from which ImageJ and tifffile take a stack's structure.
func imageJDescription(h hyperstack, calibrated bool) string {
	var b strings.Builder
	property := func(name string, value any) { fmt.Fprintf(&b, "%s=%v\n", name, value) }
	property("ImageJ", "1.11a")
	property("images", h.length('C')*h.length('Z')*h.length('T'))
	for i, name := range []string{"channels", "slices", "frames"} {
		if length := h.length(rune("CZT"[i])); length > 1 {
			property(name, length)
		}
	}
	if h.length('C')*h.length('T') > 1 {
		property("hyperstack", true)
	}
	if h.length('C') > 1 {
		property("mode", "grayscale")
	}

	unit := func(name string, role rune) {
		if symbol := ome.Symbol(h.spacing(role).Unit); symbol != "" {
			property(name, strings.Trim(sample.Quote(symbol), `"`))
		}
	}
	if calibrated {
		unit("unit", 'X')
		if h.spacing('Y').Unit != h.spacing('X').Unit {
			unit("yunit", 'Y')
		}
		if z := h.spacing('Z'); z.Step > 0 {
			property("spacing", z.Step)
			if z.Unit != h.spacing('X').Unit {
				unit("zunit", 'Z')
			}
		}
	}
	// Without a unit ImageJ would show the interval as seconds.
	if t := h.spacing('T'); t.Step > 0 && t.Unit != "" {
		property("finterval", t.Step)
		unit("tunit", 'T')
	}

	var names []string
	for _, axis := range h.order(imageJOrder) {
		names = append(names, h.axes[axis].Name)
	}
	if list := sample.QuoteAll(names, ","); list != "" {
		property("dimensions", "["+list+"]")
	}
	return b.String()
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
