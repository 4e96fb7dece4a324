package zarrcore

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/zarrfs/zarrfs/zarrcore/dtype"
	"github.com/zarrfs/zarrfs/zarrcore/meta"
	"github.com/zarrfs/zarrfs/zarrcore/strided"
)

// Converted returns the array with each element converted as it is read. The description has the same shape, and
// both types are of a fixed size.
func (a *Array) Converted(d meta.Description, convert dtype.Converter) *Array {
	return a.ConvertedOrFailing(d, func(dst, src []byte) error {
		convert(dst, src)
		return nil
	})
}

// ConvertedOrFailing is Converted for elements that may have no counterpart. A read of such a one fails.
func (a *Array) ConvertedOrFailing(d meta.Description, convert func(dst, src []byte) error) *Array {
	return newArray(d, &converted{a.source, a.Type.Size, convert}, a.units)
}

// Progression makes a one-dimensional array of float64, whose element i is origin + i*step. It takes no memory.
func Progression(dimension string, length int64, origin, step float64) *Array {
	return Ramp([]string{dimension}, []int64{length}, origin, []float64{step})
}

// Ramp is Progression along several axes: each index, times its axis's step, is added to the origin.
func Ramp(dimensions []string, shape []int64, origin float64, steps []float64) *Array {
	const chunkLength = 1 << 16
	t := dtype.Named("float64")
	d := meta.Description{Shape: shape, ChunkShape: slices.Repeat([]int64{1}, len(shape)), Dimensions: dimensions, Type: t, Fill: t.Zero()}
	d.ChunkShape[len(shape)-1] = max(1, min(shape[len(shape)-1], chunkLength))
	return newArray(d, ramp{origin, steps}, units{shape: d.Shape})
}

type converted struct {
	inner     source
	innerSize int
	convert   func(dst, src []byte) error
}

func (c *converted) cover(b *Batch, r region) {
	if r.into == nil || r.into.bytes == nil {
		c.inner.cover(b, r)
		return
	}
	size := r.into.itemSize
	shape, strides := make([]int64, len(r.axes)), make([]int64, len(r.axes))
	for i, axis := range r.axes {
		shape[i], strides[i] = axis.count, axis.stride*int64(size)
	}
	// The inner elements go to a buffer of their own, side by side.
	dense, count := r, int64(1)
	dense.axes = slices.Clone(r.axes)
	for i := range slices.Backward(shape) {
		dense.axes[i].stride, count = count, count*shape[i]
	}
	unconverted := make([]byte, count*int64(c.innerSize))
	dense.into, dense.at = &target{bytes: unconverted, itemSize: c.innerSize}, 0
	c.inner.cover(b, dense)
	b.After(func() {
		items := make([]byte, count*int64(size))
		if err := c.convert(items, unconverted); err != nil {
			b.fail(err)
			return
		}
		strided.Copy(r.into.bytes[r.at*int64(size):], items, shape, strides, strided.RowMajor(shape, size), size)
	})
}

type ramp struct {
	origin float64
	steps  []float64
}

func (p ramp) cover(b *Batch, r region) {
	if r.into == nil || r.into.bytes == nil {
		return
	}
	axis := r.axes[0]
	for i := range axis.count {
		inner := r
		inner.axes, inner.at = r.axes[1:], r.at+i*axis.stride
		if value := p.origin + float64(axis.start+i*axis.step)*p.steps[0]; len(inner.axes) > 0 {
			ramp{value, p.steps[1:]}.cover(b, inner)
		} else {
			binary.LittleEndian.PutUint64(r.into.bytes[inner.at*8:], math.Float64bits(value))
		}
	}
}
