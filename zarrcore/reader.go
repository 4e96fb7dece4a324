package zarrcore

import (
	"context"
	"sync/atomic"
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
// when it is closed. It reads arrays of one engine, and is safe for concurrent use.
type Reader struct {
	// Whole, if set before the first read, says that all of each array will be read in order.
	Whole bool
	// InSeries, if set before the first read, says that the reader goes on from those of other parts of a Shared array.
	InSeries bool

	id     uint64
	set    *ReadSet
	engine atomic.Pointer[Engine] // set once it has a stream that may need cancelling
}

// NewReader starts a reader whose reads are recorded in a set.
func NewReader(set *ReadSet) *Reader { return &Reader{id: lastID.Add(1), set: set} }

// Reading gives access to arrays for one request.
func (r *Reader) Reading(ctx context.Context) *Reading { return &Reading{ctx: ctx, reader: r} }

// Close says that the reader has left.
func (r *Reader) Close() {
	if e := r.engine.Swap(nil); e != nil {
		time.AfterFunc(handover, func() { e.abandon(r.id) })
	}
}
