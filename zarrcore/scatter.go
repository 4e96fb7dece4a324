package zarrcore

// scatter notices a reader who jumps all over a local array that fits the memory. Such a reader will
// soon have wanted most chunks, one at a time, so the processors that would idle load one more for each read.
type scatter struct {
	previous          int64 // the first cell of the latest read
	forward, backward int64 // jumps
	next              int64 // the cell to prefetch
}

func (s *scatter) advance(a *Array, cells *cellGrid, low, high int64) (prefetch, bool) {
	const (
		leastJumps       = 4 // in each direction
		cellsPerJump     = 16
		leastCellBytes   = 1 << 20
		shareOfTheBudget = 2
	)
	near := 2 * (high - low + 1)
	from := s.previous
	switch s.previous = low; {
	case low > from+near:
		s.forward++
	case low < from-near:
		s.backward++
	default:
		return prefetch{}, false
	}
	dense := min(s.forward, s.backward) >= max(leastJumps, cells.total/cellsPerJump/2)
	fits := cells.total <= a.grain.engine.streams.budget/shareOfTheBudget/cells.cost
	if !dense || !fits || a.grain.remote || cells.cost < leastCellBytes || cells.bands != nil || s.next >= cells.total {
		return prefetch{}, false
	}
	s.next++
	return prefetch{array: a, cells: cells, decode: span{s.next - 1, 1}}, true
}
