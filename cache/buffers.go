package cache

import "math/bits"

// Allocate lends a buffer of n bytes with arbitrary content, evicting entries to stay within the
// budget. It goes past the budget only when nothing is left to evict: callers bound what they borrow.
func (c *Cache[K, V]) Allocate(n int) []byte {
	if n == 0 {
		return nil
	}
	class := sizeClass(n)
	c.mu.Lock()
	c.makeRoom(int64(class), class)
	buffer := c.unshelve(class)
	if buffer == nil {
		c.used += int64(class)
	}
	c.mu.Unlock()
	if buffer == nil {
		buffer = newBuffer(class)
	}
	return buffer[:n]
}

// Release takes back a buffer from Allocate.
func (c *Cache[K, V]) Release(buffer []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.shelve(buffer)
}

// Reserve charges memory that is allocated elsewhere to the budget, until Unreserve.
func (c *Cache[K, V]) Reserve(n int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.makeRoom(n, 0)
	c.used += n
}

// Unreserve undoes Reserve.
func (c *Cache[K, V]) Unreserve(n int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.used -= n
}

// makeRoom frees memory until n more bytes fit, or a buffer of the given class is free.
func (c *Cache[K, V]) makeRoom(n int64, class int) {
	for c.used+n > c.capacity && len(c.free[class]) == 0 {
		switch {
		case len(c.free) > 0:
			c.dropFreeBuffer()
		case c.doomed > 0:
			c.unpinned.Wait()
		case c.recent.oldest != nil:
			c.evict(c.recent.oldest)
		default:
			return
		}
	}
}

func (c *Cache[K, V]) shelve(buffer []byte) {
	if class := cap(buffer); class > 0 {
		c.free[class] = append(c.free[class], buffer[:class])
	}
}

func (c *Cache[K, V]) unshelve(class int) []byte {
	shelf := c.free[class]
	if len(shelf) == 0 {
		return nil
	}
	last := len(shelf) - 1
	buffer := shelf[last]
	shelf[last] = nil
	if last == 0 {
		delete(c.free, class)
	} else {
		c.free[class] = shelf[:last]
	}
	return buffer
}

func (c *Cache[K, V]) dropFreeBuffer() {
	for class := range c.free {
		returnPages(c.unshelve(class))
		c.used -= int64(class)
		return
	}
}

// sizeClass rounds up by at most a sixteenth, so that buffers of similar sizes serve each other.
func sizeClass(n int) int {
	step := max(64, 1<<bits.Len(uint(n))>>5)
	return (n + step - 1) / step * step
}
