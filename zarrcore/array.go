package zarrcore

import (
	"slices"
	"sync/atomic"

	"github.com/zarrfs/zarrfs/internal/intmath"
	"github.com/zarrfs/zarrfs/zarrcore/internal/load"
	"github.com/zarrfs/zarrfs/zarrcore/meta"
)

// Array is an immutable n-dimensional array, stored or derived. Reads are predicted for each Array apart.
type Array struct {
	meta.Description
	id     uint64
	source source
	units  units
}

// lastID numbers arrays, readers and batches.
var lastID atomic.Uint64

func newArray(d meta.Description, s source, u units) *Array {
	return &Array{Description: d, id: lastID.Add(1), source: s, units: u}
}

// source sends the pieces of a region, which is within bounds and not empty, to a batch.
type source interface {
	cover(b *Batch, r region)
}

// units says what it costs to touch an array: one load brings in a unit of this shape.
type units struct {
	engine *Engine     // nil if nothing is ever loaded
	sample *load.Array // the stored array behind it that has the largest units
	shape  []int64
	remote bool
	// shardRows is as in readahead.Array.
	shardRows int64
	shared    bool // the array is cut from a Shared one
}

func (u units) withShape(shape []int64) units {
	u.shape, u.shardRows = shape, 0
	return u
}

// Described returns the same elements under another description, of the same shape and item size.
func (a *Array) Described(d meta.Description) *Array {
	return newArray(d, a.source, a.units)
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
	var unit []int64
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
		thinned := func(edge int64) int64 { return max(1, min(intmath.CeilDiv(edge, step), cut.Count)) }
		d.Shape = append(d.Shape, cut.Count)
		d.ChunkShape = append(d.ChunkShape, thinned(a.ChunkShape[axis]))
		d.Dimensions = append(d.Dimensions, a.dimension(axis))
		unit = append(unit, thinned(a.units.shape[axis]))
	}
	selected := a.units.withShape(unit)
	if len(cuts) > 0 && cuts[0] == (Slice{Count: cuts[0].Count, Step: 1}) {
		selected.shardRows = a.units.shardRows
	}
	return newArray(d, mapping, selected)
}

// Isolate prepares a box, which starts within the array, for reading in its own row-major order. If that order
// jumps about among the array's units, the box becomes an array of its own, so that nothing around it is predicted.
func (a *Array) Isolate(box Box) (*Array, Box) {
	cuts := make([]Slice, len(a.Shape))
	thick, jumps := false, false
	for axis, count := range box.ClippedTo(a.Shape).Count {
		cuts[axis] = Slice{Start: box.Start[axis], Count: count, Step: 1}
		jumps = jumps || thick && count < a.Shape[axis]
		thick = thick || count > a.units.shape[axis]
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
	unit := make([]int64, rank)
	for i, old := range order {
		mapping.axes[old] = axisMap{outer: i, step: 1}
		d.Shape[i], d.ChunkShape[i], d.Dimensions[i] = a.Shape[old], a.ChunkShape[old], a.dimension(old)
		unit[i] = a.units.shape[old]
	}
	return newArray(d, mapping, a.units.withShape(unit))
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
	return newArray(d, mapping, a.units.withShape(prependOne(a.units.shape)))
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
