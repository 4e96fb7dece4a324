package hdf5

import (
	"slices"

	"github.com/zarrfs/zarrfs/view/layout"
	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/strided"
)

// Chunks is the order of a chunked dataset's content: blocks in row-major
// order, each row-major within itself and made of whole chunks. An index is
// sorted by position but may point anywhere, so the chunks of a block, which
// come from one place in the source, can stay side by side.
type Chunks struct {
	// Shape is a chunk's: 1 on some leading axes, then a divisor of the block's
	// edge, and on the remaining axes the block's edges.
	Shape []int64
	Block []int64
}

// blocking is the arithmetic of Chunks over one dataset.
type blocking struct {
	Chunks
	blocks   []int64 // along each axis
	perLayer int64   // blocks that share a position on the first axis
	// last is the shape of the last layer's blocks, which leave out the chunks
	// that lie wholly past the end of the first axis.
	last                           []int64
	chunkSize, blockSize, lastSize int64
}

func (c Chunks) over(shape []int64, itemSize int) blocking {
	b := blocking{Chunks: c, blocks: cover(shape, c.Block), last: slices.Clone(c.Block)}
	b.perLayer, _ = strided.Elements(b.blocks[1:])
	b.last[0] = divideUp(shape[0]-(b.blocks[0]-1)*c.Block[0], c.Shape[0]) * c.Shape[0]
	b.chunkSize = Bytes(c.Shape, itemSize)
	b.blockSize = Bytes(c.Block, itemSize)
	b.lastSize = Bytes(b.last, itemSize)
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
		counts[axis] = divideUp(length, piece[axis])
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
// the bytes of any box. Boxes may reach past the end of the dataset.
func (c Chunks) Arrange(shape []int64, itemSize int, items func(zarrcore.Box) layout.Layout) layout.Layout {
	b := c.over(shape, itemSize)
	from := func(first int64, count []int64) func(int64) layout.Layout {
		return func(i int64) layout.Layout {
			start := make([]int64, len(shape))
			unravel(start, b.blocks, first+i)
			for axis := range start {
				start[axis] *= c.Block[axis]
			}
			return items(zarrcore.Box{Start: start, Count: count})
		}
	}
	return layout.Concat(
		layout.Repeat(b.whole(), b.blockSize, from(0, c.Block)),
		layout.Repeat(b.perLayer, b.lastSize, from(b.whole(), b.last)))
}

// whole counts the blocks before the last layer.
func (b blocking) whole() int64 { return (b.blocks[0] - 1) * b.perLayer }

// offset finds the chunk at a position, counted in chunks, within the content.
func (b blocking) offset(position []int64) int64 {
	var block, within int64
	for axis, p := range position {
		perBlock := b.Block[axis] / b.Shape[axis]
		block = block*b.blocks[axis] + p/perBlock
		within = within*perBlock + p%perBlock
	}
	whole := min(block, b.whole())
	return whole*b.blockSize + (block-whole)*b.lastSize + within*b.chunkSize
}
