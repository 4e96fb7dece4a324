package readahead

// scatter notices a reader who jumps all over a local array that fits the memory. Such a reader will soon have wanted most
// units, a few at a time, so the processors that would idle load as many again for each read.
type scatter struct {
	previous          int64 // the first unit of the latest read
	forward, backward int64 // jumps
	next              int64 // the unit to load ahead
}

func (s *scatter) plan(c *Config, g *Grid, at extent, budget int64) Span {
	near := 2 * (at.high - at.low + 1)
	from := s.previous
	switch s.previous = at.low; {
	case at.low > from+near:
		s.forward++
	case at.low < from-near:
		s.backward++
	default:
		return Span{}
	}
	dense := min(s.forward, s.backward) >= max(c.ScatterJumps, g.total/at.units/c.ScatterShare/2)
	if !dense || g.Bands != nil || g.bytes(g.total) > budget/2 || g.bytes(at.units) < c.ScatterBytes {
		return Span{}
	}
	return advance(&s.next, min(g.total, s.next+at.units))
}
