package codec

import (
	"errors"
	"fmt"
	"slices"

	"github.com/zarrfs/zarrfs/shard"
	"github.com/zarrfs/zarrfs/zarrcore/strided"
)

// shards is `sharding_indexed` as a serializer, which decodes a whole shard at once.
type shards struct {
	Sharding
	fill []byte
}

func (s *shards) size(w *work, shape []int64) (bound, error) {
	g := s.Geometry(shape)
	index, err := s.indexPlace(w, g)
	if err != nil {
		return bound{}, err
	}
	largest := w.ints(len(shape))
	for axis := range largest {
		largest[axis] = g.Edge(axis, 0)
	}
	each, err := s.Inner.storedSize(w, largest)
	// A shard may have gaps and stale sub-chunks, so allow generously for them.
	const gaps = 1 << 20
	entries, _ := g.Entries()
	size := index.Size + 2*entries*min(each.bytes, maxDecodedBytes) + gaps
	if s.Inner.element.Variable() {
		size = min(size, index.Size+2*w.contents.limit+gaps)
	}
	return atMost(size), err
}

func (s *shards) scratch(decodedBytes int64, processors int) int64 {
	itemSize := int64(max(1, s.Inner.element.Size))
	sub := max(1, decodedBytes)
	if items, ok := strided.Elements(s.SubShape); ok && items < decodedBytes/itemSize {
		sub = items * itemSize
	}
	return sub + s.Inner.scratch(sub, processors) + (decodedBytes/sub+1)*shard.EntryBytes
}

func (s *shards) decode(w *work, dst, src []byte, shape []int64) ([]byte, error) {
	g := s.Geometry(shape)
	index, err := s.readIndex(w, src, g)
	if err != nil {
		return nil, err
	}
	fill, err := fillItem(w, s.Inner.element, s.fill)
	if err != nil {
		return nil, err
	}
	strides, subShape := w.ints(len(shape)), w.ints(len(shape))
	strided.SetRowMajor(strides, shape, s.Inner.element.Size)
	for entry := range int64(len(index) / shard.EntryBytes) {
		place := dst[locateBox(subShape, g, entry, strides):]
		where, present, err := index.Locate(entry, int64(len(src)))
		switch {
		case present:
			err = s.decodeBox(w, place, strides, src[where.Offset:where.End()], subShape)
		case err == nil && fill == nil:
			err = errNoFill
		case err == nil:
			strided.Fill(place, subShape, strides, fill)
		}
		if err != nil {
			return nil, fmt.Errorf("sub-chunk %v: %w", g.Position(entry), asDamage(err))
		}
	}
	return dst, nil
}

var errNoFill = errors.New("it is empty, and the codecs before it cannot encode the fill value")

// locateBox sets the shape of an entry's sub-chunk, and returns the offset of its first item in the decoded shard.
func locateBox(subShape []int64, g shard.Geometry, entry int64, strides []int64) (offset int64) {
	for _, axis := range slices.Backward(g.Order) {
		position := entry % g.Count(axis)
		entry /= g.Count(axis)
		subShape[axis] = g.Edge(axis, position)
		offset += position * g.SubShape[axis] * strides[axis]
	}
	return offset
}

func (s *shards) decodeBox(w *work, place []byte, strides []int64, stored []byte, subShape []int64) error {
	defer w.rewind(w.mark())
	itemSize := s.Inner.element.Size
	buffer := w.borrow(count(subShape) * int64(itemSize))
	decoded, err := s.Inner.decodeArray(w, s.Inner.arrays, buffer, stored, subShape)
	if err != nil {
		return err
	}
	subStrides := w.ints(len(subShape))
	strided.SetRowMajor(subStrides, subShape, itemSize)
	strided.Copy(place, decoded, subShape, strides, subStrides, itemSize)
	return nil
}
