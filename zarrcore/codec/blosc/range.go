package blosc

import (
	"fmt"
	"slices"
)

// Source reads a range of a stored chunk.
type Source func(offset, length int64) ([]byte, error)

func (read Source) exactly(from, to int) ([]byte, error) {
	if from == to {
		return nil, nil
	}
	data, err := read(int64(from), int64(to-from))
	if err == nil && len(data) != to-from {
		err = errTruncated
	}
	return data, err
}

// SizeError says that a chunk's decoded size is not the expected one.
type SizeError struct{ Size, Expected int64 }

func (e SizeError) Error() string {
	return fmt.Sprintf("the chunk decodes to %d bytes, not the expected %d", e.Size, e.Expected)
}

// DecodeRange fills dst with the decoded bytes from an offset on, reading and decoding only the blocks that
// hold them. The chunk's decoded size must be `total`.
func DecodeRange(dst []byte, offset, total int64, read Source, processors int) error {
	if offset < 0 || int64(len(dst)) > total-offset {
		return fmt.Errorf("%d bytes at %d lie outside a chunk of %d", len(dst), offset, total)
	}
	h, err := readHeader(read)
	switch from := int(offset); {
	case err != nil:
		return err
	case int64(h.size) != total:
		return SizeError{int64(h.size), total}
	case len(dst) == 0:
		return nil
	case h.special != 0:
		body, err := read.exactly(h.length, min(h.storedSize, h.length+h.size))
		if err != nil {
			return err
		}
		return h.fillSpecial(dst, from, body)
	case h.verbatim():
		data, err := read.exactly(h.length+from, h.length+from+len(dst))
		copy(dst, data)
		return err
	default:
		c, err := h.fetch(from/h.blockSize, (from+len(dst)-1)/h.blockSize, read)
		if err != nil {
			return err
		}
		return c.decode(dst, from, processors)
	}
}

func readHeader(read Source) (header, error) {
	head, err := read.exactly(0, headerBytes)
	if err == nil && headerLength(head) > headerBytes {
		head, err = read.exactly(0, headerLength(head))
	}
	if err != nil {
		return header{}, err
	}
	return parseHeader(head)
}

// fetch reads the table, and one range that covers the blocks from first to last.
func (h *header) fetch(first, last int, read Source) (chunk, error) {
	if h.filters.delta {
		first = 0 // every block refers to it
	}
	table, err := read.exactly(h.length, h.tableEnd())
	if err != nil {
		return chunk{}, err
	}
	table = slices.Clone(table) // the source may reuse its buffer
	lowest, highest := h.storedSize, 0
	for block := first; block <= last; block++ {
		lowest, highest = min(lowest, blockStart(table, block)), max(highest, blockStart(table, block))
	}
	if lowest < h.tableEnd() || highest >= h.storedSize {
		return chunk{}, errOutside
	}
	// Threaded writers store blocks in any order, so a block ends where the nearest other one starts.
	end := h.storedSize
	for block := range h.blocks() {
		if start := blockStart(table, block); start > highest {
			end = min(end, start)
		}
	}
	body, err := read.exactly(lowest, end)
	return chunk{header: *h, table: table, body: body, bodyOffset: lowest}, err
}
