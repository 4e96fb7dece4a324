package grid

import (
	"iter"
	"slices"

	"github.com/zarrfs/zarrfs/internal/intmath"
)

// Box is a block of elements. It may reach past the end of an array; that part reads as the fill value.
type Box struct {
	Start, Count []int64
}

// Whole is the box of all elements of a shape.
func Whole(shape []int64) Box {
	return Box{Start: make([]int64, len(shape)), Count: shape}
}

// NewBox is an empty box at the origin, whose numbers the caller may change.
func NewBox(rank int) Box {
	numbers := make([]int64, 2*rank)
	return Box{Start: numbers[:rank:rank], Count: numbers[rank:]}
}

// Boxes splits the row-major run of elements [from, to) of a shape into at most two boxes an axis,
// in order. The caller owns each box.
func Boxes(shape []int64, from, to int64) iter.Seq[Box] {
	return func(yield func(Box) bool) {
		for at := from; at < to; {
			box := NewBox(len(shape))
			size, rest, growing := int64(1), at, true
			for axis, length := range slices.Backward(shape) {
				box.Start[axis], box.Count[axis] = rest%length, 1
				rest /= length
				if growing {
					box.Count[axis] = min(length-box.Start[axis], (to-at)/size)
					size *= box.Count[axis]
					growing = box.Count[axis] == length
				}
			}
			if !yield(box) {
				return
			}
			at += size
		}
	}
}

// Elements is the number of elements in a box that is known to be of a workable size.
func (b Box) Elements() int64 { return Product(b.Count) }

// ClippedTo returns the part of a box, which starts within a shape, that lies within it.
func (b Box) ClippedTo(shape []int64) Box {
	b.Count = slices.Clone(b.Count)
	for axis, length := range shape {
		b.Count[axis] = min(b.Count[axis], length-b.Start[axis])
	}
	return b
}

// Product is the number of elements of a shape that is known to be of a workable size.
func Product(shape []int64) int64 {
	n := int64(1)
	for _, length := range shape {
		n *= length
	}
	return n
}

// Span is a run of indices along one axis.
type Span struct{ Start, Edge int64 }

// Part narrows a span to the part of it that holds an index, where it is cut every so many indices.
func (s Span) Part(index, edge int64) Span {
	skip := (index - s.Start) / edge * edge
	return Span{s.Start + skip, min(edge, s.Edge-skip)}
}

// EvenEdge is the thickness of the fewest equal parts, none thicker than limit, that cover an edge.
func EvenEdge(edge, limit int64) int64 { return intmath.CeilDiv(edge, intmath.CeilDiv(edge, limit)) }
