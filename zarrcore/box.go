package zarrcore

import (
	"iter"

	"github.com/zarrfs/zarrfs/zarrcore/grid"
)

// Box is a block of elements. It may reach past the end of an array; that part reads as the fill value.
type Box = grid.Box

// Whole is the box of all elements of a shape.
func Whole(shape []int64) Box { return grid.Whole(shape) }

// Boxes splits the row-major run of elements [from, to) of a shape into at most two boxes an axis,
// in order. The caller owns each box.
func Boxes(shape []int64, from, to int64) iter.Seq[Box] { return grid.Boxes(shape, from, to) }
