package zarrcore

import (
	"sync"
	"time"
)

// streams shares the memory among the runs that are under way.
type streams struct {
	budget int64

	mu     sync.Mutex
	active map[*run]appetite
}

type appetite struct {
	bytes int64
	at    time.Duration
}

// share notes what a run wants, and returns what it may have: an equal part, or what the others leave.
func (s *streams) share(u *run, wanted int64) int64 {
	const idle = 2 * time.Second
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.active == nil {
		s.active = map[*run]appetite{}
	}
	now, left := clock(), s.budget
	for other, claim := range s.active {
		if other == u || now-claim.at > idle {
			delete(s.active, other)
		} else {
			left -= claim.bytes
		}
	}
	granted := max(left, s.budget/int64(len(s.active)+1))
	if u.established() {
		s.active[u] = appetite{min(wanted, granted), now}
	}
	return granted
}

func (s *streams) forget(runs []*run) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, u := range runs {
		delete(s.active, u)
	}
}
