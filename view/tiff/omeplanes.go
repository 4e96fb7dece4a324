package tiff

import (
	"fmt"
	"slices"

	"github.com/zarrfs/zarrfs/conventions"
	"github.com/zarrfs/zarrfs/view/arrange"
	"github.com/zarrfs/zarrfs/view/layout"
	"github.com/zarrfs/zarrfs/view/sample"
)

// Past this many planes only the first is given a position, since readers parse all of the XML on opening. The others
// follow from it and the steps.
const mostPositionedPlanes = 10_000

// omePlanes are the Plane elements, which hold the position of each plane's first pixel, and its time. They are
// padded to one length, so that any can be made when it is read.
func omePlanes(h hyperstack) layout.Layout {
	if !slices.ContainsFunc([]rune("XYZT"), func(role rune) bool { return arrange.HasOrigin(h.axis(role)) || h.axis(role).Step < 0 }) {
		return layout.Zeros(0)
	}
	count := h.planes()
	if count > mostPositionedPlanes {
		count = 1
	}
	const numbers, longestNumber = 7, 24
	size := len(appendOMEPlane(nil, h, 0)) + numbers*longestNumber
	return layout.Records(count, int64(size), func(dst []byte, page int64) {
		for i := len(appendOMEPlane(dst[:0], h, page)); i < size; i++ {
			dst[i] = ' '
		}
	})
}

func appendOMEPlane(dst []byte, h hyperstack, page int64) []byte {
	index := map[rune]int64{}
	for _, role := range slices.Backward([]rune(h.pageRoles())) {
		index[role], page = page%h.length(role), page/h.length(role)
	}
	dst = fmt.Appendf(dst, `<Plane TheZ="%d" TheT="%d" TheC="%d"`, index['Z'], index['T'], index['C'])
	for _, role := range "XYZT" {
		a, name := h.axis(role), "Position"+string(role)
		if role == 'T' {
			name = "DeltaT"
		}
		if unit := omeUnit(a, role); a.Step != 0 && unit != "" {
			dst = fmt.Appendf(dst, ` %s="%s" %[1]sUnit="%[3]s"`, name, sample.Decimal(a.Origin+float64(index[role])*a.Step), unit)
		}
	}
	return append(dst, "/>"...)
}

// omeUnit spells the unit of an axis. It is "" for a time without one, which OME would take for seconds.
func omeUnit(a conventions.Axis, role rune) string {
	if unit, ok := conventions.LookupUnit(a.Unit); ok && unit.IsTime == (role == 'T') {
		return unit.Symbol
	} else if role == 'T' {
		return ""
	}
	return "reference frame" // no unit at all would mean micrometers
}
