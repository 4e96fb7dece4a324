package zarrcore

// scatter notices a reader who jumps all over a local array that fits the memory. Such a reader will soon have
// wanted most chunks, a few at a time, so the processors that would idle load as many again for each read.
type scatter struct {
	previous          int64 // the first cell of the latest read
	forward, backward int64 // jumps
	next              int64 // the cell to prefetch
}

func (s *scatter) advance(a *Array, cells *cellGrid, at extent) (prefetch, bool) {
	const (
		leastJumps       = 4 // in each direction
		cellsPerTouched  = 16
		leastReadCost    = 1 << 20
		shareOfTheBudget = 2
	)
	near := 2 * (at.high - at.low + 1)
	from := s.previous
	switch s.previous = at.low; {
	case at.low > from+near:
		s.forward++
	case at.low < from-near:
		s.backward++
	default:
		return prefetch{}, false
	}
	dense := min(s.forward, s.backward) >= max(leastJumps, cells.total/at.cells/cellsPerTouched/2)
	fits := cells.total <= a.grain.engine.streams.budget/shareOfTheBudget/cells.cost
	if !dense || !fits || a.grain.remote || at.cells*cells.cost < leastReadCost || cells.bands != nil || s.next >= cells.total {
		return prefetch{}, false
	}
	return prefetch{array: a, cells: cells, decode: moveOn(&s.next, min(cells.total, s.next+at.cells))}, true
}
