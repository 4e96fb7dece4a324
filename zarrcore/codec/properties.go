package codec

import (
	"errors"
	"slices"

	"github.com/zarrfs/zarrfs/zarrcore/codec/blosc"
)

// Names lists the codecs in encoding order, nested ones like "sharding_indexed(bytes,zstd)".
func (c *Chain) Names() []string { return slices.Clone(c.names) }

// Sharding is nil if the chain is not sharded, or if a reshape leaves its sub-chunks no logical shape.
func (c *Chain) Sharding() *Sharding { return c.sharding }

// Plain reports whether the stored bytes are just the elements, in either byte order, with stored axis i being
// logical axis order[i]. Any contiguous box of such a chunk can be read by range and given to Decode.
func (c *Chain) Plain() (order []int, ok bool) {
	_, ok = c.serializer.(*elements)
	if !ok || len(c.bytes) > 0 || slices.ContainsFunc(c.arrays, func(s arrayStage) bool { return s.order == nil }) {
		return nil, false
	}
	return storedOrder(c.arrays, c.rank), true
}

// Verbatim reports whether the stored bytes are the normal form.
func (c *Chain) Verbatim() bool {
	e := c.rowMajor()
	return e != nil && len(e.swaps) == 0 && len(c.bytes) == 0
}

// Blocked reports whether a chunk is its row-major elements in one Blosc chunk, so that DecodeRange works.
func (c *Chain) Blocked() bool {
	return c.rowMajor() != nil && len(c.bytes) == 1 && c.bytes[0].blosc
}

// rowMajor is the serializer, if the byte stages are given the elements unchanged and in their logical order.
func (c *Chain) rowMajor() *elements {
	if len(c.arrays) > 0 {
		return nil
	}
	e, _ := c.serializer.(*elements)
	return e
}

// DecodeRange fills dst with the bytes of a Blocked chunk's normal form from `offset` on, both being whole items.
// It reads and decodes only the Blosc blocks needed, and fails if the chunk's decoded size is not `total`.
func (c *Chain) DecodeRange(dst []byte, offset, total int64, read func(offset, length int64) ([]byte, error)) error {
	if !c.Blocked() {
		return errors.New("these codecs cannot decode a part of a chunk")
	}
	err := blosc.DecodeRange(dst, offset, total, read, c.processors)
	if wrong, ok := errors.AsType[blosc.SizeError](err); ok {
		return c.rowMajor().wrongSize(wrong.Size, total)
	}
	if err == nil {
		c.rowMajor().swap(dst, dst)
	}
	return named(c.bytes[0].name, err)
}

// Scratch is an upper estimate of the memory that Decode takes besides its two buffers.
func (c *Chain) Scratch(decodedBytes int64) int64 { return c.scratch(decodedBytes, c.processors) }

func (c *Chain) scratch(decodedBytes int64, processors int) int64 {
	total, size := int64(0), decodedBytes
	items := decodedBytes / int64(max(1, c.element.Size))
	for _, stage := range c.arrays {
		if stage.copies() {
			size = items * int64(stage.encoded.Size)
			total += size
		}
	}
	_, direct := c.serializer.(*elements)
	if s, ok := c.serializer.(*shards); ok {
		total += s.scratch(size, processors)
	}
	for i, stage := range c.bytes {
		if stage.strip == nil && (i > 0 || !direct) {
			total += size
		}
		if stage.memory != nil {
			total += stage.memory(size, processors)
		}
		size = stage.encodedSize(bound{bytes: size}).bytes
	}
	return total
}
