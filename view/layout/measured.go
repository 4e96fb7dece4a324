package layout

import (
	"fmt"
	"hash/maphash"
	"runtime"
	"sync/atomic"

	"github.com/dustin/go-humanize"
	"golang.org/x/sync/errgroup"

	"github.com/zarrfs/zarrfs/cache"
	"github.com/zarrfs/zarrfs/zarrcore"
)

// Renderer appends block i to dst. It may be called concurrently.
type Renderer = func(r *zarrcore.Reading, dst []byte, i int64) ([]byte, error)

// Measured is a sequence of blocks whose sizes depend on content. Only their sizes and checksums are held.
type Measured struct {
	starts
	sums   []uint64
	render Renderer
}

var blockSeed = maphash.MakeSeed()

// Measure renders count blocks once, to learn their sizes. It fails as soon as they pass limit bytes.
func Measure(r *zarrcore.Reading, count, limit int64, render Renderer) (*Measured, error) {
	const leastBlockBytes = 1 << 10
	if count > limit/leastBlockBytes+1 {
		return nil, TooLarge(limit)
	}
	m := &Measured{starts: make(starts, count+1), sums: make([]uint64, count), render: render}
	var next, total atomic.Int64
	measure := func() (err error) {
		var block []byte
		for i := next.Add(1) - 1; i < count; i = next.Add(1) - 1 {
			if block, err = render(r, block[:0], i); err != nil {
				return err
			}
			if total.Add(int64(len(block))) > limit {
				return TooLarge(limit)
			}
			m.starts[i+1], m.sums[i] = int64(len(block)), maphash.Bytes(blockSeed, block)
		}
		return nil
	}
	var group errgroup.Group
	for range min(count, int64(runtime.GOMAXPROCS(0))) {
		group.Go(func() error {
			defer next.Store(count) // one failure stops the others
			return cache.Guard(measure)
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for i := range count {
		m.starts[i+1] += m.starts[i]
	}
	return m, nil
}

// TooLarge is the refusal of a file whose size depends on content, and passes the limit.
func TooLarge(limit int64) error {
	return fmt.Errorf("a file whose size depends on its content is limited to the memory budget of %s; select less, or raise --memory",
		humanize.IBytes(uint64(limit)))
}

// Offset is where block i starts.
func (m *Measured) Offset(i int64) int64 { return m.starts[i] }

// Gather renders the blocks again. One that has changed since it was measured no longer fits the
// file around it, and gives zarrcore.ErrStale.
func (m *Measured) Gather(b *zarrcore.Batch, dst []byte, offset int64) error {
	scratch, _ := scratchBuffers.Get().(*[]byte)
	defer scratchBuffers.Put(scratch)
	return m.split(dst, offset, func(i int, dst []byte, offset int64) error {
		block, err := m.render(b.Reading(), (*scratch)[:0], int64(i))
		if err != nil {
			return err
		}
		if *scratch = block; maphash.Bytes(blockSeed, block) != m.sums[i] {
			return fmt.Errorf("values that the file's size depends on have changed: %w", zarrcore.ErrStale)
		}
		copy(dst, block[offset:])
		return nil
	})
}
