package load

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/store/watchdog"
	"github.com/zarrfs/zarrfs/zarrcore/grid"
	"github.com/zarrfs/zarrfs/zarrcore/internal/fresh"
	"github.com/zarrfs/zarrfs/zarrcore/internal/sched"
)

// loadKey keeps apart the loads of arrays that share cached units: a failure under one's metadata says nothing of the other.
type loadKey struct {
	Key
	reader any
}

// load is the duty to bring one key into the cache, however many want it. It passes from job to job, and ends exactly once:
// by finish, by fail, or because nobody wants it any more.
type load struct {
	array  *Array
	key    Key
	box    grid.Box      // clipped to the array
	order  []int         // as in Wanted
	object *fresh.Object // to revalidate
	opened time.Time     // when its first reader opened its file
	// prefetch says that it began before anybody waited for it.
	prefetch bool

	// Guarded by the loader's mutex.
	interests  int
	waiters    []Waiter
	demand     bool
	flow       sched.Flow
	job        *job
	source     *load   // the compressed form that it waits for
	dependents []*load // the reverse
	ended      bool

	// Used only by the job that has it.
	reload bool        // its first reply was damaged
	where  store.Range // of a sub-chunk or its block, in the shard
	part   grid.Box    // that block
}

// loadOf adds an interest to a key's load, and makes the load if there is none. It returns nil if the key is cached.
// The loader's mutex is held.
func loadOf(unit Wanted, flow sched.Flow, demand bool, opened time.Time) (l *load, made bool) {
	a, key := unit.Array, unit.Key
	name := loadKey{key, a.Source.Reader}
	if l = a.loader.loads[name]; l == nil {
		// A load caches its result before it ends, so one that has ended since the caller looked is found here.
		if key.form != formCheck && a.loader.Cache.Has(key) {
			return nil, false
		}
		l, made = &load{array: a, key: key, box: unit.Box, order: unit.Order, opened: opened, prefetch: !demand, flow: flow}, true
		a.loader.loads[name] = l
		a.loader.loadCount.Add(1)
	}
	if l.interests++; demand {
		l.promote(flow)
	}
	return l, made
}

// promote says that a reader waits for the load. The loader's mutex is held.
func (l *load) promote(flow sched.Flow) {
	if l.demand && l.flow == flow {
		return
	}
	l.demand, l.flow = true, flow
	if l.job != nil {
		l.job.Promote(flow)
	}
	if l.source != nil {
		l.source.promote(flow)
	}
}

// loseInterest cancels the load if that was the last interest in it. The loader's mutex is held.
//
// A request that a reader has waited for runs to its end. After a failure the kernel asks again at once, and should join
// that request, not wait out a new one.
func (l *load) loseInterest() {
	awaitedRequest := l.demand && l.job != nil && l.job.Started()
	if l.interests--; l.interests == 0 && !l.ended && !awaitedRequest {
		l.cancel()
	}
}

// cancel ends a load that nobody wants. The loader's mutex is held.
func (l *load) cancel() {
	j := l.job
	if l.retire(); j != nil && j.live == 0 && !j.Withdraw() {
		j.Abort()
	}
	if l.source != nil {
		l.source.loseInterest()
	}
}

// retire marks the load as ended. The loader's mutex is held.
func (l *load) retire() {
	l.ended = true
	delete(l.array.loader.loads, loadKey{l.key, l.array.Source.Reader})
	l.array.loader.loadCount.Add(-1)
	l.leaveJob()
}

// end returns those who wait for the load, unless it has ended before.
func (l *load) end() (waiters []Waiter, dependents []*load) {
	l.array.loader.mu.Lock()
	defer l.array.loader.mu.Unlock()
	if l.ended {
		return nil, nil
	}
	l.retire()
	for _, d := range l.dependents {
		if d.source = nil; !d.ended {
			dependents = append(dependents, d)
		}
	}
	waiters = l.waiters
	l.waiters, l.dependents = nil, nil
	return waiters, dependents
}

// finish caches a decoded unit, and serves those who wait.
func (l *load) finish(result item) {
	loader := l.array.loader
	if result.Value.Use = new(Use); result.Data == nil {
		loader.Counters.ChunksAbsent.Add(1)
	}
	e, consumed := loader.Cache.Insert(l.key, result), false
	waiters, _ := l.end()
	for _, w := range waiters {
		consumed = w(e, nil) || consumed
	}
	loader.Cache.Unpin(e, consumed)
}

// fail ends the load with an error that a job with the given context has met.
//
// A failed prefetch fails no read: those who have come to wait for it ask again, unless that would only wait out a second
// timeout. The same goes for those who have come just as the job was aborted.
func (l *load) fail(ctx context.Context, err error) {
	a := l.array
	a.loader.logPanic(err)
	if ctx.Err() != nil || l.prefetch && !errors.Is(err, watchdog.ErrNoProgress) {
		l.release(nil)
		return
	}
	a.loader.Counters.ChunksFailed.Add(1)
	if err = l.explain(err); l.key.form != formCheck {
		entries := a.loader.Cache
		entries.Unpin(entries.Insert(l.key, item{Value: Unit{failure: &failure{err, time.Now(), a.Source.Reader}}}), false)
	}
	l.release(err)
}

// release ends the load without an entry. Its waiters get the error, or ask again if there is none.
func (l *load) release(err error) {
	waiters, dependents := l.end()
	for _, w := range waiters {
		w(nil, err)
	}
	for _, d := range dependents {
		d.release(err)
	}
}

func (l *load) explain(err error) error {
	a := l.array
	if errors.Is(err, ErrStale) {
		return err
	}
	if len(a.levels) > 0 && l.key.form != formCheck {
		err = fmt.Errorf("the sub-chunk that starts at %v: %w", l.chunk().Start, err)
	}
	return &ChunkError{Key: a.ObjectKey(a.positionOf(l.box.Start)), Err: err}
}
