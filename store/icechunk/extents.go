package icechunk

import (
	"cmp"
	"math"
	"slices"

	"github.com/zarrfs/zarrfs/store/icechunk/internal/flat"
)

// span is the chunks from one index up to, and without, another.
type span struct{ from, to uint32 }

// box has a span for each axis.
type box []span

// holds reports whether the box has chunks whose position begins so.
func (b box) holds(start []uint32) bool {
	for axis, index := range start {
		if index < b[axis].from || index >= b[axis].to {
			return false
		}
	}
	return true
}

// extent says which manifest has the references for one box of an array.
type extent struct {
	manifest objectID
	order    int32 // in the snapshot
	own      box
	// bounds is the box around this extent and those below it in the tree.
	bounds box
}

// extents is a search tree, since an array may have thousands. The middle element is the root, and the
// halves on either side are its subtrees.
type extents []extent

// bytesPerExtent is about what an extent of this rank takes.
func bytesPerExtent(rank int) int64 { return int64(64 + 16*rank) }

func readExtents(refs flat.Vector, rank int) extents {
	all, spans := make(extents, refs.Len), make(box, 2*rank*refs.Len)
	for i := range all {
		ref := refs.Table(i)
		ranges := ref.Vector(extentRanges, 8)
		if ranges.Len != rank && ranges.Len != 0 {
			flat.Fail("a manifest is for %d axes, and the array has %d", ranges.Len, rank)
		}
		own := spans[2*rank*i:][:rank]
		for axis := range own {
			own[axis] = span{0, math.MaxUint32} // an extent without axes holds everything
			if ranges.Len > 0 {
				own[axis] = span{ranges.Uint32(2 * axis), ranges.Uint32(2*axis + 1)}
			}
		}
		all[i] = extent{objectIDAt(ref, extentManifest), int32(i), own, spans[2*rank*i+rank:][:rank]}
	}
	all.arrange(rank)
	return all
}

// arrange halves the extents along the axis that has room for the most of them side by side.
func (e extents) arrange(rank int) {
	if len(e) == 0 || rank == 0 {
		return
	}
	bounds := slices.Clone(e[0].own)
	best, most := 0, 0.0
	for axis := range bounds {
		widths := 1.0
		for i := range e {
			own := e[i].own[axis]
			bounds[axis] = span{min(bounds[axis].from, own.from), max(bounds[axis].to, own.to)}
			widths += float64(own.to - own.from)
		}
		if room := float64(bounds[axis].to-bounds[axis].from) / widths; room > most {
			best, most = axis, room
		}
	}
	slices.SortFunc(e, func(a, b extent) int { return cmp.Compare(a.own[best].from, b.own[best].from) })
	middle := len(e) / 2
	copy(e[middle].bounds, bounds)
	e[:middle].arrange(rank)
	e[middle+1:].arrange(rank)
}

// visit calls found for each extent that has chunks whose position begins so.
func (e extents) visit(start []uint32, found func(*extent)) {
	middle := len(e) / 2
	if len(e) == 0 || !e[middle].bounds.holds(start) {
		return
	}
	if e[middle].own.holds(start) {
		found(&e[middle])
	}
	e[:middle].visit(start, found)
	e[middle+1:].visit(start, found)
}

// find returns the extent that holds a position, or nil. Extents should not overlap; where they do,
// Icechunk takes the first.
func (e extents) find(position []uint32) (first *extent) {
	e.visit(position, func(found *extent) {
		if first == nil || found.order < first.order {
			first = found
		}
	})
	return first
}
