package tiff

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/zarrfs/zarrfs/conventions"
	"github.com/zarrfs/zarrfs/view/arrange"
	"github.com/zarrfs/zarrfs/view/layout"
	"github.com/zarrfs/zarrfs/view/sample"
)

const (
	pixelRoles = "YXS"
	// imageJOrder is the only order in which ImageJ reads a hyperstack.
	imageJOrder = "TZC" + pixelRoles
)

// properties is the text, in the syntax of Java's, from which ImageJ and tifffile take a stack's structure.
type properties struct{ strings.Builder }

func (p *properties) set(name string, value any) { fmt.Fprintf(p, "%s=%v\n", name, value) }

func (p *properties) setUnit(name, unit string) {
	p.set(name, strings.Trim(sample.Quote(cmp.Or(conventions.UnitSymbol(unit), "pixel")), `"`))
}

// imageJFields gives what ImageJ reads of a stack, for the file's first directory and for every one.
func imageJFields(h hyperstack, e sample.Encoding) (first []attachment, every []field) {
	const noAbsoluteUnit = 1 // its name is in the description
	every = resolutionFields(math.Abs(h.axis('X').Step), math.Abs(h.axis('Y').Step), noAbsoluteUnit)
	shift := 0.0
	if e.Type.Name == "int16" { // ImageJ has only unsigned pixels
		shift = -math.MinInt16
	}
	var p properties
	p.setStructure(h)
	if every != nil {
		p.setVoxel(h.axis('X'), h.axis('Y'), h.axis('Z'))
	}
	// Without a unit ImageJ would show the interval as seconds.
	if t := h.axis('T'); t.Step > 0 && t.Unit != "" {
		p.set("finterval", t.Step)
		p.setUnit("tunit", t.Unit)
	}
	// ImageJ calibrates the values of grey pixels of up to 16 bits.
	if h.Values.Packed() && e.Type.Size <= 2 && h.length('S') == 1 {
		const straightLine = 0
		p.set("cf", straightLine)
		p.set("c0", h.Values.Offset-shift*h.Values.Scale)
		p.set("c1", h.Values.Scale)
		p.setUnit("vunit", cmp.Or(h.Values.Unit, "Gray Value"))
	}
	if channels := h.channels(); len(channels) > 0 && channels[0].HasRange {
		p.set("min", channels[0].Min+shift)
		p.set("max", channels[0].Max+shift)
	}
	if list := sample.QuoteAll(arrange.Names(h.Model, h.order(imageJOrder)), ","); list != "" {
		p.set("dimensions", "["+list+"]")
	}
	return append(imageJChannels(h, shift), description(layout.Bytes([]byte(p.String())))), every
}

func (p *properties) setStructure(h hyperstack) {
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
	const mostBlendedChannels = 7
	switch channels := h.channels(); {
	case coloured(channels) && len(channels) <= mostBlendedChannels:
		p.set("mode", "composite")
	case coloured(channels):
		p.set("mode", "color")
	case h.length('C') > 1:
		p.set("mode", "grayscale")
	}
}

// setVoxel adds what the resolution fields cannot say.
func (p *properties) setVoxel(x, y, z conventions.Axis) {
	p.setUnit("unit", x.Unit)
	if y.Unit != x.Unit {
		p.setUnit("yunit", y.Unit)
	}
	if z.Step != 0 {
		p.set("spacing", math.Abs(z.Step))
		if z.Unit != x.Unit {
			p.setUnit("zunit", z.Unit)
		}
	}
	// ImageJ's origin is the index at which the position is 0, and its positions always rise.
	for i, a := range []conventions.Axis{x, y, z} {
		if a.Step > 0 && a.Origin != 0 {
			p.set("xyz"[i:i+1]+"origin", -a.Origin/a.Step)
		}
	}
}

// resolutionFields give the pixels per unit. They are nil if the size of a pixel is unknown, or beyond what a TIFF
// fraction holds.
func resolutionFields(width, height float64, unit int64) []field {
	x, xOK := reciprocal(tagXResolution, width)
	y, yOK := reciprocal(tagYResolution, height)
	if !xOK || !yOK {
		return nil
	}
	return []field{x, y, short(tagResolutionUnit, unit)}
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
