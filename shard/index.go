package shard

import (
	"encoding/binary"
	"fmt"
	"math"
)

// EntryBytes is the size of one decoded index entry.
const EntryBytes = 16

// Range is a run of bytes in a shard.
type Range struct {
	Offset, Length int64
}

// End is the offset just past the range.
func (r Range) End() int64 { return r.Offset + r.Length }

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
func (x Index) Locate(entry, shardSize int64) (where Range, present bool, err error) {
	offset, length, empty := x.Entry(entry)
	switch size := uint64(shardSize); {
	case empty:
		return Range{}, false, nil
	case offset > size || length > size-offset:
		return Range{}, false, fmt.Errorf("index entry %d (offset %d, length %d) lies outside the shard of %d bytes", entry, offset, length, size)
	case length == 0:
		return Range{}, false, fmt.Errorf("index entry %d has a length of zero", entry)
	}
	return Range{int64(offset), int64(length)}, true, nil
}
