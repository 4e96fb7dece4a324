package zarrcore

import (
	"errors"
	"fmt"
	"hash/maphash"

	"github.com/zarrfs/zarrfs/cache"
	"github.com/zarrfs/zarrfs/shard"
	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/zarrcore/codec"
)

var indexSeed = maphash.MakeSeed()

// withIndex calls use, which must not block, with the cached index of the shard around a load at some
// depth. A nested shard lies at a range of the outer object. The index of an absent shard is nil.
func (s *Stored) withIndex(l *load, depth int, outer *object, within shard.Range, use func(*object, shard.Index)) (err error) {
	tiles := s.engine.tiles
	key := tileKey{array: s.identity, first: s.firstElement(l.tile.Start, depth), last: int64(-1 - depth)}
	fits := func(e *entry) bool { return outer == nil || e.Value.from == outer }
	for {
		used := make(chan bool, 1)
		e, mustLoad := tiles.Await(key, func(e *entry) bool {
			if err = e.Value.err; err == nil && fits(e) {
				use(e.Value.from, e.Data)
			}
			used <- err != nil || fits(e)
			return false
		})
		switch {
		case e == nil:
			if mustLoad {
				s.loadIndex(key, l, outer, within)
			}
			if <-used {
				return err
			}
		case fits(e) && !e.Value.from.replaced.Load():
			use(e.Value.from, e.Data)
			tiles.Unpin(e, false)
			return nil
		default:
			tiles.Discard(e)
		}
	}
}

func (s *Stored) loadIndex(key tileKey, l *load, outer *object, within shard.Range) {
	tiles, depth := s.engine.tiles, int(-1-key.last)
	result := item{}
	err := cache.Guard(func() error {
		from, index, err := s.fetchIndex(l, depth, outer, within)
		if err != nil {
			return err
		}
		result = item{Data: tiles.Allocate(len(index)), Value: tile{from: from}}
		copy(result.Data, index)
		return nil
	})
	if err != nil {
		result = item{Value: tile{err: fmt.Errorf("shard index: %w", err)}, Fleeting: true}
	}
	tiles.Finish(key, result)
}

func (s *Stored) fetchIndex(l *load, depth int, from *object, within shard.Range) (*object, shard.Index, error) {
	shape := s.boxAt(l.tile.Start, depth).Count
	if len(s.levels) == 0 {
		return s.fetchWrappedIndex(l, shape)
	}
	level := s.levels[depth]
	size, err := level.IndexSize(level.Geometry(shape))
	if err != nil {
		return nil, nil, err
	}
	stored := loan{tiles: s.engine.tiles}
	defer s.engine.admit(3 * size)()
	defer stored.release()
	if depth == 0 {
		if from, err = s.fetch(&stored, l.position, l.wanted, indexRequest(level, size)); err != nil || from.absent() {
			return from, nil, err
		}
		from.indexSum = maphash.Bytes(indexSeed, stored.data)
	} else {
		size = min(size, within.Length)
		if !level.IndexAtStart {
			within.Offset = within.End() - size
		}
		if err := from.fetchMore(&stored, within.Offset, size, l.wanted); err != nil {
			return nil, nil, err
		}
	}
	s.engine.Counters.ShardIndexLoads.Add(1)
	index, err := indexOf(level, shape, stored.data)
	return from, index, err
}

// fetchWrappedIndex gets the index of a shard that can only be read whole.
func (s *Stored) fetchWrappedIndex(l *load, shape []int64) (*object, shard.Index, error) {
	stored := loan{tiles: s.engine.tiles}
	defer s.engine.admit(2 * s.decodedBytes(shape))()
	defer stored.release()
	from, err := s.fetch(&stored, l.position, l.wanted, store.Request{Limit: s.storedLimit(shape)})
	if err != nil || from.absent() {
		return from, nil, err
	}
	s.engine.Counters.ShardIndexLoads.Add(1)
	level := s.chain.Sharding()
	data, err := level.Unwrap(stored.data, maxChunkBytes)
	if err != nil {
		return nil, nil, err
	}
	index, err := indexOf(level, shape, data)
	return from, index, err
}

func indexRequest(level *codec.Sharding, size int64) store.Request {
	if level.IndexAtStart {
		return store.Request{Length: size}
	}
	return store.Request{Offset: -size}
}

// indexOf decodes the index at one end of a shard's bytes.
func indexOf(level *codec.Sharding, shape []int64, data []byte) (shard.Index, error) {
	geometry := level.Geometry(shape)
	size, err := level.IndexSize(geometry)
	switch {
	case err != nil:
		return nil, err
	case int64(len(data)) < size:
		return nil, fmt.Errorf("a shard of %d bytes is shorter than its index of %d", len(data), size)
	case level.IndexAtStart:
		return level.DecodeIndex(data[:size], geometry)
	}
	return level.DecodeIndex(data[int64(len(data))-size:], geometry)
}

// recheckIndex stands in for a version check where the store has no sound versions: the ranges that
// were just fetched belong to the index if it is still the same.
func (s *Stored) recheckIndex(o *object, l *load) error {
	level := s.levels[0]
	size, err := level.IndexSize(level.Geometry(s.ObjectBox(o.position).Count))
	if err != nil {
		return err
	}
	stored := loan{tiles: s.engine.tiles}
	defer stored.release()
	if _, err := s.fetch(&stored, o.position, l.wanted, indexRequest(level, size)); err != nil {
		return err
	}
	if maphash.Bytes(indexSeed, stored.data) != o.indexSum {
		o.replaced.Store(true)
		return store.ErrChanged
	}
	return nil
}

// WithIndex calls use, which must not block, with the outermost index of the shard at a position of
// the stored grid, or with nil if that shard is absent.
func (r *Reading) WithIndex(s *Stored, position []int64, use func(shard.Index)) error {
	if s.Meta.Codecs.Sharding() == nil {
		return errors.New("the array is not sharded")
	}
	l := &load{array: s, tile: s.ObjectBox(position), position: position, wanted: clock()}
	for {
		var stale *object
		err := s.withIndex(l, 0, nil, shard.Range{}, func(from *object, index shard.Index) {
			if r.ledger.accept(from) {
				use(index)
			} else {
				stale = from
			}
		})
		if err == nil && stale != nil {
			err = stale.renew(r.ledger.openedAt())
		}
		if err != nil {
			return &ChunkError{Key: s.key(position), Err: err}
		}
		if stale == nil {
			return nil
		}
	}
}
