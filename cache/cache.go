// Package cache keeps loaded things within a byte budget, with one load per key however many wait.
// It knows nothing of Zarr.
package cache

import "sync"

// entryOverhead is what an entry costs besides its data: itself, its key, its value and a map slot.
const entryOverhead = 512

// Item is the result of a load.
type Item[V any] struct {
	// Data is nil or comes from Allocate. The cache takes it over.
	Data  []byte
	Value V
	// Costly keeps a spent item until memory runs short. Other spent items lend their buffers to the next
	// loads at once, since memory that was just used is several times faster than fresh memory.
	Costly bool
	// Fleeting gives the item to those who wait for it, and to nobody else.
	Fleeting bool
}

// Entry is an item in the cache. Its Data may be read only while it is pinned.
type Entry[K comparable, V any] struct {
	Item[V]
	key        K
	pins       int
	held       bool // until it is evicted
	prev, next *Entry[K, V]
}

// Waiter is handed a finished load on the loader's goroutine, pinned for the length of the call, and
// reports whether that spent it. So nobody holds an entry while waiting for another. It must not block.
type Waiter[K comparable, V any] func(*Entry[K, V]) (spent bool)

// Cache holds byte buffers. Its budget covers entries, buffers on loan and buffers awaiting reuse.
type Cache[K comparable, V any] struct {
	mu       sync.Mutex
	unpinned sync.Cond
	capacity int64
	used     int64
	doomed   int // evicted entries that are still pinned
	entries  map[K]*Entry[K, V]
	loading  map[K][]Waiter[K, V]
	recent   queue[K, V]
	free     map[int][][]byte // by capacity
}

// New makes a cache with a budget in bytes.
func New[K comparable, V any](capacity int64) *Cache[K, V] {
	c := &Cache[K, V]{
		capacity: capacity,
		entries:  map[K]*Entry[K, V]{},
		loading:  map[K][]Waiter[K, V]{},
		free:     map[int][][]byte{},
	}
	c.unpinned.L = &c.mu
	return c
}

// Pin returns the entry for a key, or nil. The holder must not block before it calls Unpin.
func (c *Cache[K, V]) Pin(key K) *Entry[K, V] {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.pin(key)
}

func (c *Cache[K, V]) pin(key K) *Entry[K, V] {
	e := c.entries[key]
	if e != nil {
		e.pins++
	}
	return e
}

// Repin pins an entry again, unless it has been evicted.
func (c *Cache[K, V]) Repin(e *Entry[K, V]) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e.held {
		e.pins++
	}
	return e.held
}

// Unpin releases an entry. A spent one is not expected to be wanted again.
func (c *Cache[K, V]) Unpin(e *Entry[K, V], spent bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e.pins--
	if !e.held {
		if e.pins == 0 {
			c.doomed--
			c.recycle(e)
			c.unpinned.Broadcast()
		}
		return
	}
	switch {
	case !spent:
		c.recent.remove(e)
		c.recent.pushNewest(e)
	case e.Costly:
		c.recent.remove(e)
		c.recent.pushOldest(e)
	default:
		c.evict(e)
	}
}

// Await returns the pinned entry if there is one. Otherwise it queues the waiter for the key's load,
// and reports whether the caller is the first, who must see that Finish is called.
func (c *Cache[K, V]) Await(key K, waiter Waiter[K, V]) (e *Entry[K, V], mustLoad bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e := c.pin(key); e != nil {
		return e, false
	}
	waiters, started := c.loading[key]
	c.loading[key] = append(waiters, waiter)
	return nil, !started
}

// Watch reports whether the key is held or loading, and if so calls ready, which must not block, once it is not loading.
func (c *Cache[K, V]) Watch(key K, ready func()) bool {
	c.mu.Lock()
	waiters, loading := c.loading[key]
	if loading {
		c.loading[key] = append(waiters, func(*Entry[K, V]) bool {
			ready()
			return false
		})
	}
	held := c.entries[key] != nil
	c.mu.Unlock()
	if held {
		ready()
	}
	return held || loading
}

// Has reports whether the key is held or loading.
func (c *Cache[K, V]) Has(key K) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.has(key)
}

func (c *Cache[K, V]) has(key K) bool {
	_, loading := c.loading[key]
	return loading || c.entries[key] != nil
}

// Claim reports whether the key is neither held nor loading; the caller must then see that Finish is called.
func (c *Cache[K, V]) Claim(key K) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.has(key) {
		return false
	}
	c.loading[key] = nil
	return true
}

// Finish ends the key's load and serves its waiters.
func (c *Cache[K, V]) Finish(key K, item Item[V]) {
	e := &Entry[K, V]{Item: item, key: key, pins: 1}
	c.mu.Lock()
	c.makeRoom(entryOverhead, 0)
	c.used += entryOverhead
	waiters := c.loading[key]
	delete(c.loading, key)
	if item.Fleeting {
		c.doomed++
	} else {
		c.entries[key] = e
		c.recent.pushNewest(e)
	}
	c.mu.Unlock()

	spent := false
	for _, waiter := range waiters {
		spent = waiter(e) || spent
	}
	c.Unpin(e, spent)
}

// Discard evicts a pinned entry, and unpins it.
func (c *Cache[K, V]) Discard(e *Entry[K, V]) {
	c.mu.Lock()
	if e.held {
		c.evict(e)
	}
	c.mu.Unlock()
	c.Unpin(e, false)
}

// Used is the number of bytes charged to the budget.
func (c *Cache[K, V]) Used() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.used
}

func (c *Cache[K, V]) evict(e *Entry[K, V]) {
	c.recent.remove(e)
	delete(c.entries, e.key)
	if e.pins > 0 {
		c.doomed++
	} else {
		c.recycle(e)
	}
}

func (c *Cache[K, V]) recycle(e *Entry[K, V]) {
	c.used -= entryOverhead
	c.shelve(e.Data)
	e.Data = nil
}
