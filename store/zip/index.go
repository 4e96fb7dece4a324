package zip

import (
	"bytes"
	"container/list"
	"context"
	"fmt"
	"hash/crc32"
	"io"
	"sort"
	"sync"

	"github.com/klauspost/compress/flate"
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
type index struct {
	member      *member
	checkpoints []flate.InflateCheckpoint
}

// Indexes keeps the indexes of the deflated members last read by range, within one budget for any
// number of archives. Without them every sub-chunk of a shard would inflate the shard anew.
type Indexes struct {
	scans chan struct{}

	mutex    sync.Mutex
	byMember map[*member]*list.Element
	byAge    list.List
	bytes    int
}

// NewIndexes returns an empty set.
func NewIndexes() *Indexes {
	return &Indexes{scans: make(chan struct{}, parallelScans), byMember: map[*member]*list.Element{}}
}

func (x *Indexes) find(m *member) []flate.InflateCheckpoint {
	x.mutex.Lock()
	defer x.mutex.Unlock()
	element := x.byMember[m]
	if element == nil {
		return nil
	}
	x.byAge.MoveToFront(element)
	return element.Value.(index).checkpoints
}

func (x *Indexes) add(added index) {
	x.mutex.Lock()
	defer x.mutex.Unlock()
	x.byMember[added.member] = x.byAge.PushFront(added)
	for x.bytes += len(added.checkpoints) * checkpointCost; x.bytes > indexBudget; {
		oldest := x.byAge.Remove(x.byAge.Back()).(index)
		delete(x.byMember, oldest.member)
		x.bytes -= len(oldest.checkpoints) * checkpointCost
	}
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
	checkpoints, err := a.checkpoints(ctx, d, m)
	if err != nil {
		return err
	}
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

func (a *archive) checkpoints(ctx context.Context, d *directory, m *member) ([]flate.InflateCheckpoint, error) {
	for {
		if checkpoints := a.indexes.find(m); checkpoints != nil {
			return checkpoints, nil
		}
		err := a.share(ctx, fmt.Sprintf("index %p", m), func(ctx context.Context) error {
			a.indexes.scans <- struct{}{}
			defer func() { <-a.indexes.scans }()
			if a.indexes.find(m) != nil {
				return nil
			}
			scanned, err := d.scan(ctx, m)
			if err == nil {
				a.indexes.add(scanned)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
}

// scan inflates a whole member, to verify it and note its checkpoints.
func (d *directory) scan(ctx context.Context, m *member) (index, error) {
	packed, err := d.packedStream(ctx, m, 0, m.packed)
	if err != nil {
		return index{}, err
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
		return index{}, inflateError(err)
	}
	if sum.Sum32() != m.crc {
		return index{}, errChecksum
	}
	return index{m, checkpoints}, nil
}
