package zarrcore

import (
	"context"
	"maps"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// Ledger records which versions of stored objects some output was made from, so that whoever keeps
// that output (the kernel, mostly) can learn whether it still holds.
type Ledger struct {
	opened atomic.Int64  // reads must show the store as it was at most a ttl before this
	serial atomic.Uint64 // names the present contents

	mu         sync.Mutex
	objects    map[*object]struct{}
	remote     int           // how many of them are dear to check
	expires    time.Duration // the earliest among all that were recorded
	incomplete bool          // objects were forgotten to save memory
}

// Past these numbers, reading again is likely to be cheaper than checking, or the record too large.
const (
	maxRemoteChecks  = 4096
	maxLedgerObjects = 100_000
	checksInFlight   = 64
	neverExpires     = time.Duration(math.MaxInt64)
)

var ledgerSerials atomic.Uint64

// NewLedger starts an empty record, for reads that count as opened now.
func NewLedger() *Ledger {
	l := &Ledger{}
	l.opened.Store(int64(clock()))
	l.Reset()
	return l
}

// Reset empties the record, once the output has been thrown away.
func (l *Ledger) Reset() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.serial.Store(ledgerSerials.Add(1))
	l.objects, l.remote, l.expires, l.incomplete = nil, 0, neverExpires, false
}

func (l *Ledger) openedAt() time.Duration { return time.Duration(l.opened.Load()) }

// Expires is the time until which the output holds without a check; zero if it depends on no store.
func (l *Ledger) Expires() time.Time {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.expires == neverExpires {
		return time.Time{}
	}
	return processStart.Add(l.expires)
}

// accept records an object that is about to be used, unless it is too old.
func (l *Ledger) accept(o *object) bool {
	if o.notedBy.Load() == l.serial.Load() {
		return o.goodAt(l.openedAt())
	}
	// Under the lock, a concurrent Renew either sees the object or has already raised the bar.
	l.mu.Lock()
	if !o.goodAt(l.openedAt()) {
		l.mu.Unlock()
		return false
	}
	o.notedBy.Store(l.serial.Load())
	l.expires = min(l.expires, time.Duration(o.expires.Load()))
	_, known := l.objects[o]
	added := !known && !l.incomplete
	if added {
		if l.objects == nil {
			l.objects = map[*object]struct{}{}
		}
		l.objects[o] = struct{}{}
		if o.array.remote {
			l.remote++
		}
	}
	l.mu.Unlock()
	if added {
		o.array.engine.ledgers.count(l)
	}
	return true
}

// Renew makes further reads count as opened now, and reports whether all that was recorded is still current.
func (l *Ledger) Renew(ctx context.Context) bool {
	l.mu.Lock()
	now := clock()
	l.opened.Store(int64(now))
	if l.expires >= now || l.incomplete || l.remote > maxRemoteChecks {
		defer l.mu.Unlock()
		return l.expires >= now
	}
	objects := slices.Collect(maps.Keys(l.objects))
	l.mu.Unlock()

	verdict := make(chan bool, 1)
	go func() { verdict <- allCurrent(objects, now) }()
	select {
	case <-ctx.Done():
		return false
	case current := <-verdict:
		if current {
			l.extend()
		}
		return current
	}
}

func allCurrent(objects []*object, now time.Duration) bool {
	var changed atomic.Bool
	inParallel(objects, checksInFlight, func(o *object) {
		if !changed.Load() && (o.renew(now) != nil || !o.goodAt(now)) {
			changed.Store(true)
		}
	})
	return !changed.Load()
}

func (l *Ledger) extend() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.incomplete {
		return
	}
	l.expires = neverExpires
	for o := range l.objects {
		l.expires = min(l.expires, time.Duration(o.expires.Load()))
	}
}

// ledgers bounds the memory of all records together, by forgetting them all when they grow too large.
type ledgers struct {
	mu      sync.Mutex
	all     map[*Ledger]struct{}
	objects int
}

func (all *ledgers) count(l *Ledger) {
	const ledgerCostInObjects = 3
	all.mu.Lock()
	defer all.mu.Unlock()
	if _, known := all.all[l]; !known {
		if all.all == nil {
			all.all = map[*Ledger]struct{}{}
		}
		all.all[l] = struct{}{}
		all.objects += ledgerCostInObjects
	}
	if all.objects++; all.objects <= maxLedgerObjects {
		return
	}
	for l := range all.all {
		l.mu.Lock()
		l.objects, l.incomplete = nil, l.incomplete || l.objects != nil
		l.mu.Unlock()
	}
	all.all, all.objects = nil, 0
}
