package icechunk

import (
	"container/list"
	"context"
	"errors"
	"fmt"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/zarrfs/zarrfs/internal/allowance"
)

const (
	// leastMemory keeps a tiny budget from making every chunk load its manifest again.
	leastMemory = 16 << 20
	// filesAtOnce hides a bucket's latency where a read needs many manifests.
	filesAtOnce = 32
)

// Cache holds the snapshots and manifests of any number of repositories. It is safe for concurrent use.
type Cache struct {
	// Each kind has its own room, since every chunk needs one of each: neither may push out the other.
	snapshots, manifests *lru
	opening              *semaphore.Weighted // counts files
	decoding             *semaphore.Weighted // counts bytes
	decodingBytes        int64
}

// NewCache returns a cache that takes up to five eighths of the budget, and borrows what it takes
// from the chunks. Only a file that is larger than that, even compressed, takes more.
func NewCache(budget *allowance.Budget) *Cache {
	memory := max(budget.Memory, leastMemory)
	return &Cache{
		snapshots: newLRU(memory/8, budget), manifests: newLRU(memory/2, budget),
		opening: semaphore.NewWeighted(filesAtOnce), decoding: semaphore.NewWeighted(memory / 4), decodingBytes: memory / 4,
	}
}

// lru holds the files of one kind, and drops those that were used longest ago.
type lru struct {
	capacity int64
	budget   *allowance.Budget

	mu      sync.Mutex
	used    int64 // by the loads in progress too
	entries map[fileKey]*entry
	recent  list.List // of the loaded entries, newest first
}

type fileKey struct {
	repository *repository
	id         objectID
}

// entry is a file that is loaded or being loaded. It is also the meter that the load charges.
type entry struct {
	owner   *lru
	key     fileKey
	bytes   int64
	element *list.Element // nil until loaded

	done  chan struct{}
	value any
	err   error
}

func newLRU(capacity int64, budget *allowance.Budget) *lru {
	return &lru{capacity: capacity, budget: budget, entries: map[fileKey]*entry{}}
}

// cached returns a file, which is loaded once however many ask. Cancelling ctx ends only the wait.
// A failure is not kept, so a later read tries again.
func cached[T any](ctx context.Context, c *lru, key fileKey, load func(*entry) (T, error)) (value T, err error) {
	c.mu.Lock()
	e := c.entries[key]
	if e != nil && e.element != nil {
		c.recent.MoveToFront(e.element)
		c.mu.Unlock()
		return e.value.(T), nil
	}
	if e == nil {
		e = &entry{owner: c, key: key, done: make(chan struct{})}
		c.entries[key] = e
		go e.load(func() (any, error) { return load(e) })
	}
	c.mu.Unlock()
	select {
	case <-ctx.Done():
		return value, ctx.Err()
	case <-e.done:
		value, _ = e.value.(T)
		return value, e.err
	}
}

func (e *entry) load(load func() (any, error)) {
	const entryBytes = 512
	defer func() {
		if cause := recover(); cause != nil {
			e.err = fmt.Errorf("internal error: %v", cause)
		}
		e.add(entryBytes)
		c := e.owner
		c.mu.Lock()
		defer c.mu.Unlock()
		if e.err == nil && e.key.repository.alive.Err() == nil {
			e.element = c.recent.PushFront(e)
		} else {
			c.drop(e)
		}
		close(e.done)
	}()
	e.value, e.err = load()
}

// add changes what the entry is charged, and drops other entries to make room.
func (e *entry) add(bytes int64) {
	c := e.owner
	c.mu.Lock()
	defer c.mu.Unlock()
	c.account(e, bytes)
	for c.used > c.capacity && c.recent.Len() > 0 {
		oldest := c.recent.Back().Value.(*entry)
		// A huge file takes seconds to load again, so it does not have to give way to a few small ones.
		if c.used-oldest.bytes < c.capacity/16 {
			return
		}
		c.drop(oldest)
	}
}

// release gives back all that the entry is charged.
func (e *entry) release() { e.add(-e.bytes) }

func (c *lru) account(e *entry, bytes int64) {
	e.bytes += bytes
	c.used += bytes
	c.budget.Borrow(bytes)
}

func (c *lru) drop(e *entry) {
	c.account(e, -e.bytes)
	delete(c.entries, e.key)
	if e.element != nil {
		c.recent.Remove(e.element)
	}
}

// forget drops the files of a repository that has been closed.
func (c *lru) forget(r *repository) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for key, e := range c.entries {
		if key.repository == r && e.element != nil {
			c.drop(e)
		}
	}
}

// pageMeter charges the pages of one file to its entry.
type pageMeter struct {
	*entry
	// workingBytes is the part of the entry's charge that is for decoding, and not for pages.
	storedBytes, workingBytes int64
}

// Tight leaves the first quarter of the room to pages that are searched at full speed.
func (m pageMeter) Tight() bool {
	m.owner.mu.Lock()
	defer m.owner.mu.Unlock()
	return m.owner.used > m.owner.capacity/4
}

// Charge refuses a small file that was made to inflate. Real ones take about twice their stored size.
func (m pageMeter) Charge(bytes int64) error {
	const mostGrowth = 32
	m.add(bytes)
	if m.bytes-m.workingBytes > m.owner.capacity+mostGrowth*m.storedBytes {
		return errors.New("it inflates to far more than --memory allows")
	}
	return nil
}
