package hdf5

import (
	"github.com/zarrfs/zarrfs/internal/intmath"
	"github.com/zarrfs/zarrfs/view/layout"
	"github.com/zarrfs/zarrfs/zarrcore/strided"
)

// fanOut is the number of children that readers expect a node to have room for.
const fanOut = 64

// index is the version 1 B-tree of a dataset's chunks. Its nodes are packed
// full and lie level by level from the root, so a node's number gives its keys,
// children and siblings.
type index struct {
	blocking
	at     *places
	counts []int64 // chunks along each axis
	chunks int64
	levels []level // the leaves first
}

type level struct {
	first, nodes int64
	span         int64 // chunks under one child of a node
}

func newIndex(d *Dataset, at *places) *index {
	x := &index{blocking: d.Chunks.over(d.Shape, d.Type.size), at: at, counts: cover(d.Shape, d.Chunks.Shape)}
	x.chunks, _ = strided.Elements(x.counts)
	for span := int64(1); span == 1 || span < x.chunks; span *= fanOut {
		x.levels = append(x.levels, level{nodes: intmath.CeilDiv(x.chunks, span*fanOut), span: span})
	}
	for i := len(x.levels) - 2; i >= 0; i-- {
		x.levels[i].first = x.levels[i+1].first + x.levels[i+1].nodes
	}
	return x
}

func (x *index) nodeSize() int64 {
	const headerSize, childSize = 24, 8
	keySize := int64(8 + 8*(len(x.counts)+1))
	return headerSize + fanOut*(keySize+childSize) + keySize
}

func (x *index) layout() layout.Layout {
	leaves := x.levels[0]
	return layout.Records(leaves.first+leaves.nodes, x.nodeSize(), x.putNode)
}

// address is that of a level's node, or undefined beyond either end.
func (x *index) address(height int, node int64) int64 {
	l := x.levels[height]
	if node < 0 || node >= l.nodes {
		return undefined
	}
	return x.at.index + (l.first+node)*x.nodeSize()
}

func (x *index) putNode(dst []byte, number int64) {
	const chunkTree = 1
	height := 0
	for number < x.levels[height].first {
		height++
	}
	node, span := number-x.levels[height].first, x.levels[height].span
	first := node * fanOut
	end := min(first+fanOut, intmath.CeilDiv(x.chunks, span))

	b := buffer(dst[:0]).text("TREE").u8(chunkTree, byte(height)).u16(int(end - first))
	b = b.u64(x.address(height, node-1), x.address(height, node+1))
	position := make([]int64, len(x.counts))
	for child := first; child < end; child++ {
		unravel(position, x.counts, child*span)
		b = x.appendKey(b, position)
		if height == 0 {
			b = b.u64(x.at.content + x.offset(position))
		} else {
			b = b.u64(x.address(height-1, child))
		}
	}
	// The closing key is the next node's first. After the last chunk it must lie
	// past the end of the first axis, or readers take that chunk for absent.
	unravel(position, x.counts, min(end*span, x.chunks))
	x.appendKey(b, position)
}

func (x *index) appendKey(b buffer, position []int64) buffer {
	const skippedFilters = 0
	b = b.u32(int(x.chunkSize)).u32(skippedFilters)
	for axis, p := range position {
		b = b.u64(p * x.Shape[axis])
	}
	return b.u64(0)
}
