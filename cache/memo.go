package cache

import (
	"container/list"
	"context"
	"fmt"
	"sync"
	"time"
)

// A load that fails slowly is remembered for a moment, because the kernel at once asks again.
const (
	slowFailure   = 500 * time.Millisecond
	failureLinger = 100 * time.Millisecond
)

// Memo holds Go values of estimated sizes, dropping the least recently used. Keys of different
// types never collide, so packages can share one budget.
type Memo struct {
	mu       sync.Mutex
	capacity int64
	used     int64
	items    map[any]*list.Element
	recent   list.List // of memoItem, newest first
	flights  map[any]*flight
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
	return &Memo{capacity: capacity, items: map[any]*list.Element{}, flights: map[any]*flight{}}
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
			m.recent.MoveToFront(element)
			old, _ = element.Value.(memoItem).value.(*V)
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
		defer m.mu.Unlock()
		delete(m.flights, key)
		if f.err == nil {
			m.put(memoItem{key, f.value, size + entryOverhead})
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
	for m.used+item.size > m.capacity && m.recent.Len() > 0 {
		m.drop(m.recent.Back())
	}
	m.items[item.key] = m.recent.PushFront(item)
	m.used += item.size
}

func (m *Memo) drop(element *list.Element) {
	item, _ := m.recent.Remove(element).(memoItem)
	delete(m.items, item.key)
	m.used -= item.size
}

// Guard runs a load, and turns a panic into an error, so that it fails those who wait and not the process.
func Guard(load func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	return load()
}
