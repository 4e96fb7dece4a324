package zarrcore

import (
	"slices"

	"github.com/zarrfs/zarrfs/zarrcore/strided"
)

// Where each unit holds only an element or two of a row, every piece would write to every cache line of the reader's buffer.
// Such a box is staged: read with its last axis first, so that the pieces are long runs, and then transposed once.

// staged reports whether large reads of the array are staged.
func (a *Array) staged() bool {
	last := len(a.Shape) - 1
	if last < 1 || a.units.engine == nil || a.Type.Variable() {
		return false
	}
	config := a.units.engine.loader.Config()
	return a.Shape[last] >= config.StagedEdge && a.units.shape[last] <= config.StagedRunBytes/int64(max(a.Type.Size, 1))
}

// region is a box with a row-major target, whose units are laid out for staging if the array has that.
func (a *Array) region(box Box, into *target, bands []int64, p *purpose) region {
	r := regionOf(box, into, bands, p)
	if last := len(r.axes) - 1; a.staged() && a.units.shape[last] > 1 {
		for i := range r.axes {
			r.axes[i].place = (i+1)%len(r.axes) + 1
		}
	}
	return r
}

// readStaged adds a read of a box into dst. It reports false, and does nothing, if staging does not pay or memory is short.
func (b *Batch) readStaged(a *Array, box Box, dst []byte) bool {
	if !a.staged() {
		return false
	}
	loader, last := a.units.engine.loader, len(box.Count)-1
	if min(box.Count[last], box.Elements()/box.Count[last]) < loader.Config().StagedEdge {
		return false
	}
	scratch, ok := loader.BorrowScratch(len(dst))
	if !ok {
		return false
	}
	b.scratch = append(b.scratch, scratch)
	size, counts := a.Type.Size, slices.Clone(box.Count)
	r := a.region(box, &target{bytes: scratch.Data, itemSize: size}, nil, nil)
	strides := append(strided.RowMajor(counts[:last], size), int64(len(dst))/counts[last])
	for i := range r.axes {
		r.axes[i].stride = strides[i] / int64(size)
	}
	b.readRegion(a, box, r)
	b.After(func() { strided.Copy(dst, scratch.Data, counts, strided.RowMajor(counts, size), strides, size) })
	return true
}
