package sample

import (
	"sync"

	"github.com/zarrfs/zarrfs/internal/intmath"
	"github.com/zarrfs/zarrfs/view/layout"
	"github.com/zarrfs/zarrfs/zarrcore"
)

// RunLength is the number of elements in every run but the last.
const RunLength = 16 << 10

const largestItem = 16 // complex128

var runBuffers = sync.Pool{New: func() any { return new([RunLength * largestItem]byte) }}

// Runs cuts the elements of a numeric array, in row-major order, into runs of a fixed length, so that
// the memory to render one does not depend on the width of a row.
type Runs struct {
	Encoding
	Elements int64
	// Length is RunLength, unless it is lowered before the first read.
	Length int64
	data   layout.Layout
}

// NewRuns prepares to render a file that takes at least leastBytes for each element. It refuses an array
// whose file cannot stay within limit, before anything is read.
func NewRuns(a *zarrcore.Array, e Encoding, leastBytes, limit int64) (*Runs, error) {
	data := e.Layout(layout.Whole(a))
	elements := data.Size() / int64(e.Type.Size)
	if data.Size() < 0 || elements > limit/leastBytes {
		return nil, layout.TooLarge(limit)
	}
	return &Runs{Encoding: e, Elements: elements, Length: RunLength, data: data}, nil
}

// Count is the number of runs.
func (r *Runs) Count() int64 { return intmath.CeilDiv(r.Elements, r.Length) }

// Read lends the items of run i to use.
func (r *Runs) Read(reading *zarrcore.Reading, i int64, use func(items []byte)) error {
	buffer := runBuffers.Get().(*[RunLength * largestItem]byte)
	defer runBuffers.Put(buffer)
	first, size := i*r.Length, int64(r.Type.Size)
	items := buffer[:min(r.Length, r.Elements-first)*size]
	if err := layout.ReadAt(reading, r.data, items, first*size); err != nil {
		return err
	}
	use(items)
	return nil
}
