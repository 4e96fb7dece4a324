package zarrcore

import (
	"slices"
	"sync/atomic"

	"github.com/zarrfs/zarrfs/internal/intmath"
	"github.com/zarrfs/zarrfs/zarrcore/internal/load"
	"github.com/zarrfs/zarrfs/zarrcore/strided"
)

// region is a strided box of an array, and where its elements go.
type region struct {
	axes []regionAxis
	into *target // nil if the region is only being prefetched
	at   int64   // the place of the first element in the target
	*purpose
}

// purpose says for whom, and how far, the units of a region are loaded.
type purpose struct {
	interest *load.Interest
	// isolated says that little else of the units is likely to be read.
	isolated bool
	// fetchOnly says that they are wanted so much later that decoding can wait.
	fetchOnly bool
}

type regionAxis struct {
	start, count, step int64
	stride             int64 // in the target, in elements
	band               int64 // if set, chunks are kept in bands of this thickness
	place              int   // among the axes of the array that is being read, from 1; 0 if that has dropped it
}

// target receives elements: as bytes, as strings, or not at all when chunks are only inspected.
type target struct {
	bytes    []byte
	itemSize int
	// before and after are the bytes of an element that are left out, where only a part of it is wanted.
	before, after int

	strings   []string
	textLimit int64 // past so many bytes, strings are only counted
	textBytes atomic.Int64

	inspect func(*piece, *load.Entry, error)
}

// regionOf is a box with a row-major target, cut into bands if there are any.
func regionOf(box Box, into *target, bands []int64, p *purpose) region {
	axes := make([]regionAxis, len(box.Count))
	stride := int64(1)
	for i, count := range slices.Backward(box.Count) {
		axes[i] = regionAxis{start: box.Start[i], count: count, step: 1, stride: stride, place: i + 1}
		stride *= count
	}
	for i, band := range bands {
		axes[i].band = band
	}
	return region{axes: axes, into: into, purpose: p}
}

// order is that in which the array being read has the region's axes, or nil if it keeps theirs.
func (r region) order() []int {
	latest, sorted := 0, true
	for _, axis := range r.axes {
		sorted, latest = sorted && (axis.place == 0 || axis.place > latest), max(latest, axis.place)
	}
	if sorted {
		return nil
	}
	order := make([]int, len(r.axes))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return r.axes[a].place - r.axes[b].place })
	return order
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
	return min(a.count, intmath.CeilDiv(end-a.start, a.step))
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

// elementSize is that of the array's type.
func (t *target) elementSize() int { return t.before + t.itemSize + t.after }

// fill writes one item all over a strided box. It alters strides, which count elements.
func (t *target) fill(at int64, shape, strides []int64, item []byte) {
	if t.strings != nil {
		text := string(item)
		eachOffset(shape, strides, strides, at, 0, func(to, _ int64) {
			t.textBytes.Add(int64(len(text)))
			t.strings[to] = text
		})
		return
	}
	for i := range strides {
		strides[i] *= int64(t.itemSize)
	}
	strided.Fill(t.bytes[at*int64(t.itemSize):], shape, strides, item[t.before:][:t.itemSize])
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
