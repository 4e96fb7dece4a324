// Package zarrcore reads boxes of Zarr arrays into buffers.
//
// An Array is only geometry: it maps a box onto pieces of stored chunks, and selecting, transposing
// and joining wrap that mapping. One Engine loads, caches and predicts the chunks for all of them.
package zarrcore

import (
	"slices"

	"github.com/zarrfs/zarrfs/zarrcore/meta"
)

// Array is an immutable n-dimensional array, stored or derived. Each one predicts its own reads, so
// readers with different habits do best with an Array each.
type Array struct {
	meta.Description
	source source
	grain  grain
	ahead  readahead
}

// source sends the pieces of a region, which is within bounds and not empty, to a batch.
type source interface {
	cover(b *Batch, r region)
}

// grain says what it costs to touch an array: one load brings in a cell of this shape.
type grain struct {
	engine *Engine // nil if nothing is ever loaded
	shape  []int64
	bytes  int64
	remote bool
}

func (g grain) withShape(shape []int64) grain {
	g.shape = shape
	return g
}

// region is a strided box of an array, and where its elements go.
type region struct {
	axes []regionAxis
	into *target // nil if the region is only being prefetched
	aim  aim
	at   int64 // the place of the first element in the target
}

// aim says how much is worth doing for a region's chunks.
type aim uint8

const (
	aimDecode aim = iota
	aimGlance     // little else of them is likely to be read
	aimFetch      // they are wanted so much later that decoding can wait
)

type regionAxis struct {
	start, count, step int64
	stride             int64 // in the target, in elements
	band               int64 // if set, chunks are kept in bands of this thickness
}

// target receives elements: as bytes, as strings, or not at all when chunks are only inspected.
type target struct {
	bytes    []byte
	itemSize int
	strings  []string
	inspect  func(*piece, *entry)
}

// Described returns the same elements under another description, of the same shape and item size.
func (a *Array) Described(d meta.Description) *Array {
	return &Array{Description: d, source: a.source, grain: a.grain}
}

// Slice picks indices along one axis. Drop removes the axis, whose Count must be 1.
type Slice struct {
	Start, Count, Step int64
	Drop               bool
}

// Select cuts the array, with one slice for each axis, already within bounds.
func (a *Array) Select(cuts []Slice) *Array {
	mapping := &remapped{inner: a.source}
	d := a.Description
	d.Shape, d.ChunkShape, d.Dimensions = []int64{}, []int64{}, []string{}
	var cell []int64
	for axis, cut := range cuts {
		step := cut.Step
		if cut.Count <= 1 {
			step = 1
		}
		if cut.Drop {
			mapping.axes = append(mapping.axes, axisMap{outer: -1, start: cut.Start})
			continue
		}
		mapping.axes = append(mapping.axes, axisMap{outer: len(d.Shape), start: cut.Start, step: step})
		thinned := func(edge int64) int64 { return max(1, min(ceilDiv(edge, step), cut.Count)) }
		d.Shape = append(d.Shape, cut.Count)
		d.ChunkShape = append(d.ChunkShape, thinned(a.ChunkShape[axis]))
		d.Dimensions = append(d.Dimensions, a.dimension(axis))
		cell = append(cell, thinned(a.grain.shape[axis]))
	}
	return &Array{Description: d, source: mapping, grain: a.grain.withShape(cell)}
}

// Isolate prepares a box, which starts within the array, for reading in its own row-major order. If that order
// jumps about among the array's cells, the box becomes an array of its own, so that nothing around it is predicted.
func (a *Array) Isolate(box Box) (*Array, Box) {
	cuts := make([]Slice, len(a.Shape))
	thick, jumps := false, false
	for axis, count := range box.clippedTo(a.Shape).Count {
		cuts[axis] = Slice{Start: box.Start[axis], Count: count, Step: 1}
		jumps = jumps || thick && count < a.Shape[axis]
		thick = thick || count > a.grain.shape[axis]
	}
	if !jumps {
		return a, box
	}
	return a.Select(cuts), Whole(box.Count)
}

// Transpose permutes the axes: new axis i is old axis order[i].
func (a *Array) Transpose(order []int) *Array {
	rank := len(order)
	mapping := &remapped{inner: a.source, axes: make([]axisMap, rank)}
	d := a.Description
	d.Shape, d.ChunkShape, d.Dimensions = make([]int64, rank), make([]int64, rank), make([]string, rank)
	cell := make([]int64, rank)
	for i, old := range order {
		mapping.axes[old] = axisMap{outer: i, step: 1}
		d.Shape[i], d.ChunkShape[i], d.Dimensions[i] = a.Shape[old], a.ChunkShape[old], a.dimension(old)
		cell[i] = a.grain.shape[old]
	}
	return &Array{Description: d, source: mapping, grain: a.grain.withShape(cell)}
}

// Reversed reverses the order of the axes, so that its row-major order is the array's column-major one.
func (a *Array) Reversed() *Array {
	order := make([]int, len(a.Shape))
	for i := range order {
		order[i] = len(order) - 1 - i
	}
	return a.Transpose(order)
}

// WithAxis adds a first axis of length 1.
func (a *Array) WithAxis(name string) *Array {
	mapping := &remapped{inner: a.source}
	d := a.Description
	d.Shape, d.ChunkShape, d.Dimensions = prependOne(a.Shape), prependOne(a.ChunkShape), []string{name}
	for axis := range a.Shape {
		mapping.axes = append(mapping.axes, axisMap{outer: axis + 1, step: 1})
		d.Dimensions = append(d.Dimensions, a.dimension(axis))
	}
	return &Array{Description: d, source: mapping, grain: a.grain.withShape(prependOne(a.grain.shape))}
}

func (a *Array) dimension(axis int) string {
	if axis < len(a.Dimensions) {
		return a.Dimensions[axis]
	}
	return ""
}

func prependOne(shape []int64) []int64 { return slices.Concat([]int64{1}, shape) }

// remapped shows another source with its axes cut, permuted, dropped or added.
type remapped struct {
	inner source
	axes  []axisMap // one for each inner axis
}

// axisMap says that index i of an outer axis is start+i*step of an inner one. Without an outer axis
// (-1), the inner one is fixed at start.
type axisMap struct {
	outer       int
	start, step int64
}

func (m *remapped) cover(b *Batch, r region) {
	axes := make([]regionAxis, len(m.axes))
	for i, to := range m.axes {
		if to.outer < 0 {
			axes[i] = regionAxis{start: to.start, count: 1, step: 1}
			continue
		}
		axes[i] = r.axes[to.outer]
		axes[i].start = to.start + axes[i].start*to.step
		axes[i].step *= to.step
		axes[i].band *= to.step
	}
	r.axes = axes
	m.inner.cover(b, r)
}
