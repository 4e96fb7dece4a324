package zip

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sort"
	"sync"

	"github.com/klauspost/compress/flate"
	"golang.org/x/sync/semaphore"

	"github.com/zarrfs/zarrfs/cache"
	"github.com/zarrfs/zarrfs/internal/allowance"
)

const (
	// A checkpoint holds a window of 32 KiB, so these keep a member's index under an eighth of its
	// size, and under 8 MiB.
	leastSpacing    = 256 << 10
	mostCheckpoints = 256
	checkpointCost  = 32 << 10

	pieceBudget = 24 << 20
	// hostBudget is what one host may hold of it, so that its stalls leave some for the others.
	hostBudget = 16 << 20
)

// Inflater reads the deflated members of any number of archives within one memory budget.
type Inflater struct {
	// indexes keep every sub-chunk of a shard from inflating the shard anew.
	indexes  *cache.Memo
	budget   *allowance.Budget
	pieces   *semaphore.Weighted
	hosts    sync.Map // name to its share of pieces
	decoders sync.Pool
}

// index lists where inflating a member can resume, starting with its beginning.
type index []flate.InflateCheckpoint

type decoder interface {
	io.Reader
	ResetCP(io.Reader, flate.InflateCheckpoint) error
}

// NewInflater returns an Inflater that keeps its checkpoints in indexes, and borrows its buffers from budget.
func NewInflater(indexes *cache.Memo, budget *allowance.Budget) *Inflater {
	return &Inflater{
		indexes:  indexes,
		budget:   budget,
		pieces:   semaphore.NewWeighted(pieceBudget),
		decoders: sync.Pool{New: func() any { return flate.NewReader(nil) }},
	}
}

// read fills dst from an offset in a member, whose checksum it has verified.
func (f *Inflater) read(ctx context.Context, d reader, m *member, dst []byte, offset int64) error {
	if int64(len(dst)) == m.size {
		if err := f.inflate(ctx, d, m, dst, 0, flate.InflateCheckpoint{}, m.packed); err != nil {
			return err
		}
		return m.verify(dst)
	}
	if m.size <= leastSpacing {
		whole := make([]byte, m.size)
		err := f.read(ctx, d, m, whole, 0)
		copy(dst, whole[offset:])
		return err
	}
	alwaysFresh := func(*index) bool { return true } // a changed archive has other members
	found, err := cache.Remember(ctx, f.indexes, m, alwaysFresh, func(ctx context.Context, _ *index) (*index, int64, error) {
		scanned, err := f.scan(ctx, d, m)
		return &scanned, int64(len(scanned)) * checkpointCost, err
	})
	if err != nil {
		return err
	}
	from, packedEnd := found.around(offset, offset+int64(len(dst)), m.packed)
	return f.inflate(ctx, d, m, dst, offset, from, packedEnd)
}

// around returns where to start inflating for a range, and where its packed bytes end at the latest.
func (x index) around(start, end, packedSize int64) (from flate.InflateCheckpoint, packedEnd int64) {
	after := func(offset int64) int {
		return sort.Search(len(x), func(i int) bool { return x[i].UncompressedOffset > offset })
	}
	if next := after(end - 1); next < len(x) {
		const lookahead = 16 // the decoder reads a few bytes past a block
		packedSize = min(x[next].CompressedOffset+lookahead, packedSize)
	}
	return x[after(start)-1], packedSize
}

func (f *Inflater) inflate(ctx context.Context, d reader, m *member, dst []byte, offset int64, from flate.InflateCheckpoint, packedEnd int64) error {
	return f.withPacked(ctx, d, m, from.CompressedOffset, packedEnd, func(packed io.Reader) error {
		inflated := f.decoders.Get().(decoder)
		defer f.decoders.Put(inflated)
		if err := inflated.ResetCP(packed, from); err != nil {
			return err
		}
		if _, err := io.CopyN(io.Discard, inflated, offset-from.UncompressedOffset); err != nil {
			return err
		}
		_, err := io.ReadFull(inflated, dst)
		return err
	})
}

// scan inflates a whole member, to verify it and note its checkpoints.
func (f *Inflater) scan(ctx context.Context, d reader, m *member) (index, error) {
	checkpoints := index{{}}
	spacing := max(leastSpacing, m.size/mostCheckpoints)
	note := flate.WithEobCallback(func(at flate.InflateCheckpoint) {
		if !at.Final && at.UncompressedOffset >= checkpoints[len(checkpoints)-1].UncompressedOffset+spacing {
			at.Window = bytes.Clone(at.Window)
			checkpoints = append(checkpoints, at)
		}
	})
	err := f.withPacked(ctx, d, m, 0, m.packed, func(packed io.Reader) error { return m.verifyStream(flate.NewReaderOpts(packed, note)) })
	return checkpoints, err
}

type verdictKey struct {
	*member
	reload bool
}

// verifyStored reads all of a stored member to check it, once for all of its parts.
func (f *Inflater) verifyStored(ctx context.Context, d reader, m *member) error {
	always := func(*bool) bool { return true }
	sound, err := cache.Remember(ctx, f.indexes, verdictKey{m, d.reload}, always, func(ctx context.Context, _ *bool) (*bool, int64, error) {
		err := f.withPacked(ctx, d, m, 0, m.packed, m.verifyStream)
		sound := err == nil
		if errors.Is(err, errChecksum) {
			err = nil
		}
		return &sound, 0, err
	})
	if err == nil && !*sound {
		return errChecksum
	}
	return err
}

// withPacked hands a run of a member's packed bytes to a decoder, and explains the decoder's errors.
func (f *Inflater) withPacked(ctx context.Context, d reader, m *member, start, end int64, decode func(io.Reader) error) error {
	held := min(end-start, pieceSize)
	share, _ := f.hosts.LoadOrStore(d.Host, semaphore.NewWeighted(hostBudget))
	for _, limit := range []*semaphore.Weighted{share.(*semaphore.Weighted), f.pieces} {
		if err := limit.Acquire(ctx, held); err != nil {
			return err
		}
		defer limit.Release(held)
	}
	f.budget.Borrow(held)
	defer f.budget.Borrow(-held)
	err := decode(&section{ctx: ctx, offset: start, end: end, fetch: func(ctx context.Context, offset, length int64, allocate func(int) []byte) ([]byte, error) {
		return d.packedBytes(ctx, m, offset, length, allocate)
	}})
	if _, corrupt := errors.AsType[flate.CorruptInputError](err); corrupt || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("%w: the member cannot be inflated: %s", errDamaged, err.Error())
	}
	return err
}
