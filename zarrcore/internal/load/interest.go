package load

import (
	"slices"
	"time"

	"github.com/zarrfs/zarrfs/zarrcore/grid"
	"github.com/zarrfs/zarrfs/zarrcore/internal/fresh"
	"github.com/zarrfs/zarrfs/zarrcore/internal/sched"
)

// Waiter is told the outcome of a load on the loader's goroutine, while the elements are still in that processor's cache.
// So nobody holds one entry while waiting for another. It must not block. It gets an entry, pinned for the call, and reports
// whether it consumed that; or an error; or neither, which means to ask again.
type Waiter func(*Entry, error) (consumed bool)

// Interest is the loads that one read waits for, or that are prefetched for one stream. A load lasts for as long as any
// interest has it.
type Interest struct {
	loader *Loader
	flow   sched.Flow
	demand bool
	opened time.Time

	// Guarded by the loader's mutex.
	loads     []*load
	live      int     // of those, when the ended ones were last removed
	unstarted []*load // the ones that it has made
}

// NewInterest starts an interest for a reader who opened its file at the given time.
func (l *Loader) NewInterest(flow sched.Flow, demand bool, opened time.Time) *Interest {
	return &Interest{loader: l, flow: flow, demand: demand, opened: opened}
}

// Wanted names a unit.
type Wanted struct {
	Array *Array
	Key   Key
	// Box is clipped to the array.
	Box grid.Box
	// Order is that in which its reader goes through the axes, the slowest first, or nil for row-major. The unit is laid out so,
	// since transposing it once is much faster than gathering an element from each cache line for every read.
	Order []int
}

// Await has a unit loaded once Start is called. It reports false, and does nothing, if the unit is cached by now.
func (in *Interest) Await(unit Wanted, w Waiter) bool { return in.want(unit, nil, w) }

// Revalidate has the object around a unit checked with the store once Start is called. The waiter gets no entry.
func (in *Interest) Revalidate(a *Array, o *fresh.Object, box grid.Box, w Waiter) {
	in.want(Wanted{Array: a, Key: Key{family: a.family, first: a.firstElement(box.Start, 0), form: formCheck}, Box: box}, o, w)
}

// Prefetch has a unit made ready for a need once Start is called. Without decode, a remote one is only fetched.
func (in *Interest) Prefetch(unit Wanted, need fresh.Need, decode bool) {
	a, entries := unit.Array, in.loader.Cache
	if !decode && !entries.Has(unit.Key) {
		unit = a.compressed(unit.Box)
	}
	e, err := a.Pin(unit.Key, in.opened)
	switch {
	case err != nil:
		return
	case e == nil:
	case e.Value.Object.Replaced():
		entries.Discard(e)
	default:
		o := e.Value.Object
		if entries.Unpin(e, false); !o.Meets(a.Source, need) {
			in.Revalidate(a, o, unit.Box, nil)
		}
		return
	}
	in.want(unit, nil, nil)
}

func (in *Interest) want(unit Wanted, o *fresh.Object, w Waiter) bool {
	in.loader.mu.Lock()
	defer in.loader.mu.Unlock()
	l, made := loadOf(unit, in.flow, in.demand, in.opened)
	if l == nil {
		return false
	}
	if made {
		l.object = o
		in.unstarted = append(in.unstarted, l)
	}
	if w != nil {
		l.waiters = append(l.waiters, w)
	}
	// A stream's interest lasts long, so it lets go of the loads that have ended.
	if len(in.loads) > 2*in.live+64 {
		in.loads = slices.DeleteFunc(in.loads, func(l *load) bool { return l.ended })
		in.live = len(in.loads)
	}
	in.loads = append(in.loads, l)
	return true
}

// Unstarted is the number of loads that Start would begin, and about the memory that they would fill.
func (in *Interest) Unstarted() (loads int, bytes int64) {
	in.loader.mu.Lock()
	defer in.loader.mu.Unlock()
	for _, l := range in.unstarted {
		bytes += l.array.UnitBytes()
	}
	return len(in.unstarted), bytes
}

// Start begins the loads that the interest has made. They begin together, so that neighbours can share requests.
func (in *Interest) Start() {
	in.loader.mu.Lock()
	loads := in.unstarted
	in.unstarted = nil
	in.loader.mu.Unlock()
	in.loader.start(loads)
}

// Drop ends the interest in its loads so far, and cancels those that nobody else wants.
func (in *Interest) Drop() {
	in.loader.mu.Lock()
	for _, l := range in.loads {
		l.loseInterest()
	}
	in.loads, in.live = nil, 0
	in.unstarted = slices.DeleteFunc(in.unstarted, func(l *load) bool { return l.ended })
	in.loader.mu.Unlock()
	in.Start() // others are waiting for what is left
}
