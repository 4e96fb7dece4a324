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
	of    *cellGrid
	cells int64
	at    time.Duration
}

// share notes how many cells a run wants, and returns how many it may have: an equal part of the
// budget, or what the others leave.
func (s *streams) share(u *run, of *cellGrid, wanted int64) int64 {
	const idle = 2 * time.Second
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.active == nil {
		s.active = map[*run]appetite{}
	}
	now, claimed := clock(), map[*cellGrid]int64{}
	for other, claim := range s.active {
		if other == u || now-claim.at > idle {
			delete(s.active, other)
		} else {
			claimed[claim.of] += claim.cells
		}
	}
	left := s.budget
	for grid, cells := range claimed {
		left -= min(cells, grid.total) * grid.cost // the runs of one array overlap
	}
	granted := max(left, s.budget/int64(len(s.active)+1)) / of.cost
	if u.established() {
		s.active[u] = appetite{of, min(wanted, granted), now}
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
