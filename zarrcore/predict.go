package zarrcore

import (
	"time"

	"github.com/zarrfs/zarrfs/cache"
	"github.com/zarrfs/zarrfs/zarrcore/internal/load"
	"github.com/zarrfs/zarrfs/zarrcore/internal/readahead"
	"github.com/zarrfs/zarrfs/zarrcore/internal/sched"
)

// forecast is a plan of the predictor's, which a batch carries out once its own loads have started.
type forecast struct {
	readahead.Plan
	array    *Array
	interest *load.Interest
}

// predict shows a read to the predictor.
func (e *Engine) predict(b *Batch, a *Array, box Box) forecast {
	reader, sample := b.reading.reader, a.units.sample
	// Streams leave room for the loads in flight, and for one load however large.
	capacity := e.Budget.ChunkBytes()
	read := readahead.Read{
		Array: readahead.Array{
			ID: a.id, Shape: a.Shape, Unit: a.units.shape, UnitBytes: sample.UnitBytes(), RequestUnits: sample.RequestUnits(),
			ShardRows: a.units.shardRows, Remote: a.units.remote, Divisible: !a.Type.Variable(),
		},
		Box: box, Reader: reader.id, Request: b.id, Bytes: b.bytes, Whole: reader.Whole, Time: time.Now(),
		Budget: cache.Retained(capacity, max(capacity/10*3, sample.LoadBytes())),
	}
	f, ended := e.observe(&read, sched.Flow{Reader: reader.id, Array: a.id}, reader.set.Opened())
	for _, interest := range ended {
		interest.Drop()
	}
	if f.array = a; !f.Isolated || f.interest != nil {
		reader.engine.Store(e)
	}
	return f
}

func (e *Engine) observe(read *readahead.Read, flow sched.Flow, opened time.Time) (f forecast, ended []*load.Interest) {
	e.predicting.Lock()
	defer e.predicting.Unlock()
	f.Plan = e.predictor.Observe(read)
	ended = takePrefetches(f.Ended)
	if f.Stream.Prefetches == nil && f.Prefetches() {
		f.Stream.Prefetches = e.loader.NewInterest(flow, false, opened)
	}
	f.interest, _ = f.Stream.Prefetches.(*load.Interest)
	return f, ended
}

// abandon cancels the prefetches of the streams that a reader has left, and that nobody has taken over.
func (e *Engine) abandon(reader uint64) {
	e.predicting.Lock()
	ended := takePrefetches(e.predictor.Abandon(reader))
	e.predicting.Unlock()
	for _, interest := range ended {
		interest.Drop()
	}
}

func takePrefetches(streams []*readahead.Stream) (interests []*load.Interest) {
	for _, s := range streams {
		if interest, ok := s.Prefetches.(*load.Interest); ok {
			interests, s.Prefetches = append(interests, interest), nil
		}
	}
	return interests
}

// start begins the prefetches. All are asked for before any starts, so that neighbours can share requests.
func (f *forecast) start(b *Batch) {
	defer f.interest.Start()
	f.cover(b, f.Decode, &purpose{interest: f.interest})
	f.cover(b, f.Fetch, &purpose{interest: f.interest, fetchOnly: true})
}

func (f *forecast) cover(b *Batch, span readahead.Span, p *purpose) {
	for _, box := range f.Grid.Boxes(span) {
		f.array.source.cover(b, f.array.region(box, nil, f.Grid.Bands, p))
	}
}
