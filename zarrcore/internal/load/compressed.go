package load

import (
	"context"
	"errors"
	"slices"

	"github.com/zarrfs/zarrfs/store"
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

// compressed describes the stored bytes of a chunk or block. They lie in a cached reply, which may hold those of its
// neighbours too. Copying them apart would touch twice the memory.
type compressed struct {
	absent bool
	reply  Key
	where  store.Range
	part   grid.Box // that they hold of an uncompressed chunk
}

// awaitCompressed arranges for a remote unit to be decoded once its stored bytes are here. If nobody is fetching those yet,
// it returns a load for them, which the caller starts.
func (l *load) awaitCompressed() *load {
	loader, stored := l.array.loader, l.array.compressed(l.box)
	for {
		_, cached, err := l.findCompressed(stored.Key, false)
		if err != nil {
			l.release(err)
			return nil
		}
		if cached {
			loader.submit(loader.decoders, []*load{l}, noBytes, func(ctx context.Context) {
				l.decodeWith(ctx, func() (item, error) { return l.decodeCached(stored.Key) })
			})
			return nil
		}
		if source, attached := l.dependOn(stored); attached {
			return source
		}
	}
}

// findCompressed looks stored bytes up in the cache, and drops them if they are known to be of no use.
func (l *load) findCompressed(key Key, consume bool) (unit Unit, cached bool, err error) {
	e, err := l.array.Pin(key, l.opened)
	if e == nil {
		return Unit{}, false, err
	}
	entries := l.array.loader.Cache
	defer entries.Unpin(e, consume)
	if e.Value.Object.Replaced() {
		entries.Evict(e)
		return Unit{}, false, nil
	}
	return e.Value, true, nil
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

var errEvicted = errors.New("the stored bytes have left the cache")

// decodeCached decodes from stored bytes in the cache, and evicts them if they prove damaged. They are held only now that the
// memory for decoding is there, or a queue of such loads could keep the whole cache from giving way.
func (l *load) decodeCached(key Key) (item, error) {
	unit, cached, _ := l.findCompressed(key, true)
	if !cached {
		return item{}, errEvicted
	}
	return l.decodeCompressed(unit)
}

func (l *load) decodeCompressed(unit Unit) (item, error) {
	entries, stored := l.array.loader.Cache, unit.compressed
	if stored.absent {
		return item{Value: Unit{Object: unit.Object}}, nil
	}
	reply := entries.Pin(stored.reply)
	if reply == nil {
		return item{}, errEvicted
	}
	entries.Hold(reply)
	entries.Unpin(reply, false)
	defer entries.Unhold(reply, reply.Value.Use.Add(stored.where.Length, reply.Value.Elements, true))
	l.part = stored.part
	result, err := l.decode(unit.Object, reply.Data[stored.where.Offset:stored.where.End()])
	if err != nil {
		entries.Evict(reply)
	}
	return result, err
}

// delivery says where a load's bytes lie in a reply.
type delivery struct {
	*load
	from    *fresh.Object
	where   store.Range
	present bool
}

// deliver ends loads whose bytes lie in a reply. All that is waiting for them is decoded before the job gives up its place,
// so that fetching cannot outrun decoding.
func (l *Loader) deliver(ctx context.Context, stored *reply, deliveries []delivery) {
	if len(deliveries) > 0 && deliveries[0].key.form == formCompressed {
		l.deliverCompressed(ctx, stored, deliveries)
		return
	}
	for _, d := range deliveries {
		if d.present {
			d.decodeWith(ctx, func() (item, error) { return d.decode(d.from, stored.data[d.where.Offset:d.where.End()]) })
		} else {
			d.finish(item{Value: Unit{Object: d.from}})
		}
	}
}

func (l *Loader) deliverCompressed(ctx context.Context, stored *reply, deliveries []delivery) {
	var replyKey Key
	if slices.ContainsFunc(deliveries, func(d delivery) bool { return d.present }) {
		wanted := int64(0)
		for _, d := range deliveries {
			wanted += d.where.Length
		}
		replyKey = Key{first: l.lastReply.Add(1), form: formReply}
		e := l.Cache.Insert(replyKey, item{Data: stored.keep(), Value: Unit{Use: new(Use), Elements: wanted}, Costly: true})
		l.Cache.Hold(e)
		l.Cache.Unpin(e, false)
		defer l.Cache.Unhold(e, false)
	}
	type dependent struct {
		*load
		on Unit
	}
	var dependents []dependent
	for _, d := range deliveries {
		unit := Unit{Object: d.from, compressed: &compressed{!d.present, replyKey, d.where, d.part}}
		e := l.Cache.Insert(d.key, item{Value: unit, Costly: true})
		_, waiting := d.end()
		l.Cache.Unpin(e, len(waiting) > 0)
		for _, each := range waiting {
			dependents = append(dependents, dependent{each, unit})
		}
	}
	// decodeWith ends its load whatever happens, so there is no error here.
	_ = sched.Each(dependents, l.options.Processors, func(d dependent) error {
		d.decodeWith(ctx, func() (item, error) { return d.decodeCompressed(d.on) })
		return nil
	})
}
