// Package cache keeps loaded things within a budget of bytes. It knows nothing of Zarr.
//
// A Cache holds byte buffers, and lends buffers from the same budget. A Memo holds Go values.
package cache

import (
	"hash/maphash"
	"sync"
)

// entryOverhead is what an entry costs besides its data: itself, its key, its value and a map slot.
const entryOverhead = 512

// Item is what an entry holds.
type Item[V any] struct {
	// Data is nil or comes from Allocate. The cache takes it over.
	Data  []byte
	Value V
	// Costly keeps the item after it was consumed, until memory runs short.
	Costly bool
}

// Entry is an item in the cache. Its Data may be read only while it is pinned or held.
type Entry[K comparable, V any] struct {
	Item[V]
	key         K
	pins, holds int
	evicted     bool
	awaited     bool // counted in Cache.awaited
	consumed    bool
	reused      bool // wanted again after it was consumed

	queue      *queue[K, V] // nil while it is held, and once it is evicted
	prev, next *Entry[K, V]
}

func (e *Entry[K, V]) size() int64 { return int64(cap(e.Data)) + entryOverhead }

// Cache holds byte buffers. Its capacity covers the entries, the buffers that are lent, and those awaiting reuse.
//
// It resists scans by drop-behind: an entry that has been consumed, which means that all of it was read, soon gives
// its buffer to the next load. The cache remembers the key, and an entry that is wanted a second time stays until it
// is the least recently used.
type Cache[K comparable, V any] struct {
	capacity   func() int64
	dropBehind int64

	mu       sync.Mutex
	unpinned sync.Cond
	entries  map[K]*Entry[K, V]
	pool     pool
	lent     int64
	cached   int64 // the bytes of entries, also of evicted ones that are still in use
	awaited  int   // evicted entries whose memory comes free as soon as they are unpinned

	consumed, costly, recent queue[K, V] // in the order in which they give way
	dropped                  []uint64    // hashes of the keys that drop-behind has evicted; a collision forgets one
	seed                     maphash.Seed
}

// New makes a cache. It asks for its capacity whenever it needs room. dropBehind is how many bytes of consumed entries
// stay, for a reader who is a little behind another.
func New[K comparable, V any](capacity func() int64, dropBehind int64) *Cache[K, V] {
	c := &Cache[K, V]{capacity: capacity, dropBehind: dropBehind, entries: map[K]*Entry[K, V]{}, seed: maphash.MakeSeed()}
	c.unpinned.L = &c.mu
	return c
}

// Has reports whether the key has an entry.
func (c *Cache[K, V]) Has(key K) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.entries[key] != nil
}

// Pin returns the entry for a key, or nil. Allocations may wait for the pin, so the caller must not block before it
// calls Unpin or Discard.
func (c *Cache[K, V]) Pin(key K) *Entry[K, V] {
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.entries[key]
	if e != nil {
		e.pins++
		e.reused, e.consumed = e.reused || e.consumed, false
	}
	return e
}

// Insert adds an item in place of any other with its key, and returns it pinned.
func (c *Cache[K, V]) Insert(key K, item Item[V]) *Entry[K, V] {
	e := &Entry[K, V]{Item: item, key: key, pins: 1}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.makeRoom(entryOverhead, nil)
	if old := c.entries[key]; old != nil {
		c.evict(old)
	}
	c.lent -= int64(cap(item.Data))
	c.cached += e.size()
	if c.dropped != nil {
		slot, hash := c.droppedSlot(key)
		e.reused = *slot == hash
	}
	c.entries[key] = e
	c.recent.push(e)
	return e
}

// Unpin ends a pin, and says whether the entry has now been consumed.
func (c *Cache[K, V]) Unpin(e *Entry[K, V], consumed bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e.pins--
	c.requeue(e, consumed)
}

// Hold adds a hold to a pinned entry. A hold may last: the entry is not evicted for room, and nobody waits for it.
// Callers bound what they hold.
func (c *Cache[K, V]) Hold(e *Entry[K, V]) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e.holds++
	c.requeue(e, false)
}

// Unhold ends a hold, and says whether the entry has now been consumed.
func (c *Cache[K, V]) Unhold(e *Entry[K, V], consumed bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e.holds--
	c.requeue(e, consumed)
}

// Evict removes an entry that is pinned or held. Its data stay readable until that ends.
func (c *Cache[K, V]) Evict(e *Entry[K, V]) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !e.evicted {
		c.evict(e)
	}
}

// Discard evicts a pinned entry, and unpins it.
func (c *Cache[K, V]) Discard(e *Entry[K, V]) {
	c.Evict(e)
	c.Unpin(e, false)
}

// requeue puts an entry where it belongs after a use.
func (c *Cache[K, V]) requeue(e *Entry[K, V], consumed bool) {
	if e.evicted {
		c.reclaim(e)
		return
	}
	e.consumed = e.consumed || consumed
	e.dequeue()
	switch {
	case e.holds > 0:
	case e.consumed && e.Costly:
		c.costly.push(e)
	case e.consumed && !e.reused:
		for c.consumed.push(e); c.consumed.bytes > c.dropBehind; {
			c.evict(c.consumed.oldest)
		}
	default:
		c.recent.push(e)
	}
}

// victim is the entry to evict next, or nil. Of the costly ones it is the newest, so that a second pass over more than
// fits still finds some of them.
func (c *Cache[K, V]) victim() *Entry[K, V] {
	switch {
	case c.consumed.oldest != nil:
		return c.consumed.oldest
	case c.costly.newest != nil:
		return c.costly.newest
	}
	return c.recent.oldest
}

func (c *Cache[K, V]) evict(e *Entry[K, V]) {
	if e.queue == &c.consumed {
		slot, hash := c.droppedSlot(e.key)
		*slot = hash
	}
	e.dequeue()
	e.evicted = true
	delete(c.entries, e.key)
	c.reclaim(e)
}

// reclaim takes the memory of an evicted entry back, once nobody uses it.
func (c *Cache[K, V]) reclaim(e *Entry[K, V]) {
	if e.pins+e.holds == 0 {
		c.cached -= e.size()
		c.pool.put(e.Data)
		e.Data = nil
	}
	switch awaited := e.pins > 0 && e.holds == 0; {
	case awaited && !e.awaited:
		e.awaited = true
		c.awaited++
	case !awaited && e.awaited:
		e.awaited = false
		c.awaited--
		c.unpinned.Broadcast()
	}
}

func (c *Cache[K, V]) droppedSlot(key K) (slot *uint64, hash uint64) {
	const slots = 1 << 15
	if c.dropped == nil {
		c.dropped = make([]uint64, slots)
	}
	hash = maphash.Comparable(c.seed, key)
	return &c.dropped[hash%slots], hash
}
