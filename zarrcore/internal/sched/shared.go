package sched

import (
	"context"
	"sync"

	"github.com/zarrfs/zarrfs/cache"
)

// Shared lets callers who want the same thing done share one call. The zero value is ready for use.
type Shared[K comparable] struct {
	mu    sync.Mutex
	calls map[K]*call
}

type call struct {
	done chan struct{}
	err  error
}

// Do runs work, unless a call for the key is under way: then it waits for that one, and shares its failure.
// That call may have begun too early for this caller, or its own caller may have left. So callers ask in a loop, until
// they see what they need.
func (s *Shared[K]) Do(ctx context.Context, key K, work func() error) error {
	s.mu.Lock()
	c, joined := s.calls[key]
	if !joined {
		if s.calls == nil {
			s.calls = map[K]*call{}
		}
		c = &call{done: make(chan struct{})}
		s.calls[key] = c
	}
	s.mu.Unlock()
	if joined {
		select {
		case <-c.done:
			return c.err
		case <-ctx.Done():
			return ctx.Err()
		}
	}

	err := cache.Guard(work)
	if ctx.Err() == nil {
		c.err = err
	}
	s.mu.Lock()
	delete(s.calls, key)
	s.mu.Unlock()
	close(c.done)
	return err
}
