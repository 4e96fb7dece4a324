package view

import (
	"container/list"
	"context"
	"fmt"
	"runtime"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/zarrfs/zarrfs/internal/allowance"
	"github.com/zarrfs/zarrfs/view/layout"
	"github.com/zarrfs/zarrfs/zarrcore"
)

// leastEvictableBytes is the footprint from which a layout is much larger than what it takes to make it again.
const leastEvictableBytes = 32 << 10

// evictable stands for a large layout. An open file cannot be evicted, and a program may hold any number of them.
// So it is the layouts that are dropped when there are too many, and laid out again when they are read.
type evictable struct {
	size       int64
	pool       *layoutPool
	slot       *layoutSlot
	rebuild    func(context.Context) (layout.Layout, error)
	rebuilding chan struct{} // a lock whose wait can be cancelled
}

// makeEvictable replaces the layout of b, which prepare gave under a snapshot.
func (v *View) makeEvictable(ctx context.Context, b *built, s *snapshot, prepare func(context.Context) (*recipe, error)) error {
	shared, err := v.share(ctx, s)
	if err != nil {
		return err
	}
	size, fingerprint, content := b.layout.Size(), b.fingerprint, b.content
	e := &evictable{size: size, pool: &v.layouts, slot: &layoutSlot{bytes: b.footprint}, rebuilding: make(chan struct{}, 1)}
	e.rebuild = func(ctx context.Context) (layout.Layout, error) {
		r, err := prepare(shared.attach(ctx))
		if err != nil {
			return nil, err
		}
		again, err := v.layOut(ctx, r, zap.NewNop())
		if err == nil && (r.fingerprint != fingerprint || again.Size() != size || !content.Revalidate(ctx, time.Now())) {
			err = fmt.Errorf("what the file was laid out from has changed: %w", zarrcore.ErrStale)
		}
		return again, err
	}
	v.layouts.put(e.slot, b.layout)
	runtime.AddCleanup(e, v.layouts.remove, e.slot)
	b.layout = e
	return nil
}

func (e *evictable) Size() int64 { return e.size }

func (e *evictable) Gather(b *zarrcore.Batch, dst []byte, offset int64) error {
	l, err := e.load(b.Reading().Context())
	if err != nil {
		return err
	}
	return l.Gather(b, dst, offset)
}

func (e *evictable) load(ctx context.Context) (layout.Layout, error) {
	if l := e.pool.get(e.slot); l != nil {
		return l, nil
	}
	select {
	case e.rebuilding <- struct{}{}:
		defer func() { <-e.rebuilding }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if l := e.pool.get(e.slot); l != nil {
		return l, nil
	}
	l, err := e.rebuild(ctx)
	if err == nil {
		e.pool.put(e.slot, l)
	}
	return l, err
}

// layoutPool holds the evictable layouts, and drops those that were read least recently.
type layoutPool struct {
	budget *allowance.Budget

	mu     sync.Mutex
	recent list.List // of *layoutSlot, newest first
	bytes  int64
}

// layoutSlot is apart from its evictable, so that the pool does not keep that alive.
type layoutSlot struct {
	bytes  int64
	layout layout.Layout // nil unless the slot is in the pool
	place  *list.Element
}

// charged is how much the memo and the inodes answer for. Only open files can keep more alive, and that is borrowed.
func (p *layoutPool) charged() int64 {
	return p.budget.Of(allowance.Metadata) + p.budget.Of(allowance.FileInodes)
}

func (p *layoutPool) get(s *layoutSlot) layout.Layout {
	p.mu.Lock()
	defer p.mu.Unlock()
	if s.layout != nil {
		p.recent.MoveToFront(s.place)
	}
	return s.layout
}

func (p *layoutPool) put(s *layoutSlot, l layout.Layout) {
	p.change(func() {
		for p.recent.Len() > 0 && p.bytes+s.bytes > p.charged()+p.budget.Memory/4 {
			oldest, _ := p.recent.Back().Value.(*layoutSlot)
			p.drop(oldest)
		}
		s.layout, s.place = l, p.recent.PushFront(s)
		p.bytes += s.bytes
	})
}

func (p *layoutPool) remove(s *layoutSlot) { p.change(func() { p.drop(s) }) }

func (p *layoutPool) drop(s *layoutSlot) {
	if s.layout != nil {
		p.recent.Remove(s.place)
		p.bytes -= s.bytes
		s.layout, s.place = nil, nil
	}
}

func (p *layoutPool) change(edit func()) {
	p.mu.Lock()
	before := p.bytes
	edit()
	growth := max(p.bytes, p.charged()) - max(before, p.charged())
	p.mu.Unlock()
	p.budget.Borrow(growth)
}
