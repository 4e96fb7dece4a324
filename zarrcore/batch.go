package zarrcore

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/zarrfs/zarrfs/cache"
)

const (
	// maxQueuedPieces bounds the memory of a read that touches very many chunks.
	maxQueuedPieces = 4096
	// failureMemory spares the store the kernel's retries of a failed page.
	failureMemory = time.Second
)

// Batch is a set of reads. Pieces of cached chunks are copied at once; the others are copied by
// whoever loads their chunk, while it is still in that processor's cache.
type Batch struct {
	reading  *Reading
	habit    habit
	claimed  []*load // not started yet
	forecast []prefetch
	after    []func()
	queued   int

	failed atomic.Bool
	// writing is held by loaders while they copy, and taken for good when the reader leaves.
	writing sync.RWMutex
	closed  bool

	mu      sync.Mutex
	pending int
	again   []*piece
	err     error
	settled chan struct{}
}

// Read adds a read of a box of an array of a fixed-size type into dst.
func (b *Batch) Read(a *Array, box Box, dst []byte) error {
	if a.Type.Variable() || int64(len(dst)) != box.Elements()*int64(a.Type.Size) {
		return fmt.Errorf("a box of %v of type %s does not fill %d bytes", box.Count, a.Type, len(dst))
	}
	if len(dst) > 0 {
		b.read(a, box, &target{bytes: dst, itemSize: a.Type.Size})
	}
	return nil
}

// After adds a step to run once all the reads have succeeded. Steps run in the order given.
func (b *Batch) After(step func()) { b.after = append(b.after, step) }

// Reading is for reads whose result is needed at once, to plan the batch.
func (b *Batch) Reading() *Reading {
	b.startLoads() // or such a read could wait for a chunk that this batch has claimed
	return b.reading
}

func (b *Batch) read(a *Array, box Box, into *target) {
	if box.Elements() == 0 {
		return
	}
	inside, ok := box.region(into).clip(a.Shape, a.Fill)
	if !ok {
		return
	}
	if a.grain.engine != nil {
		if next, ok := a.ahead.observe(a, &inside, &b.habit); ok {
			b.forecast = append(b.forecast, next)
		}
	}
	a.source.cover(b, inside)
}

// request serves a piece, or arranges for it to be served. It does not keep p.
func (b *Batch) request(p *piece) {
	tiles, key := p.array.engine.tiles, p.key()
	if p.into == nil {
		if p.aim == aimFetch && p.array.usesParcels() && !tiles.Has(key) {
			key = p.array.parcelKey(p.tileBox().Start)
		}
		if tiles.Claim(key) {
			b.claim(p, key)
		}
		return
	}
	if e := tiles.Pin(key); e != nil && b.useCached(p, e) {
		return
	}
	if p.aim == aimGlance {
		if g, ok := planGlance(p); ok {
			g.serve(b)
			return
		}
	}
	kept := p.clone()
	for {
		b.expect()
		e, mustLoad := tiles.Await(key, func(e *entry) bool { return b.receive(kept, e) })
		if mustLoad {
			b.claim(p, key)
		}
		if e == nil {
			break
		}
		b.settle(nil, nil)
		if b.useCached(p, e) {
			return
		}
	}
	if b.queued >= maxQueuedPieces {
		_ = b.wait() // the error is kept for the last wait
	}
}

func (p *piece) clone() *piece {
	kept := *p
	kept.cuts = slices.Clone(p.cuts)
	return &kept
}

func (b *Batch) claim(p *piece, key tileKey) {
	b.claimed = append(b.claimed, &load{array: p.array, key: key, tile: p.tileBox(), wanted: clock(), speculative: p.into == nil})
}

// useCached deals with a piece whose tile is in the cache, and unpins the tile. If the tile is of no
// use it is discarded, and the result is false.
func (b *Batch) useCached(p *piece, e *entry) bool {
	tiles, t, ledger := p.array.engine.tiles, &e.Value, b.reading.ledger
	spent := false
	switch {
	case t.err != nil && (t.failed < ledger.openedAt() || clock()-t.failed > failureMemory):
		tiles.Discard(e)
		return false
	case t.err != nil:
		b.expect()
		b.receive(p, e)
	case ledger.accept(t.from):
		defer func() { tiles.Unpin(e, spent) }()
		spent = p.take(e)
		return true
	case t.from.replaced.Load():
		tiles.Discard(e)
		return false
	default:
		b.expect()
		b.renew(p.clone(), t.from)
	}
	tiles.Unpin(e, false)
	return true
}

// receive serves a waiting piece from a load that has just finished.
func (b *Batch) receive(p *piece, e *entry) (spent bool) {
	b.writing.RLock()
	defer b.writing.RUnlock()
	switch t := &e.Value; {
	case b.closed:
	case t.err != nil && t.speculative:
		b.settle(p, nil)
	case t.err != nil && p.into.inspect == nil:
		b.settle(nil, t.err)
	case t.err == nil && !b.reading.ledger.accept(t.from):
		b.renew(p, t.from)
	default:
		b.settle(nil, cache.Guard(func() error {
			spent = p.take(e)
			return nil
		}))
	}
	return spent
}

// renew checks with the store on an object that is too old, and then has the piece requested again.
func (b *Batch) renew(p *piece, o *object) {
	o.array.workers.submit(false, func() {
		if err := o.renew(b.reading.ledger.openedAt()); err != nil {
			b.settle(nil, &ChunkError{Key: o.array.key(o.position), Err: err})
		} else {
			b.settle(p, nil)
		}
	})
}

// expect announces a call of settle.
func (b *Batch) expect() {
	b.queued++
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

// startLoads starts what the batch has claimed, and then what it predicts.
func (b *Batch) startLoads() {
	for {
		if claimed := b.claimed; len(claimed) > 0 {
			b.claimed = nil
			start(slices.DeleteFunc(claimed, (*load).startFromParcel))
		}
		if len(b.forecast) == 0 {
			return
		}
		forecast := b.forecast
		b.forecast = nil
		for _, next := range forecast {
			next.cover(b)
		}
	}
}

// wait returns when every piece so far has been served, or at the first failure.
func (b *Batch) wait() error {
	for {
		b.startLoads()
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
				b.expect()
				b.settle(nil, b.reading.ctx.Err())
			}
		}
	}
}

// close starts any loads that others may be waiting for, and keeps loaders out of the reader's buffers.
func (b *Batch) close() {
	b.forecast = nil
	b.startLoads()
	b.writing.Lock()
	defer b.writing.Unlock()
	b.closed = true
}
