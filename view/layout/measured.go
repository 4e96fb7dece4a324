package layout

import (
	"cmp"
	"errors"
	"fmt"
	"hash/maphash"
	"slices"
	"sync/atomic"
	"unsafe"
	"weak"

	"github.com/dustin/go-humanize"
	"golang.org/x/sync/errgroup"

	"github.com/zarrfs/zarrfs/cache"
	"github.com/zarrfs/zarrfs/internal/allowance"
	"github.com/zarrfs/zarrfs/internal/intmath"
	"github.com/zarrfs/zarrfs/zarrcore"
)

// Renderer appends block i to dst. It may be called concurrently, and takes at most about a MiB.
type Renderer = func(r *zarrcore.Reading, dst []byte, i int64) ([]byte, error)

// RunRenderer appends the block of a run to dst. It may be called concurrently.
type RunRenderer = func(run *Run, dst []byte) ([]byte, error)

// Measured is a sequence of blocks whose sizes depend on content. Only their sizes and checksums are held.
type Measured struct {
	starts
	blocks []block
	render RunRenderer
	// unfinished holds the blocks in which reads have ended, by their numbers, until the next collection.
	// A reader that goes on in small steps would otherwise have a block rendered for each.
	unfinished [8]atomic.Pointer[weak.Pointer[rendered]]
}

type rendered struct {
	block int
	text  []byte
}

// block is what is known of a run's text.
type block struct {
	from, to, room, size int64
	sum                  uint64
}

var blockSeed = maphash.MakeSeed()

// Measure renders count blocks once, to learn their sizes. It fails as soon as they pass limit bytes.
func Measure(r *zarrcore.Reading, count, limit int64, render Renderer) (*Measured, error) {
	return measure(Run{Reading: r, To: count, room: usualRoom / memoryPerByte}, 1, limit, func(run *Run, dst []byte) ([]byte, error) {
		return render(run.Reading, dst, run.From)
	})
}

// MeasureRuns is Measure for items of any length. Each block is a run of at most perRun of them.
func MeasureRuns(r *zarrcore.Reading, items, perRun, limit int64, render RunRenderer) (*Measured, error) {
	return measure(Run{Reading: r, To: items, room: usualRoom}, perRun, limit, render)
}

func measure(all Run, perRun, limit int64, render RunRenderer) (*Measured, error) {
	const leastBlockBytes = 1 << 10
	runs := intmath.CeilDiv(all.To, perRun)
	if runs > limit/leastBlockBytes+1 {
		return nil, TooLarge(limit)
	}
	// One file leaves half of the gate to the others, since its chunks may be slow to come.
	budget := allowance.FromContext(all.Context())
	found := make([][]block, min(runs, int64(budget.Processors), max(1, budget.Rendering.Size()/2/(memoryPerByte*all.room))))
	var next, total atomic.Int64
	var workers errgroup.Group
	for worker := range found {
		note := func(run *Run) error {
			return withText(run, render, func(text []byte) error {
				if total.Add(int64(len(text))) > limit {
					return TooLarge(limit)
				}
				found[worker] = append(found[worker], block{run.From, run.To, run.room, int64(len(text)), maphash.Bytes(blockSeed, text)})
				return nil
			})
		}
		workers.Go(cache.Guarded(func() (err error) {
			defer next.Store(runs) // One failure stops the others.
			for i := next.Add(1) - 1; i < runs && err == nil; i = next.Add(1) - 1 {
				run := all
				run.From, run.To = i*perRun, min((i+1)*perRun, all.To)
				err = run.cover(note)
			}
			return err
		}))
	}
	if err := workers.Wait(); err != nil {
		return nil, err
	}
	m := &Measured{blocks: slices.Concat(found...), render: render}
	slices.SortFunc(m.blocks, func(a, b block) int { return cmp.Compare(a.from, b.from) })
	m.starts = make(starts, len(m.blocks)+1)
	for i, b := range m.blocks {
		m.starts[i+1] = m.starts[i] + b.size
	}
	allowance.BorrowFor(budget, m, int64(len(m.blocks))*int64(unsafe.Sizeof(block{})+unsafe.Sizeof(m.starts[0])))
	return m, nil
}

// withText lends a run's text to use.
func withText(run *Run, render RunRenderer, use func(text []byte) error) error {
	scratch := borrowScratch(0)
	defer scratchBuffers.Put(scratch)
	text, err := render(run, *scratch)
	if err != nil {
		return err
	}
	*scratch = text
	return use(text)
}

// ErrTooLarge is what TooLarge wraps.
var ErrTooLarge = errors.New("a file whose size depends on its content is limited to the memory budget")

// TooLarge is the refusal of a file whose size depends on content, and passes the limit.
func TooLarge(limit int64) error {
	return fmt.Errorf("%w of %s; select less, or raise --memory", ErrTooLarge, humanize.IBytes(uint64(limit)))
}

var errChanged = fmt.Errorf("values that the file's size depends on have changed: %w", zarrcore.ErrStale)

// Offset is where the block of a run starts. The same values always give the same runs, so a run that has no block
// gives zarrcore.ErrStale.
func (m *Measured) Offset(run *Run) (int64, error) {
	i, found := slices.BinarySearchFunc(m.blocks, run.From, func(b block, from int64) int { return cmp.Compare(b.from, from) })
	if !found || m.blocks[i].to != run.To {
		return 0, errChanged
	}
	return m.starts[i], nil
}

// Gather renders the blocks again. One that has changed since it was measured no longer fits the
// file around it, and gives zarrcore.ErrStale.
func (m *Measured) Gather(b *zarrcore.Batch, dst []byte, offset int64) error {
	err := m.split(dst, offset, func(i int, dst []byte, offset int64) error {
		known, unfinished := m.blocks[i], &m.unfinished[i%len(m.unfinished)]
		if last := unfinished.Load(); last != nil && offset > 0 {
			if kept := last.Value(); kept != nil && kept.block == i {
				copy(dst, kept.text[offset:])
				return nil
			}
		}
		return Run{Reading: b.Reading(), From: known.from, To: known.to, room: known.room}.admit(func(run *Run) error {
			return withText(run, m.render, func(text []byte) error {
				if maphash.Bytes(blockSeed, text) != known.sum {
					return errChanged
				}
				if copy(dst, text[offset:]) < len(text[offset:]) {
					unfinished.Store(new(weak.Make(&rendered{i, slices.Clone(text)})))
				}
				return nil
			})
		})
	})
	if _, grown := errors.AsType[noRoomError](err); grown {
		return errChanged
	}
	return err
}
