package zarrcore

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/zarrfs/zarrfs/zarrcore/internal/fresh"
)

// ReadSet records which versions of stored objects some output was made from, and revalidates them.
type ReadSet = fresh.ReadSet

// NewReadSet starts an empty set, for reads that count as opened now.
func NewReadSet() *ReadSet { return fresh.NewReadSet() }

// handover is how long the streams of a closed reader wait to be taken over, as by the reader of the next chunk file.
const handover = 200 * time.Millisecond

// Reader is one open file. It has a place of its own in the engine's queues, and what is prefetched for it is cancelled
// when it is closed. It is safe for concurrent use.
type Reader struct {
	// Whole, if set before the first read, says that all of each array will be read in order.
	Whole bool

	id  uint64
	set *ReadSet

	mu      sync.Mutex
	engines []*Engine // in which it has streams
}

// NewReader starts a reader whose reads are recorded in a set.
func NewReader(set *ReadSet) *Reader { return &Reader{id: lastID.Add(1), set: set} }

// Reading gives access to arrays for one request.
func (r *Reader) Reading(ctx context.Context) *Reading { return &Reading{ctx: ctx, reader: r} }

// Close says that the reader has left.
func (r *Reader) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, e := range r.engines {
		time.AfterFunc(handover, func() { e.abandon(r.id) })
	}
	r.engines = nil
}

func (r *Reader) leavesStreamsIn(e *Engine) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Contains(r.engines, e) {
		r.engines = append(r.engines, e)
	}
}
