package load

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"

	"github.com/zarrfs/zarrfs/shard"
	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/zarrcore/codec"
	"github.com/zarrfs/zarrfs/zarrcore/internal/fresh"
)

var indexSeed = maphash.MakeSeed()

// shardAt is the shard around a point at some depth. A nested one lies at a range of one version of the stored object.
type shardAt struct {
	point  []int64
	depth  int
	outer  *fresh.Object
	within store.Range
	reload bool
}

func (a *Array) indexKey(point []int64, depth int) Key {
	return Key{family: a.family, first: a.firstElement(point, depth), form: formIndex + form(depth)}
}

// withIndex calls use, which must not block, with the cached index of a shard. The index of an absent shard has no data.
func (a *Array) withIndex(ctx context.Context, at shardAt, use func(*Entry)) error {
	entries, key := a.loader.Cache, a.indexKey(at.point, at.depth)
	useAndUnpin := func(e *Entry) {
		defer entries.Unpin(e, false)
		use(e)
	}
	for used := false; !used; {
		if e := entries.Pin(key); e != nil {
			if o := e.Value.Object; !o.Replaced() && (at.outer == nil || o == at.outer) && o.CheckedBy(a.Source) {
				useAndUnpin(e)
				return nil
			}
			entries.Discard(e)
		}
		err := a.loader.indexes.Do(ctx, loadKey{key, a.Source.Reader}, func() error {
			if entries.Has(key) {
				return nil
			}
			result, err := a.loadIndex(ctx, at)
			if used = err == nil; used {
				useAndUnpin(entries.Insert(key, result))
			}
			return err
		})
		if err != nil {
			return fmt.Errorf("shard index: %w", err)
		}
	}
	return nil
}

// forgetIndexes drops the indexes that led to a failure. The shard may have been half written, and nothing else would make
// anybody look at it again.
func (a *Array) forgetIndexes(point []int64) {
	for depth := range a.levels {
		if e := a.loader.Cache.Pin(a.indexKey(point, depth)); e != nil {
			a.loader.Cache.Discard(e)
		}
	}
}

// loadIndex fetches and decodes an index. A remote one that fails to decode is fetched once more, past any cache.
func (a *Array) loadIndex(ctx context.Context, at shardAt) (item, error) {
	level, shape := a.whole.Sharding(), a.boxAt(at.point, at.depth).Count
	if len(a.levels) > 0 {
		level = a.levels[at.depth]
	}
	stored := &reply{loader: a.loader}
	defer stored.release()
	from, err := a.fetchIndex(ctx, stored, at, level, shape)
	if err != nil || from.Absent() {
		return item{Value: Unit{Object: from}}, err
	}
	a.loader.Counters.ShardIndexLoads.Add(1)
	data, err := level.Unwrap(stored.data, maxChunkBytes)
	var index shard.Index
	if err == nil {
		index, err = level.IndexOf(data, level.Geometry(shape))
	}
	if err != nil && a.Remote && !at.reload {
		stored.release()
		at.reload = true
		return a.loadIndex(ctx, at)
	} else if err != nil {
		return item{}, err
	}
	unit := Unit{Object: from, indexSum: maphash.Bytes(indexSeed, stored.data)}
	return item{Data: append(a.loader.Cache.Allocate(len(index))[:0], index...), Value: unit}, nil
}

func (a *Array) fetchIndex(ctx context.Context, into *reply, at shardAt, level *codec.Sharding, shape []int64) (*fresh.Object, error) {
	position := a.positionOf(at.point)
	if len(a.levels) == 0 { // the shard can only be read whole
		into.extra = a.decodedBytes(shape)
		return a.fetch(ctx, into, position, store.Request{Limit: a.storedLimit(shape), Reload: at.reload})
	}
	place, err := level.IndexPlace(level.Geometry(shape))
	if err != nil {
		return nil, err
	}
	if into.extra = 2 * place.Size; at.depth == 0 {
		request := place.Request()
		request.Reload = at.reload
		return a.fetch(ctx, into, position, request)
	}
	where, err := place.Within(at.within)
	if err != nil {
		return nil, err
	}
	return at.outer, a.fetchMore(ctx, into, position, at.outer, where, at.reload)
}

// recheckIndex stands in for a version check where the store has no sound versions: the ranges that were just fetched belong
// to the index if it is still the same.
func (a *Array) recheckIndex(ctx context.Context, point []int64, o *fresh.Object, sum uint64) error {
	stored := &reply{loader: a.loader, nested: true}
	defer stored.release()
	if _, err := a.fetchIndex(ctx, stored, shardAt{point: point}, a.levels[0], a.boxAt(point, 0).Count); err != nil {
		return err
	}
	if maphash.Bytes(indexSeed, stored.data) != sum {
		o.Replace()
		return store.ErrChanged
	}
	return nil
}

// WithIndex calls use, which must not block, with the outermost index of the shard at a position of the stored grid, or with
// nil if that shard is absent. For as long as use refuses the index's object, that is revalidated.
func (a *Array) WithIndex(ctx context.Context, position []int64, use func(*fresh.Object, shard.Index) bool) error {
	if a.whole.Sharding() == nil {
		return errors.New("the array is not sharded")
	}
	for {
		var refused *fresh.Object
		err := a.withIndex(ctx, shardAt{point: a.ObjectBox(position).Start}, func(e *Entry) {
			if !use(e.Value.Object, e.Data) {
				refused = e.Value.Object
			}
		})
		if err == nil && refused != nil {
			err = refused.Revalidate(ctx, a.Source)
		}
		if err != nil {
			return &ChunkError{Key: a.ObjectKey(position), Err: err}
		}
		if refused == nil {
			return nil
		}
	}
}
