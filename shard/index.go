package shard

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/zarrfs/zarrfs/store"
)

// EntryBytes is the size of one decoded index entry.
const EntryBytes = 16

// IndexPlace is where a shard keeps its encoded index.
type IndexPlace struct {
	Size    int64
	AtStart bool
}

// Request asks a store for the index of a shard whose size is not known yet.
func (p IndexPlace) Request() store.Request {
	if p.AtStart {
		return store.Request{Length: p.Size}
	}
	return store.Request{Offset: -p.Size}
}

// Within finds the index in a shard that lies at a range.
func (p IndexPlace) Within(shard store.Range) (store.Range, error) {
	if shard.Length < p.Size {
		return store.Range{}, fmt.Errorf("the shard has %d bytes, too few for its index of %d", shard.Length, p.Size)
	}
	if !p.AtStart {
		shard.Offset = shard.End() - p.Size
	}
	return store.Range{Offset: shard.Offset, Length: p.Size}, nil
}

// Cut returns the index from a shard's bytes, or from the end of them at which it lies.
func (p IndexPlace) Cut(data []byte) ([]byte, error) {
	where, err := p.Within(store.Range{Length: int64(len(data))})
	return data[where.Offset:where.End()], err
}

// Index is a decoded shard index: an offset and a length for each entry, little-endian.
type Index []byte

// Entry gives the two numbers of an entry as they are stored, and whether they mark an empty sub-chunk.
func (x Index) Entry(entry int64) (offset, length uint64, empty bool) {
	offset = binary.LittleEndian.Uint64(x[entry*EntryBytes:])
	length = binary.LittleEndian.Uint64(x[entry*EntryBytes+8:])
	return offset, length, offset == math.MaxUint64 && length == math.MaxUint64
}

// Locate finds a sub-chunk in a shard of the given size. An entry that points outside the shard
// fails alone, so that its neighbours still read.
func (x Index) Locate(entry, shardSize int64) (where store.Range, present bool, err error) {
	offset, length, empty := x.Entry(entry)
	switch size := uint64(shardSize); {
	case empty:
		return store.Range{}, false, nil
	case offset > size || length > size-offset:
		return store.Range{}, false, fmt.Errorf("index entry %d (offset %d, length %d) lies outside the shard of %d bytes", entry, offset, length, size)
	case length == 0:
		return store.Range{}, false, fmt.Errorf("index entry %d has a length of zero", entry)
	}
	return store.Range{Offset: int64(offset), Length: int64(length)}, true, nil
}
