// Package layout describes a file as header bytes, computed tables and boxes of arrays, so that every
// format shares one read path, and no file is ever held whole.
package layout

import (
	"errors"
	"math"
	"sort"

	"github.com/zarrfs/zarrfs/zarrcore"
)

// ErrUnfit says that an array's rank or type does not fit a format, so that there is no such file.
var ErrUnfit = errors.New("the array does not fit the format")

// Layout is a sequence of bytes. It is safe for concurrent use.
type Layout interface {
	// Size is negative if it would pass 2^63-1.
	Size() int64
	// Gather sees that dst, whatever it holds, is the bytes from offset once the batch has succeeded.
	// The range lies within Size.
	Gather(b *zarrcore.Batch, dst []byte, offset int64) error
}

// ReadAt fills dst with the bytes from offset. The range lies within the layout's size.
func ReadAt(r *zarrcore.Reading, l Layout, dst []byte, offset int64) error {
	if len(dst) == 0 {
		return nil
	}
	return r.Gather(int64(len(dst)), func(b *zarrcore.Batch) error { return l.Gather(b, dst, offset) })
}

// Bytes is a layout of fixed bytes.
func Bytes(data []byte) Layout { return literal(data) }

type literal []byte

func (l literal) Size() int64 { return int64(len(l)) }

func (l literal) Gather(_ *zarrcore.Batch, dst []byte, offset int64) error {
	copy(dst, l[offset:])
	return nil
}

// Zeros is a layout of n zero bytes.
func Zeros(n int64) Layout { return zeros(n) }

type zeros int64

func (z zeros) Size() int64 { return int64(z) }

func (zeros) Gather(_ *zarrcore.Batch, dst []byte, _ int64) error {
	clear(dst)
	return nil
}

// Concat is the parts one after another.
func Concat(parts ...Layout) Layout {
	c := &concat{parts: parts, starts: make(starts, len(parts)+1)}
	for i, part := range parts {
		size := part.Size()
		if size < 0 || size > math.MaxInt64-c.starts[i] {
			return zeros(-1)
		}
		c.starts[i+1] = c.starts[i] + size
	}
	return c
}

type concat struct {
	starts
	parts []Layout
}

func (c *concat) Gather(b *zarrcore.Batch, dst []byte, offset int64) error {
	return c.split(dst, offset, func(i int, dst []byte, offset int64) error { return c.parts[i].Gather(b, dst, offset) })
}

// starts holds the offset of each of some parts, and the end of the last.
type starts []int64

// Size is that of all the parts.
func (s starts) Size() int64 { return s[len(s)-1] }

// split visits each part that a range touches, with its share of the range.
func (s starts) split(dst []byte, offset int64, visit func(i int, dst []byte, offset int64) error) error {
	for i := sort.Search(len(s)-1, func(i int) bool { return s[i+1] > offset }); len(dst) > 0; i++ {
		n := min(int64(len(dst)), s[i+1]-offset)
		if n == 0 {
			continue
		}
		if err := visit(i, dst[:n], offset-s[i]); err != nil {
			return err
		}
		dst, offset = dst[n:], offset+n
	}
	return nil
}

// Repeat is count parts of one size, each made when it is read.
func Repeat(count, size int64, part func(i int64) Layout) Layout {
	return &repeat{times(count, size), size, part}
}

type repeat struct {
	total, size int64
	part        func(int64) Layout
}

func (r *repeat) Size() int64 { return r.total }

func (r *repeat) Gather(b *zarrcore.Batch, dst []byte, offset int64) error {
	for i, skip := offset/r.size, offset%r.size; len(dst) > 0; i, skip = i+1, 0 {
		n := min(int64(len(dst)), r.size-skip)
		if err := r.part(i).Gather(b, dst[:n], skip); err != nil {
			return err
		}
		dst = dst[n:]
	}
	return nil
}

// Records is count computed records of one size. put is given a record's bytes, zeroed.
func Records(count, size int64, put func(dst []byte, i int64)) Layout {
	return &items{total: times(count, size), size: size, fill: func(_ *zarrcore.Batch, dst []byte, first int64) error {
		clear(dst)
		for i := first; len(dst) > 0; i, dst = i+1, dst[size:] {
			put(dst[:size:size], i)
		}
		return nil
	}}
}

// items is a layout of equal items.
type items struct {
	total, size int64
	fill        func(b *zarrcore.Batch, dst []byte, first int64) error
	// part, if set, gives the bytes of an item from skip on.
	part func(b *zarrcore.Batch, dst []byte, item, skip int64) error
}

func (it *items) Size() int64 { return it.total }

func (it *items) Gather(b *zarrcore.Batch, dst []byte, offset int64) error {
	for len(dst) > 0 {
		first, skip := offset/it.size, offset%it.size
		n := int64(len(dst)) / it.size * it.size
		if skip == 0 && n > 0 {
			if err := it.fill(b, dst[:n], first); err != nil {
				return err
			}
		} else {
			n = min(int64(len(dst)), it.size-skip)
			if err := it.gatherPart(b, dst[:n], first, skip); err != nil {
				return err
			}
		}
		dst, offset = dst[n:], offset+n
	}
	return nil
}

// gatherPart makes a whole item for the sake of a part of it, unless the part can be had alone.
// Only stored elements can be large, and those can.
func (it *items) gatherPart(b *zarrcore.Batch, dst []byte, item, skip int64) error {
	if it.part != nil {
		return it.part(b, dst, item, skip)
	}
	whole := make([]byte, it.size)
	if err := it.fill(b, whole, item); err != nil {
		return err
	}
	b.After(func() { copy(dst, whole[skip:]) })
	return nil
}

// times multiplies sizes, and gives -1 on overflow.
func times(a, b int64) int64 {
	if a < 0 || b < 0 || b > 0 && a > math.MaxInt64/b {
		return -1
	}
	return a * b
}
