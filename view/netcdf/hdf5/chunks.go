package hdf5

import (
	"slices"

	"github.com/zarrfs/zarrfs/internal/intmath"
	"github.com/zarrfs/zarrfs/view/layout"
	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/strided"
)

// Chunks is the order of a chunked dataset's content: blocks in row-major order,
// each made of whole chunks and starting on a page of its own. An index is sorted
// by position but may point anywhere, so the chunks of a block, which come from
// one place in the source, can stay side by side.
type Chunks struct {
	// Shape is a chunk's: 1 on some leading axes, then a divisor of the block's
	// edge, and on the remaining axes the block's edges.
	Shape []int64
	Block []int64
}

// blocking is the arithmetic of Chunks over one dataset.
type blocking struct {
	Chunks
	chunkSize int64
	blocks    []int64 // along each axis
	// The blocks at the end of the first axis leave out the chunks that lie wholly past it.
	whole, last blockRun
}

// blockRun is consecutive blocks of one shape.
type blockRun struct {
	first, count int64
	shape        []int64
	chunks       int64 // in a block
	stride       int64 // bytes
}

func (c Chunks) over(shape []int64, itemSize int) blocking {
	b := blocking{Chunks: c, chunkSize: Bytes(c.Shape, itemSize), blocks: cover(shape, c.Block)}
	run := func(first, count int64, shape []int64) blockRun {
		size := Bytes(shape, itemSize)
		return blockRun{first, count, shape, size / b.chunkSize, size + pagePadding(size)}
	}
	layers := b.blocks[0] - 1
	perLayer, _ := strided.Elements(b.blocks[1:])
	last := slices.Clone(c.Block)
	last[0] = intmath.RoundUp(shape[0]-layers*c.Block[0], c.Shape[0])
	b.whole, b.last = run(0, layers*perLayer, c.Block), run(layers*perLayer, perLayer, last)
	return b
}

// Bytes is the size of an array, or -1 if that passes 2^63-1.
func Bytes(shape []int64, itemSize int) int64 {
	size, ok := strided.Elements(append(slices.Clip(shape), int64(itemSize)))
	if !ok {
		return -1
	}
	return size
}

// cover counts the pieces that cover a shape, along each axis.
func cover(shape, piece []int64) []int64 {
	counts := make([]int64, len(shape))
	for axis, length := range shape {
		counts[axis] = intmath.CeilDiv(length, piece[axis])
	}
	return counts
}

// unravel gives the position of a row-major index. The first axis has no end.
func unravel(position, counts []int64, index int64) {
	for axis := len(counts) - 1; axis > 0; axis-- {
		index, position[axis] = index/counts[axis], index%counts[axis]
	}
	position[0] = index
}

// Arrange puts the items of a dataset that is not empty in this order, given
// the row-major bytes of any box. Boxes may reach past the end of the dataset.
func (c Chunks) Arrange(shape []int64, itemSize int, items func(zarrcore.Box) layout.Layout) layout.Layout {
	b := c.over(shape, itemSize)
	return layout.Concat(b.arrange(b.whole, items), b.arrange(b.last, items))
}

func (b blocking) arrange(run blockRun, items func(zarrcore.Box) layout.Layout) layout.Layout {
	padding := layout.Zeros(run.stride - run.chunks*b.chunkSize)
	return layout.Repeat(run.count, run.stride, func(i int64) layout.Layout {
		block := boxAt(run.first+i, b.blocks, b.Block)
		return layout.Concat(items(zarrcore.Box{Start: block.Start, Count: run.shape}), padding)
	})
}

// boxAt is the piece with a row-major index, in a grid of so many pieces.
func boxAt(index int64, counts, piece []int64) zarrcore.Box {
	start := make([]int64, len(piece))
	unravel(start, counts, index)
	for axis, edge := range piece {
		start[axis] *= edge
	}
	return zarrcore.Box{Start: start, Count: piece}
}

// offset finds the chunk at a position, counted in chunks, within the content.
func (b blocking) offset(position []int64) int64 {
	var block, within int64
	for axis, p := range position {
		perBlock := b.Block[axis] / b.Shape[axis]
		block = block*b.blocks[axis] + p/perBlock
		within = within*perBlock + p%perBlock
	}
	run := b.whole
	if block >= b.last.first {
		run = b.last
	}
	return run.first*b.whole.stride + (block-run.first)*run.stride + within*b.chunkSize
}
