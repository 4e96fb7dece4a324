package layout

import (
	"iter"
	"sync"

	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/dtype"
	"github.com/zarrfs/zarrfs/zarrcore/strided"
)

// Whole is all elements of an array of a fixed-size type: row-major and little-endian.
func Whole(a *zarrcore.Array) Layout { return Box(a, zarrcore.Whole(a.Shape)) }

// Box is a box of an array of a fixed-size type, padded with the fill value where it passes the array's end.
func Box(a *zarrcore.Array, box zarrcore.Box) Layout {
	elements, ok := strided.Elements(box.Count)
	if !ok {
		return zeros(-1)
	}
	size := int64(a.Type.Size)
	return &items{total: times(elements, size), size: size, fill: func(b *zarrcore.Batch, dst []byte, first int64) error {
		for part := range boxRun(box, first, first+int64(len(dst))/size) {
			n := part.Elements() * size
			if err := b.Read(a, part, dst[:n]); err != nil {
				return err
			}
			dst = dst[n:]
		}
		return nil
	}, part: func(b *zarrcore.Batch, dst []byte, item, skip int64) (err error) {
		for element := range boxRun(box, item, item+1) {
			err = b.ReadPart(a, element, int(skip), dst)
		}
		return err
	}}
}

// boxRun splits the row-major run of elements [from, to) of a box into boxes.
func boxRun(box zarrcore.Box, from, to int64) iter.Seq[zarrcore.Box] {
	return func(yield func(zarrcore.Box) bool) {
		for part := range zarrcore.Boxes(box.Count, from, to) {
			for axis, start := range box.Start {
				part.Start[axis] += start
			}
			if !yield(part) {
				return
			}
		}
	}
}

var scratchBuffers = sync.Pool{New: func() any { return new([]byte) }}

// borrowScratch gives n bytes of any content, which go back to scratchBuffers.
func borrowScratch(n int) *[]byte {
	scratch, _ := scratchBuffers.Get().(*[]byte)
	if cap(*scratch) < n {
		*scratch = make([]byte, n)
	}
	*scratch = (*scratch)[:n]
	return scratch
}

// Convert turns each item of a layout into one of another size. A nil converter changes nothing.
func Convert(l Layout, fromSize, toSize int, convert dtype.Converter) Layout {
	if convert == nil || l.Size() < 0 {
		return l
	}
	from, to := int64(fromSize), int64(toSize)
	return &items{total: times(l.Size()/from, to), size: to, fill: func(b *zarrcore.Batch, dst []byte, first int64) error {
		scratch := borrowScratch(len(dst) / toSize * fromSize)
		src := *scratch
		if err := l.Gather(b, src, first*from); err != nil {
			return err
		}
		b.After(func() {
			convert(dst, src)
			scratchBuffers.Put(scratch)
		})
		return nil
	}}
}
