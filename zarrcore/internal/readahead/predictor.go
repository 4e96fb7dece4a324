package readahead

import (
	"container/list"
	"slices"
	"time"

	"github.com/zarrfs/zarrfs/zarrcore/grid"
)

// Read is one box that a reader wants.
type Read struct {
	Array Array
	// Box starts within the array.
	Box grid.Box
	// Reader names the open file, and Request its call, which may have several boxes and asks for so many Bytes in all.
	Reader, Request uint64
	Bytes           int64
	// Whole says that the reader is known to want all of the file, in order.
	Whole bool
	Time  time.Time
	// Budget is the memory that all streams together may fill.
	Budget int64
}

// Plan is what to do about a read.
type Plan struct {
	Stream *Stream
	// Grid has the bands to keep, and numbers the units of the spans.
	Grid *Grid
	// Isolated says that little else of the read's units is likely to be wanted.
	Isolated bool
	// Fetch is to be fetched ahead, and Decode to be decoded too.
	Fetch, Decode Span
	// Ended are streams whose prefetches are of no more use.
	Ended []*Stream
}

// Prefetches reports whether anything is to be loaded ahead.
func (p *Plan) Prefetches() bool { return !p.Fetch.Empty() || !p.Decode.Empty() }

// Predictor follows the streams of all readers.
//
// A stream belongs to whoever read last, and any reader can take it over. So it goes on across chunk files, a file that is
// opened anew for each step, and readers of one file whose requests the kernel mixes.
type Predictor struct {
	config     Config
	processors int64

	arrays  map[uint64]*arrayState
	streams list.List // the least recently used first
	claims  list.List // the same, of the streams that have a claim
	claimed int64     // the sum of the arrays' charges
}

// arrayState is what the streams of one array share. They share bands, so that they can share cached units.
type arrayState struct {
	id       uint64
	grid     *Grid
	streams  []*Stream // the most recently used first
	lastRead time.Time
	scatter  scatter
	claimed  int64 // the sum of the streams' claims
	charge   int64 // the same, but no more than the whole array takes
}

// New makes a predictor for a machine with so many processors.
func New(config Config, processors int) *Predictor {
	return &Predictor{config: config, processors: int64(processors), arrays: map[uint64]*arrayState{}}
}

// Observe notes a read, and plans for it.
func (p *Predictor) Observe(r *Read) Plan {
	var plan Plan
	p.expireClaims(r.Time)
	a := p.arrayOf(r, &plan)
	at := a.grid.locate(r.Box)
	s := p.streamOf(a, at, r, &plan)
	s.note(&p.config, a.grid, at, r)
	plan.Stream, plan.Isolated = s, s.isolated && !r.Whole

	share := p.share(s, r.Budget)
	switch {
	case p.fitBands(s, r, share, &plan):
	case r.Whole || s.sequential(&p.config):
		p.moveWindow(s, r, share, &plan)
	case plan.Isolated && !r.Array.Remote:
		plan.Decode = a.scatter.plan(&p.config, a.grid, at, r.Budget)
	case s.requests > 1 && !plan.Isolated:
		p.setClaim(s, min(share, a.grid.bytes(s.widest)))
	}
	plan.Grid = a.grid
	return plan
}

// Abandon says that a reader has left, and returns the streams that it read last. Their prefetches are to be cancelled.
// They are remembered, so that a program that opens the file again for its next step need not start slowly.
func (p *Predictor) Abandon(reader uint64) (left []*Stream) {
	for place := p.streams.Front(); place != nil; place = place.Next() {
		if s := place.Value.(*Stream); s.reader == reader {
			left = append(left, s)
		}
	}
	for _, s := range left {
		s.decoded, s.fetched = s.last+1, s.last+1
		p.setClaim(s, 0)
	}
	return left
}

func (p *Predictor) arrayOf(r *Read, plan *Plan) *arrayState {
	a := p.arrays[r.Array.ID]
	switch {
	case a == nil:
		a = &arrayState{id: r.Array.ID, grid: newGrid(&p.config, &r.Array, nil)}
		p.arrays[a.id] = a
	case a.grid.Bands != nil && r.Time.Sub(a.lastRead) > p.config.BandLifetime:
		p.regrid(a, r, nil, plan)
	case a.grid.unitBytes != r.Array.UnitBytes:
		a.grid = newGrid(&p.config, &r.Array, a.grid.Bands)
	}
	a.lastRead = r.Time
	return a
}

// streamOf finds the stream that a read continues, or starts one.
func (p *Predictor) streamOf(a *arrayState, at extent, r *Read, plan *Plan) *Stream {
	i := slices.IndexFunc(a.streams, func(s *Stream) bool { return s.continuedBy(&p.config, a.grid, at, r) })
	if i < 0 {
		s := &Stream{array: a, progress: startAt(at.low)}
		s.place = p.streams.PushBack(s)
		a.streams = append(a.streams, s)
		if dispensable := p.dispensable(a, r.Reader); dispensable != nil {
			p.end(dispensable, plan)
		}
		i = len(a.streams) - 1
	}
	s := a.streams[i]
	copy(a.streams[1:i+1], a.streams[:i])
	a.streams[0] = s
	p.streams.MoveToBack(s.place)
	return s
}

// dispensable is the stream that has to make way for a reader's new one, or nil. A reader pushes out only its own, and of
// those first the ones that have not gone on, so that reads at random do not end a sequential one.
func (p *Predictor) dispensable(a *arrayState, reader uint64) (found *Stream) {
	own := 0
	for _, s := range a.streams {
		if s.reader != reader {
			continue
		}
		if own++; found == nil || found.requests > 1 || s.requests == 1 {
			found = s
		}
	}
	switch {
	case own >= p.config.ReaderStreams:
		return found
	case p.streams.Len() > p.config.Streams:
		return p.streams.Front().Value.(*Stream)
	}
	return nil
}

func (p *Predictor) end(s *Stream, plan *Plan) {
	a := s.array
	p.setClaim(s, 0)
	p.streams.Remove(s.place)
	if a.streams = slices.DeleteFunc(a.streams, func(other *Stream) bool { return other == s }); len(a.streams) == 0 {
		delete(p.arrays, a.id)
	}
	if s.Prefetches != nil {
		plan.Ended = append(plan.Ended, s)
	}
}

// moveWindow plans the prefetches of a sequential stream, within its share of the memory.
func (p *Predictor) moveWindow(s *Stream, r *Read, share int64, plan *Plan) {
	c, g := &p.config, s.array.grid
	// A reader of planes needs the whole next layer at once, and each processor needs a unit.
	near := max(c.DecodeBytes/g.cost, s.widest, p.processors)
	if s.widest > g.layer/2 {
		near = max(near, g.layer)
	}
	// Once there are more streams than processors, what they wait for keeps those busy. Decoding further ahead would only fill
	// fresh memory, and run into what the next reader has read already.
	if streams := int64(p.claims.Len()); streams > p.processors {
		near = max(c.DecodeBytes/g.cost/streams, 1)
	}
	window, growth := near, c.LocalGrowth
	if r.Array.Remote {
		window, growth = max(near, min(c.FetchBytes/g.cost, c.FetchRequests*r.Array.RequestUnits)), c.RemoteGrowth
	}
	p.setClaim(s, min(share, g.bytes(s.widest+window)))
	fitting := share / g.cost
	limit := min(window, max(fitting-s.widest, fitting/16), c.WindowUnits)
	if window = limit; !r.Whole {
		window = min(window, s.earned(c, g, growth))
	}

	const decodeSteps, fetchSteps = 4, 2
	decodeTo := s.horizon(g, min(near, window), decodeSteps)
	if r.Array.Remote {
		fetchTo := s.horizon(g, window, fetchSteps)
		// A row of shards is waited for only if a reader earns it within half a layer, and it fits the window's limit.
		if rows := r.Array.ShardRows; rows > 1 && rows <= c.ShardGrowth*growth/2 && rows*g.row <= limit && g.Bands == nil {
			fetchTo = s.shardHorizon(g, rows*g.row, window, min(c.ShardGrowth*window, limit))
		}
		plan.Fetch = advance(&s.fetched, fetchTo)
		decodeTo = min(decodeTo, s.fetched)
	}
	plan.Decode = advance(&s.decoded, decodeTo)
}

// fitBands keeps the units thin enough for a stream's layer to fit its share, and reports whether it changed them.
// Cycling through more chunks than fit would decode each once for every plane.
func (p *Predictor) fitBands(s *Stream, r *Read, share int64, plan *Plan) bool {
	a, g := s.array, s.array.grid
	share = max(share, p.config.BandBytes)
	// A lone reader keeps one unit whatever its size, since decoding it has taken that memory already.
	alone := s.widest == 1 && (p.claims.Len() == 0 || p.claims.Len() == 1 && s.claim > 0)
	tooWide := g.bytes(s.widest) > share && !alone && r.Array.Divisible
	// Bands are widened only after a whole layer, so that readers who come and go do not keep changing them.
	tooThin := g.Bands != nil && share > 2*g.bytes(g.layer) && s.consumed(g) >= float64(g.layer)
	if !tooWide && !tooThin {
		return false
	}
	share = min(share, p.bandShare(s, r.Budget))
	bands := bandsWithin(&p.config, &r.Array, share)
	if slices.Equal(bands, g.Bands) || !tooWide && share <= 2*g.bytes(g.layer) {
		return false
	}
	p.regrid(a, r, bands, plan)
	return true
}

// regrid changes an array's bands. Its streams go on from where they are.
func (p *Predictor) regrid(a *arrayState, r *Read, bands []int64, plan *Plan) {
	a.grid, a.scatter = newGrid(&p.config, &r.Array, bands), scatter{}
	for _, s := range a.streams {
		unit := a.grid.unitOf(s.end - 1)
		// The reader comes back to what it has touched of this layer, and that must not look like another stream.
		begun := max(1, min(s.touched, unit%a.grid.layer+1))
		s.progress = progress{first: unit - begun + 1, last: unit, touched: begun, widest: begun, decoded: unit + 1, fetched: unit + 1}
		if s.Prefetches != nil {
			plan.Ended = append(plan.Ended, s)
		}
	}
}
