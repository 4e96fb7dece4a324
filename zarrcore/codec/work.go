package codec

import (
	"sync"

	"github.com/zarrfs/zarrfs/zarrcore/codec/internal/scratch"
)

// work is the temporary memory of one decoding, kept as a stack so that nested decodings reuse it.
type work struct {
	numbers  []int64
	buffers  []*scratch.Buffer
	contents contents
	// processors is how many a stage may use at once. Zero counts as one.
	processors int
}

// height is a position in a work's stacks.
type height struct{ numbers, buffers int }

var works = sync.Pool{New: func() any { return new(work) }}

func newWork() *work {
	w, _ := works.Get().(*work)
	return w
}

func (w *work) release() {
	w.rewind(height{})
	w.contents, w.processors = contents{}, 0
	works.Put(w)
}

func (w *work) mark() height { return height{len(w.numbers), len(w.buffers)} }

// rewind gives back all that was taken since a mark.
func (w *work) rewind(to height) {
	for _, b := range w.buffers[to.buffers:] {
		b.Release()
	}
	clear(w.buffers[to.buffers:])
	w.numbers, w.buffers = w.numbers[:to.numbers], w.buffers[:to.buffers]
}

// ints takes n zeros.
func (w *work) ints(n int) []int64 {
	for range n {
		w.numbers = append(w.numbers, 0)
	}
	return w.numbers[len(w.numbers)-n:]
}

// clone copies a caller's shape, which can then stay on the caller's stack.
func (w *work) clone(shape []int64) []int64 {
	w.numbers = append(w.numbers, shape...)
	return w.numbers[len(w.numbers)-len(shape):]
}

// borrow takes n bytes of arbitrary content.
func (w *work) borrow(n int64) []byte {
	b := scratch.Get(int(n))
	w.buffers = append(w.buffers, b)
	return b.Bytes
}
