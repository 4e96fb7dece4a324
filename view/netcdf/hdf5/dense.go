package hdf5

import (
	"cmp"
	"slices"

	"github.com/zarrfs/zarrfs/zarrcore/codec/lookup3"
)

// An object header has no room for a message above 64 KiB. An object with such
// an attribute keeps all of them in dense storage: each is a "huge" object of a
// fractal heap, found by its number in one B-tree and by its name in another.

const (
	hugeObjectTree    = 1
	attributeNameTree = 8
	hugeObjectID      = 1 << 4 // the first byte of a heap ID; the object's number follows
)

// denseAttributes stores the messages of attributes, and returns the addresses
// of their heap and of the index of their names.
func (m *metadata) denseAttributes(attributes []Attribute, messages []buffer) (heap, names int64) {
	var total int64
	byNumber := make([]buffer, len(messages))
	for i, message := range messages {
		byNumber[i] = buffer{}.u64(m.put(message), int64(len(message)), int64(i+1))
		total += int64(len(message))
	}
	heap = m.put(fractalHeap(m.leafTree(hugeObjectTree, byNumber), int64(len(messages)), total))
	return heap, m.leafTree(attributeNameTree, nameRecords(attributes))
}

func nameRecords(attributes []Attribute) []buffer {
	type entry struct {
		hash  uint32
		name  string
		order int
	}
	entries := make([]entry, len(attributes))
	for i, a := range attributes {
		entries[i] = entry{lookup3.Sum([]byte(a.Name), 0), a.Name, i}
	}
	slices.SortFunc(entries, func(a, b entry) int {
		return cmp.Or(cmp.Compare(a.hash, b.hash), cmp.Compare(a.name, b.name))
	})
	records := make([]buffer, len(entries))
	for i, e := range entries {
		records[i] = buffer{}.u64(int64(e.order+1)<<8 | hugeObjectID).u8(0).u32(e.order).u32(int(e.hash))
	}
	return records
}

// fractalHeap is the header of a heap with huge objects only. The unused table
// of blocks has the parameters that the HDF5 library gives it.
func fractalHeap(tree, count, size int64) buffer {
	const idLength, largestManaged, tableWidth, firstBlock, largestBlock, offsetBits = 8, 4096, 4, 1024, 65536, 40
	b := buffer("FRHP").u8(0).u16(idLength).u16(0).u8(0).u32(largestManaged)
	b = b.u64(count, tree)
	b = b.u64(0, undefined, 0, 0, 0, 0) // managed objects
	b = b.u64(size, count)
	b = b.u64(0, 0) // tiny objects
	b = b.u16(tableWidth).u64(firstBlock, largestBlock).u16(offsetBits).u16(1)
	return b.u64(undefined).u16(0).withChecksum()
}

// leafTree stores a version 2 B-tree whose root holds all the sorted records.
func (m *metadata) leafTree(kind byte, records []buffer) (address int64) {
	const depth, splitPercent, mergePercent = 0, 100, 40
	leaf := buffer("BTLF").u8(0, kind).u8(slices.Concat(records...)...).withChecksum()
	header := buffer("BTHD").u8(0, kind).u32(len(leaf)).u16(len(records[0])).u16(depth).u8(splitPercent, mergePercent)
	return m.put(header.u64(m.put(leaf)).u16(len(records)).u64(int64(len(records))).withChecksum())
}
