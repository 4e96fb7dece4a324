package load

import (
	"context"
	"errors"

	"github.com/zarrfs/zarrfs/zarrcore/grid"
	"github.com/zarrfs/zarrfs/zarrcore/internal/fresh"
	"github.com/zarrfs/zarrfs/zarrcore/internal/sched"
)

// A remote unit takes two loads. One fetches its chunk into the cache as it is stored, and the other, which depends on the
// first, decodes it. So bands of a chunk, and other files of the same array, cost no further requests.

// compressed names the stored bytes that a unit is decoded from.
func (a *Array) compressed(unit grid.Box) Wanted {
	box := boxOf(unit.Start, a.UnitSpan).ClippedTo(a.Meta.Shape)
	return Wanted{Array: a, Key: a.keyOf(box, formCompressed), Box: box}
}

// awaitCompressed arranges for a remote unit to be decoded once its stored bytes are here. If nobody is fetching those yet,
// it returns a load for them, which the caller starts.
func (l *load) awaitCompressed() *load {
	a, loader := l.array, l.array.loader
	stored := a.compressed(l.box)
	key := stored.Key
	for {
		e, err := l.pinCompressed(key)
		if err != nil {
			l.release(err)
			return nil
		}
		if e != nil {
			loader.Cache.Unpin(e, false)
			loader.submit(loader.decoders, []*load{l}, noBytes, func(ctx context.Context) { l.decodeCached(ctx, key) })
			return nil
		}
		if source, attached := l.dependOn(stored); attached {
			return source
		}
	}
}

// pinCompressed returns the stored bytes, unless they are known to be of no use.
func (l *load) pinCompressed(key Key) (*Entry, error) {
	e, err := l.array.Pin(key, l.opened)
	if e != nil && e.Value.Object.Replaced() {
		l.array.loader.Cache.Discard(e)
		return nil, nil
	}
	return e, err
}

// dependOn makes the load wait for that of its stored bytes, unless they are cached by now. It returns that load if it is new.
func (l *load) dependOn(stored Wanted) (made *load, attached bool) {
	loader := l.array.loader
	loader.mu.Lock()
	defer loader.mu.Unlock()
	if l.leaveJob(); !l.ended && l.interests == 0 {
		l.cancel()
	}
	if l.ended {
		return nil, true
	}
	source, isNew := loadOf(stored, l.flow, l.demand, l.opened)
	if source == nil {
		return nil, false
	}
	l.source, source.dependents = source, append(source.dependents, l)
	if !isNew {
		return nil, true
	}
	source.reload = l.reload
	return source, true
}

// decodeCached is the job of a load whose stored bytes were in the cache when it was started.
func (l *load) decodeCached(ctx context.Context, key Key) {
	loader := l.array.loader
	// The bytes are held only once the memory is there, or a queue of such jobs could keep the whole cache from giving way.
	l.decodeWith(ctx, func() (item, error) {
		e, _ := l.pinCompressed(key)
		if e == nil {
			return item{}, errEvicted
		}
		loader.Cache.Hold(e)
		defer loader.Cache.Unhold(e, true)
		return l.decodeHeld(e)
	})
}

var errEvicted = errors.New("the stored bytes have left the cache")

// decodeHeld decodes from a held entry of stored bytes, which it evicts if they prove damaged.
func (l *load) decodeHeld(e *Entry) (item, error) {
	if e.Value.absent {
		return item{Value: Unit{Object: e.Value.Object}}, nil
	}
	l.part = e.Value.part
	result, err := l.decode(e.Value.Object, e.Data)
	if err != nil {
		l.array.loader.Cache.Evict(e)
	}
	return result, err
}

// delivery is the stored bytes for one load.
type delivery struct {
	*load
	from    *fresh.Object
	data    []byte
	present bool
}

// deliver ends loads whose bytes lie in a reply. All that is waiting for them is decoded before the job gives up its place,
// so that fetching cannot outrun decoding.
func (l *Loader) deliver(ctx context.Context, stored *reply, deliveries []delivery) {
	type dependent struct {
		*load
		on *Entry
	}
	var dependents []dependent
	for _, d := range deliveries {
		switch {
		case d.key.form == formCompressed:
			result := item{Value: Unit{Object: d.from, part: d.part, absent: !d.present}, Costly: true}
			if len(d.data) > 0 {
				result.Data = stored.keep(d.data)
			}
			e := l.Cache.Insert(d.key, result)
			l.Cache.Hold(e)
			_, waiting := d.end()
			defer l.Cache.Unhold(e, len(waiting) > 0)
			for _, each := range waiting {
				dependents = append(dependents, dependent{each, e})
			}
		case d.present:
			d.decodeWith(ctx, func() (item, error) { return d.decode(d.from, d.data) })
		default:
			d.finish(item{Value: Unit{Object: d.from}})
		}
	}
	// decodeWith ends its load whatever happens, so there is no error here.
	_ = sched.Each(dependents, l.options.Processors, func(d dependent) error {
		d.decodeWith(ctx, func() (item, error) { return d.decodeHeld(d.on) })
		return nil
	})
}
