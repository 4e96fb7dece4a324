package target

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/zarrfs/zarrfs/store"
)

const (
	// gatherWindow is how long the first read of a remote target waits for its neighbours.
	gatherWindow   = 2 * time.Millisecond
	maxMergedBytes = 8 << 20
	// freeGapBytes is enough to span an HDF5 index node.
	freeGapBytes = 4 << 10
)

type waiter struct {
	store.Range
	ctx  context.Context
	done chan outcome
}

// outcome is a waiter's part of a merged request, or the word that it has no neighbour and reads alone.
type outcome struct {
	alone bool
	data  []byte
	info  store.Info
	err   error
}

// getRange is get, in one request with the neighbouring ranges that others want at the same time.
func (o *object) getRange(ctx context.Context, request store.Request) ([]byte, store.Info, error) {
	if !o.Store.Remote() || request.Length > maxMergedBytes/2 || request.Reload {
		return o.get(ctx, request)
	}
	w := &waiter{store.Range{Offset: request.Offset, Length: request.Length}, ctx, make(chan outcome, 1)}
	o.mu.Lock()
	if o.waiting = append(o.waiting, w); len(o.waiting) == 1 {
		time.AfterFunc(gatherWindow, o.dispatch)
	}
	o.mu.Unlock()
	select {
	case <-ctx.Done():
		return nil, store.Info{}, ctx.Err()
	case part := <-w.done:
		switch {
		case part.alone:
			return o.get(ctx, request)
		case part.err != nil:
			return nil, store.Info{}, part.err
		}
		return reply(request, part.data), part.info, nil
	}
}

func (o *object) dispatch() {
	o.mu.Lock()
	waiting := o.waiting
	o.waiting = nil
	o.mu.Unlock()
	slices.SortFunc(waiting, func(a, b *waiter) int { return cmp.Compare(a.Offset, b.Offset) })
	ranges := make([]store.Range, len(waiting))
	for i, w := range waiting {
		ranges[i] = w.Range
	}
	for merged, count := range store.Merge(ranges, maxMergedBytes, freeGapBytes) {
		if count == 1 {
			waiting[0].done <- outcome{alone: true}
		} else {
			go o.fetchMerged(merged, waiting[:count])
		}
		waiting = waiting[count:]
	}
}

// fetchMerged makes one request for several waiters, and gives it up once all of them have left.
func (o *object) fetchMerged(merged store.Range, waiters []*waiter) {
	ctx, cancel := context.WithCancel(o.alive)
	defer cancel()
	var left atomic.Int64
	for _, w := range waiters {
		defer context.AfterFunc(w.ctx, func() {
			if left.Add(1) == int64(len(waiters)) {
				cancel()
			}
		})()
	}
	data, info, err := o.get(ctx, store.Request{Offset: merged.Offset, Length: merged.Length})
	size := int64(len(data))
	for _, w := range waiters {
		w.done <- outcome{data: data[min(w.Offset-merged.Offset, size):min(w.End()-merged.Offset, size)], info: info, err: err}
	}
}
