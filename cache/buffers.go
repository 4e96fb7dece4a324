package cache

// Allocate lends a buffer of n bytes with arbitrary content, and evicts entries to stay within the capacity.
// It never fails, so callers bound what they borrow.
func (c *Cache[K, V]) Allocate(n int) []byte {
	if n == 0 {
		return nil
	}
	class := SizeClass(n)
	c.mu.Lock()
	c.makeRoom(int64(class), func() bool { return c.pool.fitting(class) > 0 })
	if free := c.pool.fitting(class); free > 0 {
		defer c.mu.Unlock()
		c.lent += int64(free)
		return c.pool.take(free)[:n]
	}
	c.lent += int64(class)
	c.mu.Unlock()
	return newBuffer(class)[:n]
}

// Release takes back a buffer from Allocate.
func (c *Cache[K, V]) Release(buffer []byte) {
	if cap(buffer) == 0 {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lent -= int64(cap(buffer))
	c.pool.put(buffer)
}

// Reserve charges memory that is allocated elsewhere to the capacity, until Unreserve.
func (c *Cache[K, V]) Reserve(n int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.makeRoom(n, nil)
	c.lent += n
}

// Unreserve undoes Reserve.
func (c *Cache[K, V]) Unreserve(n int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lent -= n
}

// Shrink frees what no longer fits after the capacity has gone down.
func (c *Cache[K, V]) Shrink() { c.Reserve(0) }

// Used is the number of bytes charged to the capacity.
func (c *Cache[K, V]) Used() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.used()
}

func (c *Cache[K, V]) used() int64 { return c.lent + c.cached + c.pool.bytes }

// Retained is how many bytes of entries a cache keeps while so many others are lent. It is never nothing: a chunk
// that nearly fills the capacity while it is decoded would otherwise evict all that was kept of the one before it.
func Retained(capacity, lent int64) int64 {
	const tolerableExcess = 16 << 20
	if lent > capacity {
		return capacity / 2 // the capacity cannot be kept to anyway
	}
	return max(capacity-lent, min(capacity/4, tolerableExcess))
}

// spareBytes is how much a full cache keeps in free buffers. Without any, replies and chunks would keep taking each other's
// memory, and each load would fill a new buffer.
func spareBytes(capacity int64) int64 { return min(capacity/32, 8<<20) }

// makeRoom frees memory until n more bytes fit, or until reusable reports that no new memory is needed.
func (c *Cache[K, V]) makeRoom(n int64, reusable func() bool) {
	for capacity := c.capacity(); c.used()+n > capacity && (reusable == nil || !reusable()); {
		victim, spare := c.victim(), spareBytes(capacity)
		small := victim != nil && max(victim.size(), n) <= spare
		switch {
		case small && c.pool.bytes < spare && c.awaited == 0 && c.cached > Retained(capacity, c.lent+n+spare):
			c.evict(victim)
		case c.pool.bytes > 0:
			c.pool.dropOne()
		case c.awaited > 0:
			c.unpinned.Wait()
		case victim != nil && c.cached > Retained(capacity, c.lent+n):
			c.evict(victim)
		default:
			return
		}
	}
}
