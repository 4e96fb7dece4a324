package zip

import (
	"bytes"
	"context"
	"hash/crc32"
	"io"
	"sort"

	"github.com/klauspost/compress/flate"

	"github.com/zarrfs/zarrfs/cache"
)

const (
	// A checkpoint holds a window of 32 KiB, so these keep a member's index under an eighth of its
	// size, and under 8 MiB.
	leastSpacing    = 256 << 10
	mostCheckpoints = 256
	checkpointCost  = 32 << 10
	indexBudget     = 32 << 20
	// parallelScans bounds the buffers of the members that are being indexed.
	parallelScans = 4
)

// index lists where inflating a member can resume, starting with its beginning.
type index struct{ checkpoints []flate.InflateCheckpoint }

// Indexes keeps the indexes of the deflated members last read by range, within one budget for any
// number of archives. Without them every sub-chunk of a shard would inflate the shard anew.
type Indexes struct {
	memo  *cache.Memo
	scans chan struct{}
}

// NewIndexes returns an empty set.
func NewIndexes() *Indexes {
	return &Indexes{memo: cache.NewMemo(indexBudget), scans: make(chan struct{}, parallelScans)}
}

func (x *Indexes) of(ctx context.Context, d *directory, m *member) (*index, error) {
	alwaysFresh := func(*index) bool { return true } // a changed archive has other members
	return cache.Remember(ctx, x.memo, m, alwaysFresh, func(ctx context.Context, _ *index) (*index, int64, error) {
		x.scans <- struct{}{}
		defer func() { <-x.scans }()
		checkpoints, err := d.scan(ctx, m)
		return &index{checkpoints}, int64(len(checkpoints)) * checkpointCost, err
	})
}

func (a *archive) inflateRange(ctx context.Context, d *directory, m *member, dst []byte, offset int64) error {
	if m.size <= leastSpacing {
		whole := make([]byte, m.size)
		if err := d.inflate(ctx, m, whole, 0, flate.InflateCheckpoint{}, m.packed); err != nil {
			return err
		} else if crc32.ChecksumIEEE(whole) != m.crc {
			return errChecksum
		}
		copy(dst, whole[offset:])
		return nil
	}
	found, err := a.indexes.of(ctx, d, m)
	if err != nil {
		return err
	}
	checkpoints := found.checkpoints
	after := func(offset int64) int {
		return sort.Search(len(checkpoints), func(i int) bool { return checkpoints[i].UncompressedOffset > offset })
	}
	packedEnd := m.packed
	if next := after(offset + int64(len(dst)) - 1); next < len(checkpoints) {
		const lookahead = 16 // the decoder reads a few bytes past a block
		packedEnd = min(checkpoints[next].CompressedOffset+lookahead, m.packed)
	}
	return d.inflate(ctx, m, dst, offset, checkpoints[after(offset)-1], packedEnd)
}

// scan inflates a whole member, to verify it and note its checkpoints.
func (d *directory) scan(ctx context.Context, m *member) ([]flate.InflateCheckpoint, error) {
	packed, err := d.packedStream(ctx, m, 0, m.packed)
	if err != nil {
		return nil, err
	}
	checkpoints := []flate.InflateCheckpoint{{}}
	spacing := max(leastSpacing, m.size/mostCheckpoints)
	inflater := flate.NewReaderOpts(packed, flate.WithEobCallback(func(at flate.InflateCheckpoint) {
		if !at.Final && at.UncompressedOffset >= checkpoints[len(checkpoints)-1].UncompressedOffset+spacing {
			at.Window = bytes.Clone(at.Window)
			checkpoints = append(checkpoints, at)
		}
	}))
	sum := crc32.NewIEEE()
	if _, err := io.CopyN(sum, inflater, m.size); err != nil {
		return nil, inflateError(err)
	}
	if sum.Sum32() != m.crc {
		return nil, errChecksum
	}
	return checkpoints, nil
}
