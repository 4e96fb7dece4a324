package fresh

import (
	"context"
	"sync"
	"time"

	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/zarrcore/internal/sched"
)

// Look asks the store for an array's metadata. It fails unless the chunks still mean what they did when the array was
// opened, and reports whether the metadata has been written again since the last call. Calls do not overlap.
type Look func(context.Context) (rewritten bool, err error)

// Watch tells whether an array's metadata still explains the replies for its chunks.
type Watch struct {
	source  *Source
	remote  bool
	look    Look
	looking sched.Shared[struct{}]

	mu sync.Mutex
	// Looks are numbered as they begin. The clock alone cannot tell whether one began after a reply.
	begun, succeeded uint64
	lookedAt         time.Time // when the latest successful look began
	changes          Mark
}

// Mark counts the looks that did not find the metadata as it was before.
type Mark uint64

// NewWatch watches metadata that was read at the given time. Without a Look, all replies are trusted.
func NewWatch(s *Source, look Look, read time.Time) *Watch {
	if s.Immutable {
		look = nil
	}
	return &Watch{source: s, remote: s.Store.Remote(), look: look, lookedAt: read}
}

// Looked records that the metadata was found unchanged by other means, in a request that began at the given time.
func (w *Watch) Looked(asked time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.lookedAt = latest(w.lookedAt, asked)
}

// Mark is taken before a request, for Explains.
func (w *Watch) Mark() Mark {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.changes
}

// Explains is called with the reply for a chunk, whose Info is zero for a miss. It fails if the array is gone or has been
// redefined, and reports false if the request has to be made again.
//
// A chunk counts as absent only if its array's metadata is unchanged after the miss. Otherwise a store that is being
// replaced would read as fill values.
func (w *Watch) Explains(ctx context.Context, before Mark, reply store.Info) (bool, error) {
	if w.look == nil {
		return true, nil
	}
	absent := reply.Version == ""
	w.mu.Lock()
	defer w.mu.Unlock()
	if !absent && w.predates(reply) {
		return true, nil
	}
	for earlier := w.begun; w.succeeded <= earlier; {
		w.mu.Unlock()
		err := w.looking.Do(ctx, struct{}{}, func() error { return w.lookNow(ctx) })
		w.mu.Lock()
		if err != nil {
			return false, err
		}
	}
	return !absent || w.changes == before, nil
}

// predates reports whether a remote chunk was there already at the last look, which is recent. That spares most reads a
// request. A local look is cheap, and a renamed directory brings other chunks with old times.
func (w *Watch) predates(reply store.Info) bool {
	return w.remote && !reply.Written.IsZero() && reply.Written.Before(w.lookedAt) && time.Since(w.lookedAt) <= w.source.TTL
}

func (w *Watch) lookNow(ctx context.Context) error {
	w.mu.Lock()
	w.begun++
	number, asked := w.begun, time.Now()
	w.mu.Unlock()
	rewritten, err := w.look(ctx)
	w.mu.Lock()
	defer w.mu.Unlock()
	if rewritten || err != nil {
		w.changes++
	}
	if err == nil {
		w.succeeded, w.lookedAt = number, latest(w.lookedAt, asked)
	}
	return err
}
