package zarrcore

import (
	"errors"
	"fmt"
	"slices"

	"github.com/zarrfs/zarrfs/cache"
	"github.com/zarrfs/zarrfs/zarrcore/codec"
	"github.com/zarrfs/zarrfs/zarrcore/strided"
)

// decodeChunk turns a whole stored chunk into the load's tile or parcel.
func (l *load) decodeChunk(from *object, stored []byte) (item, error) {
	if l.key.isParcel() {
		return l.pack(from, stored)
	}
	return l.decode(from, l.chunk, func(into *decoded) error {
		err := into.decode(stored, l.chunk.Count)
		if short, ok := errors.AsType[*codec.ShortError](err); ok {
			return l.decodeShort(into, stored, short)
		}
		return err
	})
}

// decodeBlock turns a block of an uncompressed chunk into the load's tile.
func (l *load) decodeBlock(from *object, stored []byte, block Box) (item, error) {
	return l.decode(from, block, func(into *decoded) error { return into.decode(stored, block.Count) })
}

// decodeShort accepts an edge chunk stored at its clipped shape and, on request, one of leading slices only.
func (l *load) decodeShort(into *decoded, stored []byte, short *codec.ShortError) error {
	s := l.array
	if clipped := l.chunk.clippedTo(s.Meta.Shape); clipped.Elements() == short.Elements {
		into.Count = clipped.Count
		return into.decode(stored, clipped.Count)
	}
	axis := slices.IndexFunc(l.chunk.Count, func(edge int64) bool { return edge > 1 })
	if axis < 0 || short.Elements == 0 || short.Elements%product(l.chunk.Count[axis+1:]) != 0 {
		return short
	}
	if !s.engine.PadShortChunks {
		return fmt.Errorf("%w; if the data are ragged and not damaged, use --pad-short-chunks", short)
	}
	leading := slices.Clone(l.chunk.Count)
	leading[axis] = short.Elements / product(leading[axis+1:])
	if err := into.decode(stored, leading); err != nil || s.Meta.Type.Variable() {
		return err
	}
	padding := []int64{l.chunk.Elements() - short.Elements}
	strided.Fill(into.data[s.decodedBytes(leading):], padding, []int64{int64(s.Meta.Type.Size)}, s.Meta.Fill)
	return nil
}

// decode fills a box when a processor is free, and keeps the load's tile of it.
func (l *load) decode(from *object, box Box, fill func(*decoded) error) (item, error) {
	s, e := l.array, l.array.engine
	e.processors <- struct{}{}
	defer func() { <-e.processors }()
	if scratch := s.chain.Scratch(s.decodedBytes(box.Count)); scratch > 0 {
		e.tiles.Reserve(scratch)
		defer e.tiles.Unreserve(scratch)
	}

	result := decoded{Box: box, array: s}
	if err := cache.Guard(func() error { return fill(&result) }); err != nil {
		e.tiles.Release(result.data)
		return item{}, err
	}
	if slices.Equal(box.Start, l.chunk.Start) {
		e.Counters.ChunksDecoded.Add(1)
	}
	e.Counters.BytesDecoded.Add(int64(len(result.data)))
	if result.clippedTo(s.Meta.Shape).Elements() != l.tile.Elements() {
		result.crop(l.tile)
	}
	return item{Data: result.data, Value: tile{from: from, strides: strided.RowMajor(result.Count, 1), elements: result.elements}}, nil
}

// decoded is a box of an array in a buffer from the cache.
type decoded struct {
	Box
	array    *Stored
	data     []byte
	elements int64
}

// decode fills the start of the box with a chunk that is stored at the given shape.
func (d *decoded) decode(stored []byte, shape []int64) error {
	s, tiles := d.array, d.array.engine.tiles
	d.elements = product(shape)
	if s.Meta.Type.Variable() {
		table, err := s.chain.DecodeVariable(stored, shape, maxChunkBytes-1)
		if err == nil {
			d.data = tiles.Allocate(len(table))
			copy(d.data, table)
		}
		return err
	}
	if d.data == nil {
		d.data = tiles.Allocate(int(s.decodedBytes(d.Count)))
	}
	return s.chain.Decode(d.data[:s.decodedBytes(shape)], stored, shape)
}

// crop keeps only a band of the box.
func (d *decoded) crop(band Box) {
	tiles, size := d.array.engine.tiles, d.array.Meta.Type.Size
	strides := strided.RowMajor(d.Count, size)
	offset := int64(0)
	for axis, stride := range strides {
		offset += (band.Start[axis] - d.Start[axis]) * stride
	}
	kept := tiles.Allocate(int(d.array.decodedBytes(band.Count)))
	strided.Copy(kept, d.data[offset:], band.Count, strided.RowMajor(band.Count, size), strides, size)
	tiles.Release(d.data)
	d.Box, d.data = band, kept
}
