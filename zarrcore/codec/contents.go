package codec

import (
	"encoding/binary"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/zarrfs/zarrfs/zarrcore/dtype"
)

const handleBytes = 8

// contents collects a chunk of variable-length elements. Array stages and shards move only the handles.
type contents struct {
	tableSize int64
	data      []byte // room for the table, then the contents; nil until something is added
	limit     int64
}

func (c *contents) begin(tableSize, limit int64) error {
	*c = contents{tableSize: tableSize, limit: min(limit, maxDecodedBytes)}
	if tableSize > c.limit {
		return c.overLimit()
	}
	return nil
}

func (c *contents) overLimit() error {
	return fmt.Errorf("the chunk's strings pass the limit of %d bytes", c.limit)
}

// reserve makes room for about this many more bytes, so that adding them does not reallocate.
func (c *contents) reserve(more int64) {
	if c.data == nil {
		c.data = make([]byte, c.tableSize, min(c.limit, c.tableSize+more))
	}
	c.data = slices.Grow(c.data, int(min(more, c.limit-int64(len(c.data)))))
}

// add stores one element's content, after a reserve, and writes its handle.
func (c *contents) add(handle, content []byte) error {
	if int64(len(c.data)+len(content)) > c.limit {
		return c.overLimit()
	}
	binary.LittleEndian.PutUint64(handle, uint64(len(c.data))|uint64(len(content))<<32)
	c.data = append(c.data, content...)
	return nil
}

func (c *contents) finish(table []byte) []byte {
	c.reserve(0)
	copy(c.data, table)
	return c.data
}

// fillItem is a fill value as one item of an array, or nil if there is no fill value.
func fillItem(w *work, t dtype.Type, fill []byte) ([]byte, error) {
	if !t.Variable() || fill == nil {
		return fill, nil
	}
	handle := w.borrow(handleBytes)
	w.contents.reserve(int64(len(fill)))
	return handle, w.contents.add(handle, fill)
}

// stringItems makes items from the strings that an object codec holds. Some versions of zarr-python
// gave such a codec to strings of fixed length as well.
type stringItems struct {
	kind     dtype.Kind
	itemSize int
}

func newStringItems(t dtype.Type) (stringItems, error) {
	if !t.Variable() && t.Kind != dtype.FixedString && t.Kind != dtype.FixedBytes {
		return stringItems{}, fmt.Errorf("it is read for strings and byte strings, not for elements of type %s", t)
	}
	return stringItems{t.Kind, t.Size}, nil
}

func (s stringItems) variable() bool { return s.kind == dtype.String || s.kind == dtype.Bytes }

// limit bounds the contents of a chunk, with an allowance for each item's framing.
func (s stringItems) limit(w *work, shape []int64) int64 {
	if s.variable() {
		return w.contents.limit
	}
	return count(shape) * int64(handleBytes+s.itemSize)
}

// put sets item i of dst.
func (s stringItems) put(w *work, dst []byte, i int, content []byte) error {
	item := dst[i*s.itemSize:][:s.itemSize]
	if s.variable() {
		return w.contents.add(item, content)
	}
	clear(item)
	if s.kind == dtype.FixedBytes {
		content = content[copy(item, content):]
	}
	for ; len(content) > 0 && len(item) > 0 && s.kind == dtype.FixedString; item = item[4:] {
		r, width := utf8.DecodeRune(content)
		binary.LittleEndian.PutUint32(item, uint32(r))
		content = content[width:]
	}
	if len(content) > 0 {
		return fmt.Errorf("element %d is longer than its type allows", i)
	}
	return nil
}

// checkCount compares the number of stored elements with the chunk's.
func checkCount(stored, expected int64) error {
	switch {
	case stored == expected:
		return nil
	case stored > 0 && stored < expected:
		return &ShortError{stored, expected}
	}
	return fmt.Errorf("the chunk holds %d elements, not the expected %d", stored, expected)
}
