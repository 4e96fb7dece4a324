package zarrcore

import (
	"iter"
	"slices"

	"github.com/zarrfs/zarrfs/zarrcore/strided"
)

// Box is a block of elements. It may reach past the end of an array; that part reads as the fill value.
type Box struct {
	Start, Count []int64
}

// Whole is the box of all elements of a shape.
func Whole(shape []int64) Box {
	return Box{Start: make([]int64, len(shape)), Count: shape}
}

// Boxes splits the row-major run of elements [from, to) of a shape into at most two boxes an axis,
// in order. The caller owns each box.
func Boxes(shape []int64, from, to int64) iter.Seq[Box] {
	return func(yield func(Box) bool) {
		rank := len(shape)
		for at := from; at < to; {
			numbers := make([]int64, 2*rank)
			box := Box{Start: numbers[:rank:rank], Count: numbers[rank:]}
			size, rest, growing := int64(1), at, true
			for axis := rank - 1; axis >= 0; axis-- {
				box.Start[axis], box.Count[axis] = rest%shape[axis], 1
				rest /= shape[axis]
				if growing {
					box.Count[axis] = min(shape[axis]-box.Start[axis], (to-at)/size)
					size *= box.Count[axis]
					growing = box.Count[axis] == shape[axis]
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
func (b Box) Elements() int64 { return product(b.Count) }

// clippedTo returns the part of a box, which starts within a shape, that lies within it.
func (b Box) clippedTo(shape []int64) Box {
	b.Count = slices.Clone(b.Count)
	for axis, length := range shape {
		b.Count[axis] = min(b.Count[axis], length-b.Start[axis])
	}
	return b
}

// region is the box with a row-major target.
func (b Box) region(into *target) region {
	axes := make([]regionAxis, len(b.Count))
	stride := int64(1)
	for i, count := range slices.Backward(b.Count) {
		axes[i] = regionAxis{start: b.Start[i], count: count, step: 1, stride: stride}
		stride *= count
	}
	return region{axes: axes, into: into}
}

// clip fills what lies beyond a shape, and returns the rest, if there is any. It alters r's axes.
func (r region) clip(shape []int64, fill []byte) (region, bool) {
	for i := range r.axes {
		axis := &r.axes[i]
		inside := axis.countBelow(shape[i])
		if inside == axis.count {
			continue
		}
		axis.count -= inside
		region{axes: r.axes, into: r.into, at: r.at + inside*axis.stride}.fill(fill)
		if axis.count = inside; inside == 0 {
			return r, false
		}
	}
	return r, true
}

// countBelow is how many of the axis's indices are less than end.
func (a regionAxis) countBelow(end int64) int64 {
	if end <= a.start {
		return 0
	}
	return min(a.count, ceilDiv(end-a.start, a.step))
}

func (r region) fill(item []byte) {
	if r.into == nil {
		return
	}
	shape, strides := make([]int64, len(r.axes)), make([]int64, len(r.axes))
	for i, axis := range r.axes {
		shape[i], strides[i] = axis.count, axis.stride
	}
	r.into.fill(r.at, shape, strides, item)
}

// fill writes one item all over a strided box. It alters strides, which count elements.
func (t *target) fill(at int64, shape, strides []int64, item []byte) {
	if t.strings != nil {
		text := string(item)
		eachOffset(shape, strides, strides, at, 0, func(to, _ int64) { t.strings[to] = text })
		return
	}
	for i := range strides {
		strides[i] *= int64(t.itemSize)
	}
	strided.Fill(t.bytes[at*int64(t.itemSize):], shape, strides, item)
}

// eachOffset walks a box under two sets of strides.
func eachOffset(shape, toStrides, fromStrides []int64, to, from int64, visit func(to, from int64)) {
	if len(shape) == 0 {
		visit(to, from)
		return
	}
	for i := range shape[0] {
		eachOffset(shape[1:], toStrides[1:], fromStrides[1:], to+i*toStrides[0], from+i*fromStrides[0], visit)
	}
}

func product(shape []int64) int64 {
	n := int64(1)
	for _, length := range shape {
		n *= length
	}
	return n
}

// ceilDiv divides a number that is not negative, rounding up, without overflow.
func ceilDiv(n, by int64) int64 {
	if n == 0 {
		return 0
	}
	return (n-1)/by + 1
}
