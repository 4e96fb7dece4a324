package fresh

import (
	"container/list"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/zarrfs/zarrfs/zarrcore/internal/sched"
)

// ObjectBytes is about what one object costs a read set: the record, its key and version, and a map slot.
const ObjectBytes = 320

const (
	// maxRemoteChecks is the number of requests from which reading again is likely to be cheaper than revalidating.
	maxRemoteChecks = 4096
	checksInFlight  = 64
)

// ReadSet records which objects some output was made from, so that whoever keeps that output (the kernel, mostly) can
// learn whether it still holds.
type ReadSet struct {
	terms    atomic.Pointer[terms]
	contents atomic.Pointer[record]
	checking sched.Shared[struct{}]

	mu sync.Mutex // guards the contents' fields
}

// terms are what the latest Revalidate asked for. They hold for all further reads.
type terms struct {
	opened, until time.Time
}

// record is the contents of a read set between two resets.
type record struct {
	set        *ReadSet
	objects    map[*Object]*Source
	remote     int
	expires    time.Time // the earliest among all that were recorded; zero if there are none
	incomplete bool      // objects were forgotten to save memory

	// Guarded by the mutex of Limit.
	place   *list.Element
	charged int
}

// NewReadSet starts an empty set, for reads that count as opened now.
func NewReadSet() *ReadSet {
	r, now := &ReadSet{}, time.Now()
	r.terms.Store(&terms{now, now})
	r.Reset()
	return r
}

// Reset empties the set, once the output has been thrown away.
func (r *ReadSet) Reset() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.contents.Store(&record{set: r})
}

// Opened is when the set was last revalidated, or made.
func (r *ReadSet) Opened() time.Time { return r.terms.Load().opened }

// Until is the time up to which the objects of further reads must count as current.
func (r *ReadSet) Until() time.Time { return r.terms.Load().until }

// Expires is the time until which the output holds without a check. It is zero if the output depends on nothing that
// can change.
func (r *ReadSet) Expires() time.Time {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.contents.Load().expires
}

// Add records an object that is about to be used, unless its last check is too old. since is as in Need.
func (r *ReadSet) Add(o *Object, s *Source, since time.Time, limit *Limit) bool {
	if s.Immutable || o.recordedIn.Load() == r.contents.Load() {
		return o.Meets(s, Need{r.Until(), since})
	}
	// Under the lock, a concurrent Revalidate either sees the object or has already set its terms.
	r.mu.Lock()
	if !o.Meets(s, Need{r.Until(), since}) {
		r.mu.Unlock()
		return false
	}
	contents := r.contents.Load()
	added := contents.add(o, s)
	r.mu.Unlock()
	if added {
		limit.charge(contents)
	}
	return true
}

func (c *record) add(o *Object, s *Source) (added bool) {
	o.recordedIn.Store(c)
	c.include(o, s)
	if c.incomplete || c.objects[o] != nil || s.TTL >= Forever {
		return false
	}
	if c.objects == nil {
		c.objects = map[*Object]*Source{}
	}
	if c.objects[o] = s; s.Store.Remote() {
		c.remote++
	}
	return true
}

func (c *record) include(o *Object, s *Source) {
	if expires := o.latest.Load().asked.Add(s.TTL); c.expires.IsZero() || expires.Before(c.expires) {
		c.expires = expires
	}
}

var errChanged = errors.New("an object has changed, or cannot be checked")

// Revalidate reports whether all that was recorded counts as current until a time, which is now at the earliest.
// It asks the store once for each object whose last check does not reach so far. Further reads are held to that time too.
func (r *ReadSet) Revalidate(ctx context.Context, until time.Time) bool {
	now := time.Now()
	need := Need{Until: latest(until, now), Since: now}
	r.mu.Lock()
	r.terms.Store(&terms{now, latest(need.Until, r.Until())})
	r.mu.Unlock()
	// Callers take turns, so that each finds the checks of the one before.
	for checked := false; !checked; {
		err := r.checking.Do(ctx, struct{}{}, func() error {
			checked = true
			return r.check(ctx, need)
		})
		if err != nil {
			return false
		}
	}
	return true
}

func (r *ReadSet) check(ctx context.Context, need Need) error {
	r.mu.Lock()
	c := r.contents.Load()
	current, checkable := c.expires.IsZero() || !c.expires.Before(need.Until), !c.incomplete && c.remote <= maxRemoteChecks
	var sources map[*Object]*Source
	if !current && checkable {
		sources = maps.Clone(c.objects)
	}
	r.mu.Unlock()
	if current {
		return nil
	} else if !checkable {
		return errChanged
	}

	err := sched.Each(slices.Collect(maps.Keys(sources)), checksInFlight, func(o *Object) error {
		if o.Meets(sources[o], need) {
			return nil
		}
		if o.Revalidate(ctx, sources[o]) != nil || o.Replaced() {
			return errChanged
		}
		return nil
	})
	r.mu.Lock()
	defer r.mu.Unlock()
	if err == nil && !c.incomplete && len(c.objects) > 0 {
		c.expires = time.Time{}
		for o, s := range c.objects {
			c.include(o, s)
		}
	}
	return err
}

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// Limit bounds the objects in all read sets together. Past it, the set that has not grown for longest forgets its
// objects, and counts as changed once they have expired.
type Limit struct {
	objects int

	mu      sync.Mutex
	records list.List
	charged int
}

// NewLimit makes a limit of so many objects.
func NewLimit(objects int) *Limit { return &Limit{objects: objects} }

func (l *Limit) charge(c *record) {
	const setCostInObjects = 2
	l.mu.Lock()
	defer l.mu.Unlock()
	cost := 1
	if c.place == nil {
		c.place, cost = l.records.PushBack(c), cost+setCostInObjects
	}
	l.records.MoveToBack(c.place)
	c.charged += cost
	for l.charged += cost; l.charged > l.objects; {
		oldest := l.records.Remove(l.records.Front()).(*record)
		l.charged -= oldest.charged
		oldest.place, oldest.charged = nil, 0
		oldest.set.mu.Lock()
		oldest.objects, oldest.incomplete = nil, true
		oldest.set.mu.Unlock()
	}
}
