package reference

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/zarrfs/zarrfs/store"
)

const (
	// gatherWindow is how long the first read of a remote target waits for its neighbours.
	gatherWindow = 2 * time.Millisecond
	maxRunBytes  = 8 << 20
	// A run may span gaps of freeGapBytes, enough for an HDF5 index node, and a 32nd of what it wants.
	freeGapBytes = 4 << 10
	gapShare     = 32
)

type waiter struct {
	start, end int64
	done       chan outcome
}

// outcome is a waiter's part of a run, or the word that it has no neighbour and reads alone.
type outcome struct {
	alone bool
	data  []byte
	info  store.Info
	err   error
}

// getRange is get, in one request with the neighbouring ranges that others want at the same time.
func (t *target) getRange(ctx context.Context, request store.Request) ([]byte, store.Info, error) {
	if !t.holder.Remote() || request.Length > maxRunBytes/2 {
		return t.get(ctx, request)
	}
	w := &waiter{request.Offset, request.Offset + request.Length, make(chan outcome, 1)}
	t.mu.Lock()
	if t.waiting = append(t.waiting, w); len(t.waiting) == 1 {
		time.AfterFunc(gatherWindow, t.dispatch)
	}
	t.mu.Unlock()
	select {
	case <-ctx.Done():
		return nil, store.Info{}, ctx.Err()
	case o := <-w.done:
		switch {
		case o.alone:
			return t.get(ctx, request)
		case o.err != nil:
			return nil, store.Info{}, o.err
		}
		return reply(request, o.data), o.info, nil
	}
}

func (t *target) dispatch() {
	t.mu.Lock()
	waiting := t.waiting
	t.waiting = nil
	t.mu.Unlock()
	slices.SortFunc(waiting, func(a, b *waiter) int { return cmp.Compare(a.start, b.start) })
	for len(waiting) > 0 {
		count, end := firstRun(waiting)
		if count == 1 {
			waiting[0].done <- outcome{alone: true}
		} else {
			go t.fetchRun(waiting[:count], end)
		}
		waiting = waiting[count:]
	}
}

// firstRun says how many of the sorted waiters are worth one request, and where that ends.
func firstRun(sorted []*waiter) (count int, end int64) {
	start, end, gaps := sorted[0].start, sorted[0].end, int64(0)
	for count = 1; count < len(sorted); count++ {
		next := sorted[count]
		gaps += max(next.start-end, 0)
		length := max(end, next.end) - start
		if length > maxRunBytes || gaps > freeGapBytes+(length-gaps)/gapShare {
			break
		}
		end = start + length
	}
	return count, end
}

func (t *target) fetchRun(run []*waiter, end int64) {
	start := run[0].start
	data, info, err := t.get(t.alive, store.Request{Offset: start, Length: end - start})
	size := int64(len(data))
	for _, w := range run {
		w.done <- outcome{data: data[min(w.start-start, size):min(w.end-start, size)], info: info, err: err}
	}
}
