package local

import (
	"sync"
	"sync/atomic"
)

// An abandoned call keeps a thread until its file system answers. Past these numbers of them, further calls wait
// without one. The first limit keeps a hung area from using up the second, which would stop the healthy ones.
const (
	maxStuckInArea = 16
	maxStuck       = 256
)

// area is a top-level name of a store. It may be a link to another file system than its neighbours are on.
type area struct{ root, top string }

// stuck is shared by all stores, since threads are the process's.
var stuck = stuckCalls{byArea: map[area]int{}, fewer: make(chan struct{})}

type stuckCalls struct {
	total atomic.Int64

	mu     sync.Mutex
	byArea map[area]int
	fewer  chan struct{} // closed and replaced when a call ends
}

func (s *stuckCalls) add(at area, n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.total.Add(int64(n))
	if s.byArea[at] += n; s.byArea[at] == 0 {
		delete(s.byArea, at)
	}
	if n < 0 {
		close(s.fewer)
		s.fewer = make(chan struct{})
	}
}

// awaitRoom reports whether a call may go ahead, or was abandoned first.
func (s *stuckCalls) awaitRoom(at area, abandoned <-chan struct{}) bool {
	for s.total.Load() >= maxStuckInArea {
		s.mu.Lock()
		room, fewer := s.byArea[at] < maxStuckInArea && s.total.Load() < maxStuck, s.fewer
		s.mu.Unlock()
		if room {
			break
		}
		select {
		case <-fewer:
		case <-abandoned:
			return false
		}
	}
	return true
}
