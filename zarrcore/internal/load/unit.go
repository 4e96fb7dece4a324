package load

import (
	"fmt"
	"sync/atomic"
	"time"
	"unique"

	"github.com/zarrfs/zarrfs/cache"
	"github.com/zarrfs/zarrfs/zarrcore/grid"
	"github.com/zarrfs/zarrfs/zarrcore/internal/fresh"
)

// form is what a key stands for.
type form int64

const (
	// formDecoded is a unit's elements.
	formDecoded form = iota
	// formCompressed is a remote chunk or block as it is stored. Hiding a network's latency takes a long window, which in
	// this form costs less memory, and leaves decoding until just before the elements are read.
	formCompressed
	// formReply is a reply in which such bytes lie. Its key is a serial number.
	formReply
	// formCheck is the revalidation of an object. Nothing is cached under it.
	formCheck
	// formIndex is the index of an outermost shard; formIndex+1 is that of a shard in it, and so on.
	formIndex
)

// Key names a box of a stored array, by the row-major numbers of its first and last elements, in some form.
type Key struct {
	family      unique.Handle[family]
	first, last int64
	form        form
}

// Unit describes the data of a cache entry. An entry without data stands for something absent, or for a failure.
type Unit struct {
	Object *fresh.Object
	// Strides are those of decoded data, in elements.
	Strides []int64
	// Elements is how many of a variable-length type the data hold; the rest are padding. Of a reply, it is how many bytes
	// were wanted.
	Elements int64
	Use      *Use

	compressed *compressed
	indexSum   uint64 // of a shard's encoded index
	failure    *failure
}

// failure is remembered for a moment.
type failure struct {
	err    error
	at     time.Time
	reader any // as in fresh.Source
}

// Entry is a unit in the cache.
type Entry = cache.Entry[Key, Unit]

type item = cache.Item[Unit]

// Use finds the moment when a unit has been consumed, in whatever order its elements are read.
type Use struct {
	served      atomic.Int64
	reachedLast atomic.Bool
}

// Add counts some of the unit's elements as served, and reports whether that consumed it. The count alone would be misled by
// a page that the kernel reads twice.
func (u *Use) Add(elements, whole int64, includesLast bool) bool {
	if includesLast {
		u.reachedLast.Store(true)
	}
	return u.served.Add(elements) >= whole && u.reachedLast.Swap(false)
}

// Key names the unit whose first and last elements have these row-major numbers.
func (a *Array) Key(first, last int64) Key { return Key{a.family, first, last, formDecoded} }

// keyOf names a box, which may reach past the array's end, in some form.
func (a *Array) keyOf(box grid.Box, f form) Key {
	key := Key{family: a.family, form: f}
	for axis, start := range box.Start {
		key.first += start * a.Strides[axis]
		key.last += (start + min(box.Count[axis], a.Meta.Shape[axis]-start) - 1) * a.Strides[axis]
	}
	return key
}

// Pin returns the cached entry for a key, pinned, or nil. It returns the error of a load that has just failed, unless the
// reader opened its file since then.
func (a *Array) Pin(key Key, opened time.Time) (*Entry, error) {
	entries := a.loader.Cache
	e := entries.Pin(key)
	if e == nil {
		return nil, nil
	}
	if c := e.Value.compressed; c != nil && !c.absent && !entries.Has(c.reply) {
		entries.Discard(e)
		return nil, nil
	}
	f := e.Value.failure
	if f == nil {
		return e, nil
	}
	if f.reader != a.Source.Reader || !f.at.After(opened) || time.Since(f.at) > a.loader.options.FailureLifetime {
		entries.Discard(e)
		return nil, nil
	}
	entries.Unpin(e, false)
	return nil, f.err
}

// Loan keeps the data of an entry readable until Return.
type Loan struct {
	loader *Loader
	entry  *Entry
	bytes  int64
}

// Lend holds a pinned entry, unless too much of the cache is held already.
func (l *Loader) Lend(e *Entry) (Loan, bool) {
	bytes := int64(cap(e.Data))
	if !l.loans.TryEnter(bytes) {
		return Loan{}, false
	}
	l.Cache.Hold(e)
	return Loan{l, e, bytes}, true
}

// Return ends the loan.
func (l Loan) Return() {
	l.loader.Cache.Unhold(l.entry, false)
	l.loader.loans.Leave(l.bytes)
}

// Scratch is memory of the cache's that a reader works in until Return.
type Scratch struct {
	// Data has arbitrary content.
	Data   []byte
	loader *Loader
}

// BorrowScratch lends n bytes, unless too much of the cache is held already.
func (l *Loader) BorrowScratch(n int) (Scratch, bool) {
	if !l.loans.TryEnter(int64(n)) {
		return Scratch{}, false
	}
	return Scratch{l.Cache.Allocate(n), l}, true
}

// Return gives the memory back.
func (s Scratch) Return() {
	s.loader.Cache.Release(s.Data)
	s.loader.loans.Leave(int64(len(s.Data)))
}

// ChunkError says which stored chunk or shard could not be read.
type ChunkError struct {
	Key string
	Err error
}

func (e *ChunkError) Error() string { return fmt.Sprintf("chunk %s: %v", e.Key, e.Err) }

func (e *ChunkError) Unwrap() error { return e.Err }
