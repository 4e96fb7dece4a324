// Package shard knows how sub-chunks lie in a shard: their geometry, and the index that locates them.
package shard

import (
	"fmt"
	"math/bits"
	"slices"
)

// MaxIndexBytes is the largest index that is read.
const MaxIndexBytes = 1 << 30

// Geometry is the grid of sub-chunks in one shard. All shapes and positions are in logical axis order.
type Geometry struct {
	// Shape is the shard's.
	Shape []int64
	// SubShape is the declared sub-chunk shape, which need not divide Shape.
	SubShape []int64
	// Order says that the index's axis i is the logical axis Order[i].
	Order []int
}

// Count is the number of sub-chunks along an axis.
func (g Geometry) Count(axis int) int64 {
	return (g.Shape[axis]-1)/g.SubShape[axis] + 1
}

// Entries is the number of index entries, or an error if the index would pass MaxIndexBytes.
func (g Geometry) Entries() (int64, error) {
	entries := uint64(1)
	for axis := range g.Shape {
		high, low := bits.Mul64(entries, uint64(g.Count(axis)))
		if high != 0 || low > MaxIndexBytes/EntryBytes {
			return 0, fmt.Errorf("a shard of %v in sub-chunks of %v passes the limit of 1 GiB for a shard index", g.Shape, g.SubShape)
		}
		entries = low
	}
	return int64(entries), nil
}

// Edge is the stored length of a sub-chunk along an axis: one that straddles the shard is clipped to it.
func (g Geometry) Edge(axis int, position int64) int64 {
	return min(g.SubShape[axis], g.Shape[axis]-position*g.SubShape[axis])
}

// Entry is the number of the index entry for the sub-chunk at a position.
func (g Geometry) Entry(position []int64) int64 {
	entry := int64(0)
	for _, axis := range g.Order {
		entry = entry*g.Count(axis) + position[axis]
	}
	return entry
}

// Position is the inverse of Entry.
func (g Geometry) Position(entry int64) []int64 {
	position := make([]int64, len(g.Shape))
	for _, axis := range slices.Backward(g.Order) {
		position[axis], entry = entry%g.Count(axis), entry/g.Count(axis)
	}
	return position
}
