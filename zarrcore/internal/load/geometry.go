package load

import (
	"fmt"

	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/zarrcore/grid"
)

// spanAt finds, along one axis, the stored object that holds an index (depth 0), or its sub-chunk at some depth.
func (a *Array) spanAt(axis int, index int64, depth int) grid.Span {
	_, start, edge := a.Meta.Grid[axis].Find(index)
	found := grid.Span{Start: start, Edge: edge}
	for _, level := range a.levels[:depth] {
		found = found.Part(index, level.SubShape[axis])
	}
	return found
}

// ChunkSpan finds, along one axis, the chunk that holds an index, at its declared edge.
func (a *Array) ChunkSpan(axis int, index int64) grid.Span {
	return a.spanAt(axis, index, len(a.levels))
}

// UnitSpan is ChunkSpan, narrowed to the block if chunks are read in blocks.
func (a *Array) UnitSpan(axis int, index int64) grid.Span {
	found := a.ChunkSpan(axis, index)
	if a.blockShape != nil {
		return found.Part(index, a.blockShape[axis])
	}
	return found
}

func boxOf(point []int64, span func(axis int, index int64) grid.Span) grid.Box {
	box := grid.NewBox(len(point))
	for axis, index := range point {
		found := span(axis, index)
		box.Start[axis], box.Count[axis] = found.Start, found.Edge
	}
	return box
}

// boxAt is spanAt along every axis: a box at its declared shape.
func (a *Array) boxAt(point []int64, depth int) grid.Box {
	return boxOf(point, func(axis int, index int64) grid.Span { return a.spanAt(axis, index, depth) })
}

// ObjectBox is the box, at its declared shape, of the chunk or outermost shard at a position of the stored grid.
func (a *Array) ObjectBox(position []int64) grid.Box {
	return boxOf(position, func(axis int, ordinal int64) grid.Span {
		start, edge := a.Meta.Grid[axis].Span(ordinal)
		return grid.Span{Start: start, Edge: edge}
	})
}

// firstElement is the row-major number of the element that starts the shard or sub-chunk around a point.
func (a *Array) firstElement(point []int64, depth int) (first int64) {
	for axis, index := range point {
		first += a.spanAt(axis, index, depth).Start * a.Strides[axis]
	}
	return first
}

// ChunkNumber tells the chunk around a point from all others.
func (a *Array) ChunkNumber(point []int64) int64 { return a.firstElement(point, len(a.levels)) }

func (a *Array) positionOf(point []int64) []int64 {
	position := make([]int64, len(point))
	for axis, index := range point {
		position[axis], _, _ = a.Meta.Grid[axis].Find(index)
	}
	return position
}

// chunk is the chunk around a load, at its declared shape.
func (l *load) chunk() grid.Box { return l.array.boxAt(l.box.Start, len(l.array.levels)) }

// plainShape is the shape at which an uncompressed chunk of a given size is stored: its own, or clipped to the array.
func (l *load) plainShape(size int64) ([]int64, error) {
	a, chunk := l.array, l.chunk()
	for _, shape := range [][]int64{chunk.Count, chunk.ClippedTo(a.Meta.Shape).Count} {
		if a.decodedBytes(shape) == size {
			return shape, nil
		}
	}
	return nil, fmt.Errorf("it has %d bytes instead of %d", size, a.decodedBytes(chunk.Count))
}

// block finds the load's block in an uncompressed chunk that is stored at the given shape.
func (l *load) block(shape []int64) (grid.Box, store.Range) {
	a, chunk, block := l.array, l.chunk(), grid.NewBox(len(shape))
	order, _ := a.chain.Plain()
	first := int64(0)
	for _, axis := range order {
		found := grid.Span{Start: chunk.Start[axis], Edge: shape[axis]}.Part(l.box.Start[axis], a.blockShape[axis])
		block.Start[axis], block.Count[axis] = found.Start, found.Edge
		first = first*shape[axis] + found.Start - chunk.Start[axis]
	}
	return block, store.Range{Offset: first * int64(a.Meta.Type.Size), Length: a.decodedBytes(block.Count)}
}
