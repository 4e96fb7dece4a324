package codec

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/zarrcore/strided"
)

// n5Block is n5_default: a header with the block's own shape, which is padded or cropped to the chunk's.
type n5Block struct {
	inner *Chain
	fill  []byte
}

func newN5Block(config jsondoc.Object, in input) (serializer, error) {
	if in.depth++; in.depth > maxDepth {
		return nil, errTooDeep
	}
	if in.element.Variable() {
		return nil, fmt.Errorf("it does not encode elements of type %s", in.element)
	}
	s := settings{Object: config}
	codecs := s.list("codecs")
	if len(codecs) == 0 {
		s.reject("codecs", "a list of codecs")
		return nil, s.err
	}
	inner, err := newChain(codecs, in)
	return n5Block{inner, in.fill}, err
}

func n5HeaderBytes(rank int) int { return 4 + 4*rank }

// n5Oversize is how many times larger than its chunk a block may be.
const n5Oversize = 16

func (n n5Block) size(w *work, shape []int64) (bound, error) {
	size, err := n.inner.storedSize(w, shape)
	return atMost(int64(n5HeaderBytes(len(shape))) + n5Oversize*size.bytes), err
}

func (n n5Block) decode(w *work, dst, src []byte, shape []int64) ([]byte, error) {
	rank, itemSize := len(shape), n.inner.element.Size
	if len(src) < n5HeaderBytes(rank) || int(binary.BigEndian.Uint32(src)) != rank {
		return nil, fmt.Errorf("the chunk is not an N5 block of the default mode with %d axes", rank)
	}
	blockShape, common := w.ints(rank), w.ints(rank)
	for axis := range shape {
		blockShape[axis] = int64(binary.BigEndian.Uint32(src[n5HeaderBytes(axis):]))
		common[axis] = min(blockShape[axis], shape[axis])
	}
	if items, ok := strided.Elements(blockShape); !ok || items == 0 || items/n5Oversize >= count(shape) {
		return nil, fmt.Errorf("an N5 block of shape %v does not suit a chunk of shape %v", blockShape, shape)
	}
	block := w.borrow(count(blockShape) * int64(itemSize))
	if err := n.inner.decode(w, block, src[n5HeaderBytes(rank):], blockShape); err != nil {
		return nil, asDamage(err)
	}
	if count(common) < count(shape) {
		if n.fill == nil {
			return nil, errors.New("the N5 block is short, and the codecs before it cannot encode the fill value")
		}
		strided.Repeat(dst, n.fill)
	}
	dstStrides, blockStrides := w.ints(rank), w.ints(rank)
	strided.SetRowMajor(dstStrides, shape, itemSize)
	strided.SetRowMajor(blockStrides, blockShape, itemSize)
	strided.Copy(dst, block, common, dstStrides, blockStrides, itemSize)
	return dst, nil
}
