package zarrcore

import (
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/zarrfs/zarrfs/cache"
	"github.com/zarrfs/zarrfs/internal/intmath"
	"github.com/zarrfs/zarrfs/zarrcore/internal/fresh"
	"github.com/zarrfs/zarrfs/zarrcore/internal/load"
	"github.com/zarrfs/zarrfs/zarrcore/internal/sched"
)

const (
	// maxWaitingPieces bounds the memory of a read that touches very many units.
	maxWaitingPieces = 1024
	// A tentative read is given up if it needs more loads, and more bytes, than these.
	tentativeLoads, tentativeBytes = 4, 1 << 20
)

// Batch is a set of reads. Pieces of cached units are copied at once, and the others by whoever loads their unit.
type Batch struct {
	reading   *Reading
	id        uint64
	bytes     int64
	reply     []byte // if set, the buffer of a Reply
	interests map[*Array]*load.Interest
	forecasts []forecast
	parts     []*piece // to be decoded without their units
	scratch   []load.Scratch
	after     []func()
	queued    int  // pieces since the last wait
	unstarted bool // some have come since the last start

	failed atomic.Bool
	// writing is held by loaders while they copy, and taken for good when the reader leaves.
	writing sync.RWMutex
	closed  bool

	mu      sync.Mutex
	pending int
	again   []*piece
	loans   []loan
	err     error
	settled chan struct{}
}

// Read adds a read of a box of an array of a fixed-size type into dst.
func (b *Batch) Read(a *Array, box Box, dst []byte) error {
	if a.Type.Variable() || int64(len(dst)) != box.Elements()*int64(a.Type.Size) {
		return fmt.Errorf("a box of %v of type %s does not fill %d bytes", box.Count, a.Type, len(dst))
	}
	if len(dst) > 0 && !b.readStaged(a, box, dst) {
		b.read(a, box, &target{bytes: dst, itemSize: a.Type.Size})
	}
	return nil
}

// ReadPart adds a read of the bytes from skip on of the one element in a box, so that a huge element is not copied whole.
func (b *Batch) ReadPart(a *Array, box Box, skip int, dst []byte) error {
	const smallElement = 256 // any that may have been converted is
	size := a.Type.Size
	if a.Type.Variable() || box.Elements() != 1 || skip+len(dst) > size {
		return fmt.Errorf("a box of %v of type %s is not one element with %d bytes from %d on", box.Count, a.Type, len(dst), skip)
	}
	if size <= smallElement {
		whole := make([]byte, size)
		b.read(a, box, &target{bytes: whole, itemSize: size})
		b.After(func() { copy(dst, whole[skip:]) })
	} else if len(dst) > 0 {
		b.read(a, box, &target{bytes: dst, itemSize: len(dst), before: skip, after: size - skip - len(dst)})
	}
	return nil
}

// After adds a step to run once all the reads have succeeded. Steps run in the order given.
func (b *Batch) After(step func()) { b.after = append(b.after, step) }

// Reading is for reads whose result is needed at once, to plan the batch.
func (b *Batch) Reading() *Reading {
	b.start() // or such a read could wait for a load that this batch has made and not started
	return b.reading.reader.Reading(b.reading.ctx)
}

func (b *Batch) read(a *Array, box Box, into *target) {
	if box.Elements() > 0 {
		b.readRegion(a, box, a.region(box, into, nil, nil))
	}
}

func (b *Batch) readRegion(a *Array, box Box, r region) {
	r, ok := r.clip(a.Shape, a.Fill)
	if !ok {
		return
	}
	if !a.units.shared || !b.reading.reader.InSeries {
		r = b.predicted(a, box, r)
	}
	a.source.cover(b, r)
}

// predicted shows the predictor a box of an array, and returns the box's region with its bands and its purpose.
func (b *Batch) predicted(a *Array, box Box, r region) region {
	if e := a.units.engine; e != nil {
		f := e.predict(b, a, box)
		if f.Prefetches() {
			b.forecasts = append(b.forecasts, f)
		}
		for axis, band := range f.Grid.Bands {
			r.axes[axis].band = band
		}
		r.purpose = &purpose{interest: b.interestIn(a), isolated: f.Isolated}
	}
	return r
}

// interestIn is the batch's loads from one array.
func (b *Batch) interestIn(a *Array) *load.Interest {
	if b.interests == nil {
		b.interests = map[*Array]*load.Interest{}
	}
	if b.interests[a] == nil {
		reader := b.reading.reader
		b.interests[a] = a.units.engine.loader.NewInterest(sched.Flow{Reader: reader.id, Array: a.id}, true, reader.set.Opened())
	}
	return b.interests[a]
}

// request serves a piece, or arranges for it to be served. It does not keep p.
func (b *Batch) request(p *piece) {
	a, key, set := p.array.loaded, p.key(), b.reading.reader.set
	if p.into == nil {
		p.interest.Prefetch(p.unit(key), fresh.Need{Until: set.Until()}, !p.fetchOnly)
		return
	}
	if p.expired != nil && !p.expired.Replaced() {
		b.revalidate(p, p.expired)
		return
	}
	for !b.useCached(p, key) {
		kept := p.kept()
		if p.isolated && p.since.IsZero() && a.CanDecodePart(p.corners()) {
			b.parts, b.queued = append(b.parts, kept), b.queued+1
			break
		}
		b.expect()
		if p.interest.Await(p.unit(key), func(e *load.Entry, err error) bool { return b.receive(kept, e, err) }) {
			break
		}
		b.settle(nil, nil)
	}
	if b.queued >= maxWaitingPieces {
		_ = b.wait() // the error is kept for the last wait
	}
}

// useCached deals with a piece if the cache has something of use for it.
func (b *Batch) useCached(p *piece, key load.Key) bool {
	entries := p.array.engine.loader.Cache
	e, err := p.array.loaded.Pin(key, b.reading.reader.set.Opened())
	if err != nil {
		b.expect()
		b.receive(p, nil, err)
	}
	if e == nil {
		return err != nil
	}
	consumed := false
	defer func() { entries.Unpin(e, consumed) }()
	switch o := e.Value.Object; {
	case b.reading.record(p.array, o, p.since):
		consumed = p.take(b, e)
	case o.Replaced():
		entries.Evict(e)
		return false
	default:
		b.revalidate(p, o)
	}
	return true
}

// decodeParts serves the isolated pieces without loading their units. Those for which that fails are requested again.
func (b *Batch) decodeParts() {
	const piecesPerGoroutine = 16 // one that hits the page cache takes about as long as starting another
	parts := b.parts
	if b.parts = nil; len(parts) == 0 || b.failed.Load() {
		return
	}
	goroutines := min(intmath.CeilDiv(len(parts), piecesPerGoroutine), 2*parts[0].array.engine.Processors)
	err := sched.Each(parts, goroutines, func(p *piece) error {
		first, last := p.corners()
		if !p.array.loaded.DecodePart(b.reading.ctx, first, last, func(data []byte, unit load.Unit) bool {
			current := b.reading.record(p.array, unit.Object, p.since)
			if current {
				p.copyBytes(unit.Strides, data)
			}
			return current
		}) {
			b.mu.Lock()
			defer b.mu.Unlock()
			b.again = append(b.again, p)
		}
		return nil
	})
	if err != nil {
		b.fail(err)
	}
}

// revalidate has an object checked with the store, and then the piece requested again.
func (b *Batch) revalidate(p *piece, o *fresh.Object) {
	kept := p.kept()
	b.expect()
	p.interest.Revalidate(p.array.loaded, o, p.unitBox(), func(_ *load.Entry, err error) bool { return b.receive(kept, nil, err) })
}

// receive is the load.Waiter of a piece.
func (b *Batch) receive(p *piece, e *load.Entry, err error) (consumed bool) {
	b.writing.RLock()
	defer b.writing.RUnlock()
	if b.closed {
		return false
	}
	var again *piece
	failure := cache.Guard(func() error {
		switch {
		case err != nil && p.into.inspect != nil:
			p.into.inspect(p, nil, err)
		case err != nil:
			return err
		case e == nil:
			again = p
		case !b.reading.record(p.array, e.Value.Object, p.since):
			again, p.expired = p, e.Value.Object
		default:
			consumed = p.take(b, e)
		}
		return nil
	})
	b.settle(again, failure)
	return consumed
}

// expect announces a call of settle.
func (b *Batch) expect() {
	b.queued, b.unstarted = b.queued+1, true
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.settled == nil {
		b.settled = make(chan struct{}, 1)
	}
	b.pending++
}

// settle ends the wait for one piece, which may have to be requested again.
func (b *Batch) settle(again *piece, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if again != nil {
		b.again = append(b.again, again)
	}
	if err != nil && b.err == nil {
		b.err = err
		b.failed.Store(true)
	}
	if b.pending--; b.pending == 0 || err != nil {
		select {
		case b.settled <- struct{}{}:
		default:
		}
	}
}

func (b *Batch) fail(err error) {
	b.expect()
	b.settle(nil, err)
}

// start begins the loads that the batch has made, and then those that it predicts.
func (b *Batch) start() {
	if b.costly() {
		b.fail(ErrCostly)
	}
	if b.unstarted {
		b.unstarted = false
		b.copyLoans() // a unit that has been consumed can then give its buffer to the loads
	}
	for _, interest := range b.interests {
		if b.failed.Load() {
			interest.Drop()
		}
		interest.Start()
	}
	forecasts := b.forecasts
	b.forecasts = nil
	for i := range forecasts {
		forecasts[i].start(b)
	}
}

// costly reports whether the batch needs more than its reader is prepared to wait for.
func (b *Batch) costly() bool {
	if b.reading.effort != Tentative {
		return b.reading.effort == CachedOnly && b.queued > 0
	}
	loads, bytes := 0, int64(0)
	for _, interest := range b.interests {
		n, size := interest.Unstarted()
		loads, bytes = loads+n, bytes+size
	}
	return loads > tentativeLoads && bytes > tentativeBytes
}

func (b *Batch) run(plan func(*Batch) error) error {
	if err := plan(b); err != nil {
		return err
	}
	if err := b.wait(); err != nil {
		return err
	}
	for _, step := range b.after {
		b.copyLoans() // a step may work on the buffer
		if step(); b.failed.Load() {
			return b.wait()
		}
	}
	return nil
}

// wait returns when every piece so far has been served, or at the first failure.
func (b *Batch) wait() error {
	for {
		b.start()
		b.decodeParts()
		b.mu.Lock()
		pending, err := b.pending, b.err
		var again []*piece
		if pending == 0 {
			again, b.again, b.queued = b.again, nil, 0
		}
		b.mu.Unlock()
		if err != nil || pending == 0 && len(again) == 0 {
			return err
		}
		for _, p := range again {
			b.request(p)
		}
		if pending > 0 {
			select {
			case <-b.settled:
			case <-b.reading.ctx.Done():
			}
		}
		if err := b.reading.ctx.Err(); err != nil {
			b.fail(err)
		}
	}
}

// close cancels the loads that only this batch wants, and keeps loaders out of the reader's buffers.
func (b *Batch) close() {
	for _, interest := range b.interests {
		interest.Drop()
	}
	b.writing.Lock()
	defer b.writing.Unlock()
	b.closed = true
	(&Reply{loans: b.loans}).Release()
	for _, s := range b.scratch {
		s.Return()
	}
}
