// Package fresh knows whether what was read from a store is still true.
//
// An Object is one version of a stored chunk or shard. A ReadSet holds the objects that a file has served, and
// revalidates them. A Watch keeps a chunk from being read under metadata that no longer describes it.
package fresh

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/zarrfs/zarrfs/store"
)

// Forever is the ttl from which nothing is ever revalidated.
const Forever = 50 * 365 * 24 * time.Hour

// Source is a store as one array reads it.
type Source struct {
	Store store.Store
	// Origin is equal for the sources whose keys name the same objects, such as the snapshots of one repository.
	Origin any
	// Reader is equal for the sources that may trust each other's checks: those of one store, path and metadata.
	// New metadata may come with new chunks, so an array does not take the word of its predecessor.
	Reader any
	TTL    time.Duration
	// Immutable says that the store never changes.
	Immutable bool
}

// Need says how recent a check must be for a read.
type Need struct {
	// Until is the time up to which the object must count as current.
	Until time.Time
	// Since, if set, makes any check that began then or later do. A read sets it when it first has to wait for a check.
	// Without it, a ttl shorter than a round trip would make every check too old by the time it ends.
	Since time.Time
}

// Object is one version of a stored object, or its absence. All that was decoded from it points here, so one request
// revalidates all of that.
type Object struct {
	// Info is zero if the object is absent.
	Info store.Info
	keys []string // the key, or all spellings of it that were found absent

	latest     atomic.Pointer[check]
	replaced   atomic.Bool
	recordedIn atomic.Pointer[record] // spares the next piece of the same read a lock
}

// check is a reply that showed the object's version.
type check struct {
	asked time.Time
	by    *Source
}

func (c *check) holdsFor(s *Source) bool { return c.by == s || c.by.Reader == s.Reader }

// CheckedBy reports whether the object's last check holds for a source, however old it is.
func (o *Object) CheckedBy(s *Source) bool { return o.latest.Load().holdsFor(s) }

// Absent reports whether the store said that there is no such key.
func (o *Object) Absent() bool { return o.Info.Version == "" }

// Replaced reports whether the store is known, or must be assumed, to hold something else now.
func (o *Object) Replaced() bool { return o.replaced.Load() }

// Replace says that the store holds something else now.
func (o *Object) Replace() { o.replaced.Store(true) }

// Meets reports whether a source may use the object without asking its store. An object that has since been replaced
// still meets the needs that it met before, so that a writer cannot starve a reader.
func (o *Object) Meets(s *Source, need Need) bool {
	c := o.latest.Load()
	switch {
	case !c.holdsFor(s):
		return false
	case s.Immutable || s.TTL >= Forever:
		return true
	}
	return !c.asked.Add(s.TTL).Before(need.Until) || !need.Since.IsZero() && !c.asked.Before(need.Since)
}

// seen records that a request, begun at the given time, found this version.
func (o *Object) seen(s *Source, asked time.Time) {
	for next := (&check{asked, s}); ; {
		old := o.latest.Load()
		if old != nil && old.holdsFor(s) && old.asked.After(asked) || o.latest.CompareAndSwap(old, next) {
			return
		}
	}
}

// SeenAs gives the object the check of another record of the same version.
func (o *Object) SeenAs(same *Object) {
	c := same.latest.Load()
	o.seen(c.by, c.asked)
}

// Revalidate asks the store, and leaves the object either checked just now or replaced.
func (o *Object) Revalidate(ctx context.Context, s *Source) error {
	if o.Info.Weak {
		o.Replace() // its version says nothing
	}
	asked := time.Now()
	for _, key := range o.keys {
		if o.Replaced() {
			return nil
		}
		info, err := s.Store.Stat(ctx, key)
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return err
		}
		if !info.Same(o.Info) {
			o.Replace()
		}
	}
	if !o.Replaced() {
		o.seen(s, asked)
	}
	return nil
}

// Objects gives each version of an object one record, however many reads meet it. It remembers the objects that were
// seen lately; forgetting one costs at most a needless request.
type Objects struct {
	limit int

	mu           sync.Mutex
	newer, older map[objectKey]*Object
}

type objectKey struct {
	origin any
	key    string
}

// NewObjects makes a table of at most so many objects.
func NewObjects(limit int) *Objects {
	return &Objects{limit: max(1, limit/2), newer: map[objectKey]*Object{}}
}

// Known reports whether a source has met this very version of an object before. It has then been explained by the source's
// metadata already.
func (t *Objects) Known(s *Source, key string, info store.Info) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	o := t.find(objectKey{s.Origin, key}, info)
	return o != nil && !o.Absent() && o.CheckedBy(s)
}

// find returns the record of a version, or nil.
func (t *Objects) find(name objectKey, info store.Info) *Object {
	o := t.newer[name]
	if o == nil {
		o = t.older[name]
	}
	if o == nil || o.Replaced() || info.Weak || !o.Info.Same(info) {
		return nil
	}
	return o
}

// Saw returns the record for a reply to a request that began at the given time.
func (t *Objects) Saw(s *Source, keys []string, info store.Info, asked time.Time) *Object {
	name := objectKey{s.Origin, keys[0]}
	t.mu.Lock()
	defer t.mu.Unlock()
	o := t.find(name, info)
	if o == nil || !slices.Equal(o.keys, keys) {
		o = &Object{Info: info, keys: keys}
	}
	o.seen(s, asked)
	if len(t.newer) >= t.limit {
		clear(t.older)
		if t.newer, t.older = t.older, t.newer; t.newer == nil {
			t.newer = map[objectKey]*Object{}
		}
	}
	t.newer[name] = o
	return o
}
