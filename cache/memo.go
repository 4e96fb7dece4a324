package cache

import (
	"container/list"
	"context"
	"sync"
	"time"

	"github.com/zarrfs/zarrfs/internal/allowance"
)

// A load that fails slowly is remembered for a moment, because the kernel at once asks again.
const (
	slowFailure   = 500 * time.Millisecond
	failureLinger = 100 * time.Millisecond
)

// Memo holds Go values of estimated sizes, dropping the least recently used. Keys of different
// types never collide, so packages can share one budget.
type Memo struct {
	mu      sync.Mutex
	items   map[any]*list.Element
	flights map[any]*flight
	// Values that would crowd out the others are kept apart, in memory that is borrowed from lender.
	small, large shelf
	largeBytes   int64
	lender       *allowance.Budget
}

// shelf is values within one capacity, which only a value on its own may pass.
type shelf struct {
	capacity, used int64
	recent         list.List // of memoItem, newest first
}

type memoItem struct {
	key, value any
	size       int64
}

type flight struct {
	done  chan struct{}
	value any
	err   error
}

// NewMemo makes a memo with a budget in bytes.
func NewMemo(capacity int64) *Memo {
	return &Memo{small: shelf{capacity: capacity}, items: map[any]*list.Element{}, flights: map[any]*flight{}}
}

// BorrowFrom lets values of more than largeBytes take up to mostBytes from the chunks. Vast consolidated metadata,
// for one, would otherwise be pushed out by the very nodes that are found through it. Call it before the first use.
func (m *Memo) BorrowFrom(b *allowance.Budget, largeBytes, mostBytes int64) {
	m.lender, m.largeBytes, m.large.capacity = b, largeBytes, mostBytes
}

func (m *Memo) shelfOf(item memoItem) *shelf {
	if m.lender != nil && item.size > m.largeBytes {
		return &m.large
	}
	return &m.small
}

// Guarded is work under Guard, for a goroutine of an errgroup.
func Guarded(work func() error) func() error {
	return func() error { return Guard(work) }
}

// Loader makes a value and estimates its size. old is the value that it replaces, or nil.
type Loader[V any] func(ctx context.Context, old *V) (value *V, size int64, err error)

// Remember returns the key's value if it is fresh, and otherwise loads it, once however many ask.
// Cancelling ctx ends the wait and not the load.
func Remember[V any](ctx context.Context, m *Memo, key any, fresh func(*V) bool, load Loader[V]) (*V, error) {
	for {
		m.mu.Lock()
		var old *V
		if element := m.items[key]; element != nil {
			item, _ := element.Value.(memoItem)
			m.shelfOf(item).recent.MoveToFront(element)
			old, _ = item.value.(*V)
			if fresh(old) {
				m.mu.Unlock()
				return old, nil
			}
		}
		f, joined := m.flights[key]
		if !joined {
			f = &flight{done: make(chan struct{})}
			m.flights[key] = f
			go m.fly(key, f, func() (any, int64, error) { return load(context.WithoutCancel(ctx), old) })
		}
		m.mu.Unlock()

		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-f.done:
		}
		if f.err != nil {
			return nil, f.err
		}
		// A load that began before this call may already be too old for it.
		if value, _ := f.value.(*V); !joined || fresh(value) {
			return value, nil
		}
	}
}

func (m *Memo) fly(key any, f *flight, load func() (any, int64, error)) {
	defer close(f.done)
	start := time.Now()
	var size int64
	f.err = Guard(func() (err error) {
		f.value, size, err = load()
		return err
	})
	land := func() {
		m.mu.Lock()
		before := m.large.used
		delete(m.flights, key)
		if f.err == nil {
			m.put(memoItem{key, f.value, size + entryOverhead})
		}
		growth := m.large.used - before
		m.mu.Unlock()
		if growth != 0 {
			m.lender.Borrow(growth)
		}
	}
	if f.err != nil && time.Since(start) > slowFailure {
		time.AfterFunc(failureLinger, land)
	} else {
		land()
	}
}

func (m *Memo) put(item memoItem) {
	if element := m.items[item.key]; element != nil {
		m.drop(element)
	}
	s := m.shelfOf(item)
	for s.used+item.size > s.capacity && s.recent.Len() > 0 {
		m.drop(s.recent.Back())
	}
	m.items[item.key] = s.recent.PushFront(item)
	s.used += item.size
}

func (m *Memo) drop(element *list.Element) {
	item, _ := element.Value.(memoItem)
	s := m.shelfOf(item)
	s.recent.Remove(element)
	s.used -= item.size
	delete(m.items, item.key)
}
