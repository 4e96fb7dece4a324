package readahead

import "time"

// share is the memory that a stream may fill: what the others leave, and at least an equal part.
func (p *Predictor) share(s *Stream, budget int64) int64 {
	a, claimants := s.array, int64(p.claims.Len())
	if s.claimed == nil {
		claimants++
	}
	left := budget - (p.claimed - a.charge)
	if a.grid.bytes(a.grid.total) > left { // otherwise the array fits whole, however many read it
		left -= a.claimed - s.claim
	}
	return max(left, budget/claimants)
}

// bandShare is the memory for a layer of bands. All streams of the array get the same bands, so what one of them happens to
// leave does not count: each change of bands throws away all that was decoded.
func (p *Predictor) bandShare(s *Stream, budget int64) int64 {
	a, own := s.array, int64(1)
	for _, other := range a.streams {
		if other != s && other.claimed != nil {
			own++
		}
	}
	claimants := int64(p.claims.Len())
	if s.claimed == nil {
		claimants++
	}
	return max((budget-(p.claimed-a.charge))/own, budget/claimants, p.config.BandBytes)
}

// setClaim records the memory that a stream is going to fill.
func (p *Predictor) setClaim(s *Stream, bytes int64) {
	a := s.array
	a.claimed += bytes - s.claim
	s.claim = bytes
	p.claimed -= a.charge
	a.charge = min(a.claimed, a.grid.bytes(a.grid.total))
	p.claimed += a.charge
	switch {
	case bytes > 0 && s.claimed == nil:
		s.claimed = p.claims.PushBack(s)
	case bytes > 0:
		p.claims.MoveToBack(s.claimed)
	case s.claimed != nil:
		p.claims.Remove(s.claimed)
		s.claimed = nil
	}
}

func (p *Predictor) expireClaims(now time.Time) {
	for p.claims.Len() > 0 {
		oldest := p.claims.Front().Value.(*Stream)
		if now.Sub(oldest.lastRead) <= p.config.ClaimLifetime {
			return
		}
		p.setClaim(oldest, 0)
	}
}
