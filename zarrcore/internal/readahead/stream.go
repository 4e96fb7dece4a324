package readahead

import (
	"container/list"
	"math"
	"math/bits"
	"time"

	"github.com/zarrfs/zarrfs/internal/intmath"
)

// Stream is one reader's progress through an array.
type Stream struct {
	// Prefetches is the caller's: whatever it needs to cancel the stream's prefetches.
	Prefetches any

	array    *arrayState
	reader   uint64 // who read last
	request  uint64
	isolated bool // that request began with a small read that went on from no other
	lastRead time.Time
	place    *list.Element // in Predictor.streams
	claim    int64         // the memory that it has been promised
	claimed  *list.Element // in Predictor.claims

	progress
	end      int64 // the element after the latest read
	requests int64
	bytes    int64 // that those requests asked for
	advances int64 // the requests that touched a new unit
	advanced bool  // the latest request did
}

// progress is a stream's place in one grid.
type progress struct {
	first, last int64 // the units that it has touched
	touched     int64
	served      int64 // elements
	widest      int64 // the most units that were begun and not finished
	decoded     int64 // the first unit that is neither touched nor being decoded ahead
	fetched     int64 // the same, counting units that are only being fetched
}

func startAt(unit int64) progress { return progress{first: unit, last: unit - 1} }

// consumed is how many units' worth of elements the stream has read.
func (p *progress) consumed(g *Grid) float64 { return float64(p.served) / g.unitElements }

// continuedBy reports whether a read belongs to the stream. Reads may come a little out of order, and may return to any
// unit of the present layer.
func (s *Stream) continuedBy(c *Config, g *Grid, at extent, r *Read) bool {
	if r.Bytes <= c.SmallReadBytes && r.Request != s.request {
		return at.first == s.end || at.low == s.last+1 || s.repeatedBy(at)
	}
	disorder := min(int64(s.consumed(g))/2, c.DisorderBytes/g.cost)
	// At the end of a layer, a read that comes a little early may lie in any unit of the next.
	if at.first >= s.end && float64(at.first-s.end) < float64(disorder)*g.unitElements {
		return true
	}
	slack := at.high - at.low + disorder
	nextPlane := at.low%g.layer == 0 && s.requests > 1
	return at.low <= s.decoded+slack && at.high >= s.last-g.layer-slack-1 && (at.high >= s.first || nextPlane)
}

// repeatedBy reports whether a read is the latest one again, as after one that was given up.
func (s *Stream) repeatedBy(at extent) bool { return s.requests > 0 && at.last+1 == s.end }

// note moves the stream on by a read.
func (s *Stream) note(c *Config, g *Grid, at extent, r *Read) {
	if s.repeatedBy(at) {
		s.reader, s.request, s.lastRead = r.Reader, r.Request, r.Time
		return
	}
	if r.Request != s.request {
		s.isolated = r.Bytes <= c.SmallReadBytes && (at.first != s.end || s.requests == 0)
		s.request, s.advanced = r.Request, false
		s.requests++
		s.bytes += r.Bytes
	}
	s.reader, s.lastRead, s.end = r.Reader, r.Time, at.last+1
	s.served += at.elements
	if at.high < s.first { // it began in the middle of a plane
		s.touched, s.first = s.touched+s.first-at.low, at.low
		s.widest = min(g.layer, s.touched)
	}
	if at.high <= s.last {
		return
	}
	if !s.advanced {
		s.advanced = true
		s.advances++
	}
	s.touched += min(at.units, at.high-s.last)
	s.last, s.decoded = at.high, max(s.decoded, at.high+1)
	s.fetched = max(s.fetched, s.decoded)
	s.widest = max(s.widest, min(g.layer, s.touched-int64(math.Round(s.consumed(g)))), 1)
}

// sequential reports whether the stream has shown that it goes on.
func (s *Stream) sequential(c *Config) bool {
	return s.advances >= c.StartUnits || s.touched >= c.StartUnits && s.requests > 1 && s.bytes >= c.StartBytes
}

// earned is how many units ahead the stream has earned by what it has read.
func (s *Stream) earned(c *Config, g *Grid, growth int64) int64 {
	units := growth * max(1, max(s.advances, int64(s.consumed(g)))-c.StartUnits+1)
	// One index of the first axis (a day, a granule) is often all that a reader wants.
	if s.last/g.row-s.first/g.row < 2 && s.served <= g.indexElements+g.indexElements/2 {
		return min(units, intmath.RoundUp(s.last+1, g.row)-s.last-1)
	}
	return units
}

// horizon is where a window of so many units ends. It moves in aligned steps of up to a part of the window: sub-chunks that
// are asked for together can share requests, and shards mostly hold a power of two of rows.
func (s *Stream) horizon(g *Grid, window, parts int64) int64 {
	next := s.last + 1
	if window >= g.total-next {
		return g.total
	}
	end, step := next+window, powerOfTwoBelow(window/parts)
	if rows := window / parts / g.row; rows > 0 {
		step = g.row * powerOfTwoBelow(rows)
	}
	if step < g.row {
		return end - end%g.row%step
	}
	return end - end%step
}

// shardHorizon is where a window ends if it takes only whole rows of shards, each of so many units, and may be stretched for
// that. Short of the first such row, it stays in the present row of units.
func (s *Stream) shardHorizon(g *Grid, shards, window, stretched int64) int64 {
	next := s.last + 1
	end := min(intmath.RoundUp(next+window, shards), g.total)
	if end > next+stretched {
		end = (next + stretched) / shards * shards
	}
	return max(end, min(next+window, intmath.RoundUp(next, g.row)))
}

func powerOfTwoBelow(n int64) int64 { return 1 << (bits.Len64(uint64(max(n, 1))) - 1) }

// advance moves a frontier on, if it has not got so far yet, and returns the units that it passed.
func advance(frontier *int64, to int64) Span {
	passed := Span{*frontier, max(*frontier, to)}
	*frontier = passed.End
	return passed
}
