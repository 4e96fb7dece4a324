package load

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/zarrfs/zarrfs/cache"
	"github.com/zarrfs/zarrfs/zarrcore/codec"
	"github.com/zarrfs/zarrfs/zarrcore/grid"
	"github.com/zarrfs/zarrfs/zarrcore/internal/fresh"
	"github.com/zarrfs/zarrfs/zarrcore/strided"
)

// decodeWith ends the load with what decode makes, once there is memory and a processor for it.
//
// Remote bytes that fail to decode may have been damaged on the way, or in a cache, so they are fetched once more.
func (l *load) decodeWith(ctx context.Context, decode func() (item, error)) {
	a := l.array
	err := l.withProcessor(ctx, func() error {
		result, err := decode()
		if err == nil {
			l.finish(result)
		}
		return err
	})
	_, panicked := errors.AsType[*cache.PanicError](err)
	switch {
	case err == nil:
	case errors.Is(err, errEvicted):
		a.loader.start([]*load{l})
	case ctx.Err() != nil || panicked:
		l.fail(ctx, err)
	case a.Remote && !l.reload:
		a.forgetIndexes(l.box.Start)
		l.reload = true
		a.loader.start([]*load{l})
	default:
		a.forgetIndexes(l.box.Start)
		l.fail(ctx, err)
	}
}

func (l *load) withProcessor(ctx context.Context, work func() error) error {
	a, loader := l.array, l.array.loader
	bytes := l.workingBytes()
	if a.Meta.Type.Variable() && a.largestChunk.Load() == 0 {
		bytes = loader.working.Size() // nothing tells how long the strings are, so the first chunks are decoded alone
	}
	if err := loader.working.Enter(ctx, bytes); err != nil {
		return err
	}
	defer loader.working.Leave(bytes)
	if err := loader.processors.Enter(ctx, 1); err != nil {
		return err
	}
	defer loader.processors.Leave(1)
	return cache.Guard(work)
}

// workingBytes is the memory that decoding takes.
func (l *load) workingBytes() int64 {
	a := l.array
	decoded := a.UnitBytes()
	bytes := decoded + a.scratchBytes(decoded)
	if band := a.decodedBytes(l.box.Count); band < decoded && !a.Meta.Type.Variable() || l.rearranges() {
		bytes += band
	}
	return bytes
}

// rearranges reports whether the unit is laid out in its reader's order. A large one is not, since that takes a second buffer.
func (l *load) rearranges() bool {
	a := l.array
	return l.order != nil && !a.Meta.Type.Variable() && a.UnitBytes() <= a.loader.working.Size()/2
}

// scratchBytes is what the codecs take besides the pooled buffers. Strings are gathered, and copied, before their size is known.
func (a *Array) scratchBytes(decoded int64) int64 {
	if a.Meta.Type.Variable() {
		return a.chain.Scratch(decoded) + 2*decoded
	}
	return a.chain.Scratch(decoded)
}

// decode turns the stored bytes of a chunk, or of the block l.part, into the load's unit.
func (l *load) decode(from *fresh.Object, stored []byte) (item, error) {
	a, loader, chunk := l.array, l.array.loader, l.chunk()
	result := decoded{Box: chunk, array: a}
	if a.blockShape != nil {
		result.Box = l.part
	}
	if scratch := a.scratchBytes(max(a.decodedBytes(result.Count), a.largestChunk.Load())); scratch > 0 {
		loader.Cache.Reserve(scratch)
		defer loader.Cache.Unreserve(scratch)
	}
	defer func() { loader.Cache.Release(result.data) }()
	err := result.decode(stored, result.Count)
	if short, ok := errors.AsType[*codec.ShortError](err); ok && a.blockShape == nil {
		err = result.decodeShort(stored, short)
	}
	if err != nil {
		return item{}, err
	}
	if slices.Equal(result.Start, chunk.Start) {
		loader.Counters.ChunksDecoded.Add(1)
	}
	loader.Counters.BytesDecoded.Add(int64(len(result.data)))
	strides := strided.RowMajor(result.Count, 1)
	if l.rearranges() || result.ClippedTo(a.Meta.Shape).Elements() != l.box.Elements() {
		strides = result.rearrange(l.box, l.order)
	}
	data := result.data
	result.data = nil
	return item{Data: data, Value: Unit{Object: from, Strides: strides, Elements: result.elements}}, nil
}

// decoded is a box of an array in a pooled buffer.
type decoded struct {
	grid.Box
	array    *Array
	data     []byte
	elements int64
}

// decode fills the start of the box with a chunk that is stored at the given shape.
func (d *decoded) decode(stored []byte, shape []int64) error {
	a, buffers := d.array, d.array.loader.Cache
	d.elements = grid.Product(shape)
	if a.Meta.Type.Variable() {
		table, err := a.chain.DecodeVariable(stored, shape, maxChunkBytes-1)
		if err == nil {
			d.data = buffers.Allocate(len(table))
			copy(d.data, table)
			a.largestChunk.Store(max(int64(len(table)), a.largestChunk.Load()))
		}
		return err
	}
	if d.data == nil {
		d.data = buffers.Allocate(int(a.decodedBytes(d.Count)))
	}
	return a.chain.Decode(d.data[:a.decodedBytes(shape)], stored, shape)
}

// decodeShort accepts an edge chunk stored at its clipped shape and, on request, one of leading slices only.
func (d *decoded) decodeShort(stored []byte, short *codec.ShortError) error {
	a := d.array
	if clipped := d.ClippedTo(a.Meta.Shape); clipped.Elements() == short.Elements {
		d.Count = clipped.Count
		return d.decode(stored, clipped.Count)
	}
	axis := slices.IndexFunc(d.Count, func(edge int64) bool { return edge > 1 })
	if axis < 0 || short.Elements == 0 || short.Elements%grid.Product(d.Count[axis+1:]) != 0 {
		return short
	}
	if !a.loader.options.PadShortChunks {
		return fmt.Errorf("%w; if the data are ragged and not damaged, use --pad-short-chunks", short)
	}
	leading := slices.Clone(d.Count)
	leading[axis] = short.Elements / grid.Product(leading[axis+1:])
	if err := d.decode(stored, leading); err != nil || a.Meta.Type.Variable() {
		return err
	}
	padding := []int64{d.Elements() - short.Elements}
	strided.Fill(d.data[a.decodedBytes(leading):], padding, []int64{int64(a.Meta.Type.Size)}, a.Meta.Fill)
	return nil
}

// rearrange keeps only a part of the box, with its axes in some order, and returns its strides in elements.
func (d *decoded) rearrange(part grid.Box, order []int) []int64 {
	buffers, size, rank := d.array.loader.Cache, d.array.Meta.Type.Size, len(d.Count)
	from, offset := strided.RowMajor(d.Count, size), int64(0)
	strides, to, stride := make([]int64, rank), make([]int64, rank), int64(1)
	for axis := rank - 1; axis >= 0; axis-- {
		offset += (part.Start[axis] - d.Start[axis]) * from[axis]
		next := axis
		if order != nil {
			next = order[axis]
		}
		strides[next], to[next], stride = stride, stride*int64(size), stride*part.Count[next]
	}
	kept := buffers.Allocate(int(d.array.decodedBytes(part.Count)))
	strided.Copy(kept, d.data[offset:], part.Count, to, from, size)
	buffers.Release(d.data)
	d.Box, d.data = part, kept
	return strides
}
