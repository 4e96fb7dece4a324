// Package strided moves the items of n-dimensional arrays: one copy that crops, gathers, scatters and
// transposes, a fill, and the byte swap. Strides are in bytes and never negative.
package strided

import (
	"math"
	"math/bits"
	"slices"
)

// RowMajor gives the byte strides of a dense row-major array.
func RowMajor(shape []int64, itemSize int) []int64 {
	strides := make([]int64, len(shape))
	SetRowMajor(strides, shape, itemSize)
	return strides
}

// SetRowMajor is RowMajor into a slice of the caller's.
func SetRowMajor(strides, shape []int64, itemSize int) {
	stride := int64(itemSize)
	for i, edge := range slices.Backward(shape) {
		strides[i] = stride
		stride *= edge
	}
}

// Elements is the product of a shape; ok is false if it passes 2^63-1 or an edge is negative.
func Elements(shape []int64) (n int64, ok bool) {
	product := uint64(1)
	for _, edge := range shape {
		high, low := bits.Mul64(product, uint64(edge))
		if edge < 0 || high != 0 || low > math.MaxInt64 {
			return 0, slices.Min(shape) == 0
		}
		product = low
	}
	return int64(product), true
}

// axis is one loop of a copy: how many steps, and how far each moves in the two buffers.
type axis struct {
	count, dst, src int
}

// usualRank is how many axes fit on the stack. Only a copy with more, after merging, allocates.
const usualRank = 8

// simplify appends to axes the fewest loops that visit a box, outermost in dst first. Axes that are dense in
// both buffers become part of the item, whose new size is `run`: zero if the box is empty.
func simplify(axes []axis, shape, dstStrides, srcStrides []int64, itemSize int) (_ []axis, run int) {
	for i, count := range shape {
		if count <= 0 {
			return nil, 0
		}
		if count == 1 {
			continue
		}
		axes = append(axes, axis{int(count), int(dstStrides[i]), int(srcStrides[i])})
		for k := len(axes) - 1; k > 0 && axes[k-1].dst < axes[k].dst; k-- {
			axes[k-1], axes[k] = axes[k], axes[k-1]
		}
	}
	kept := 0
	for _, a := range axes {
		if kept > 0 && axes[kept-1].dst == a.count*a.dst && axes[kept-1].src == a.count*a.src {
			kept--
			a.count *= axes[kept].count
		}
		axes[kept] = a
		kept++
	}
	if kept > 0 && axes[kept-1].dst == itemSize && axes[kept-1].src == itemSize {
		return axes[:kept-1], itemSize * axes[kept-1].count
	}
	return axes[:kept], itemSize
}

// fits reports whether count steps of a stride stay within `room` bytes, and what room is left.
func fits(room, count, stride int) (left int, ok bool) {
	high, reach := bits.Mul64(uint64(count-1), uint64(stride))
	return room - int(reach), room >= 0 && high == 0 && reach <= uint64(room)
}

// checkBounds panics, as indexing would, unless every run lies in both buffers. The loops then need no checks.
func checkBounds(axes []axis, run, dstSize, srcSize int) {
	dstRoom, srcRoom := dstSize-run, srcSize-run
	dstOK, srcOK := dstRoom >= 0, srcRoom >= 0
	for i := 0; i < len(axes) && dstOK && srcOK; i++ {
		dstRoom, dstOK = fits(dstRoom, axes[i].count, axes[i].dst)
		srcRoom, srcOK = fits(srcRoom, axes[i].count, axes[i].src)
	}
	if !dstOK || !srcOK {
		panic("strided: the box reaches past its buffer")
	}
}
