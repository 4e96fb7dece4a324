package zarrcore

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/zarrfs/zarrfs/shard"
	"github.com/zarrfs/zarrfs/store"
)

// load is the duty to finish one tile.
type load struct {
	array       *Stored
	key         tileKey
	tile        Box
	wanted      time.Duration
	speculative bool
	fromParcel  bool

	// Set once the load runs.
	position []int64     // of the stored object
	chunk    Box         // at its declared shape
	where    shard.Range // of a sub-chunk or its block, in the shard
	part     Box         // that block
}

// start hands loads to the workers, those of one shard together.
func start(loads []*load) {
	type shardKey struct {
		array *Stored
		first int64
	}
	var groups [][]*load
	byShard := map[shardKey]int{}
	for _, l := range loads {
		s := l.array
		if len(s.levels) == 0 {
			s.workers.submit(l.speculative, l.runUnsharded)
			continue
		}
		key := shardKey{s, s.firstElement(l.tile.Start, 0)}
		if _, known := byShard[key]; !known {
			byShard[key] = len(groups)
			groups = append(groups, nil)
		}
		groups[byShard[key]] = append(groups[byShard[key]], l)
	}
	for _, group := range groups {
		shardLoads{loads: group}.submit()
	}
}

// firstElement is the row-major number of the element that starts the shard or sub-chunk around a point.
func (s *Stored) firstElement(point []int64, depth int) (first int64) {
	for axis, index := range point {
		first += s.spanAt(axis, index, depth).start * s.strides[axis]
	}
	return first
}

func (s *Stored) positionOf(point []int64) []int64 {
	position := make([]int64, len(point))
	for axis, index := range point {
		position[axis], _, _ = s.Meta.Grid[axis].Find(index)
	}
	return position
}

func (l *load) locate() {
	l.position, l.chunk = l.array.positionOf(l.tile.Start), l.array.boxAt(l.tile.Start, len(l.array.levels))
}

func (l *load) runUnsharded() {
	s := l.array
	l.locate()
	stored := loan{tiles: s.engine.tiles}
	defer s.engine.admit(l.fetchedBytes() + l.workingBytes())()
	defer stored.release()
	if s.blockShape != nil {
		l.runBlock(&stored)
		return
	}
	from, err := s.fetch(&stored, l.position, l.wanted, store.Request{Limit: s.storedLimit(l.chunk.Count)})
	if err != nil || from.absent() {
		l.finish(item{Value: tile{from: from}}, err)
		return
	}
	l.finish(l.decodeChunk(from, stored.data))
}

// storedLimit is more than any codecs make of a chunk, so that a stray huge object is never read.
func (s *Stored) storedLimit(shape []int64) int64 {
	if s.Meta.Type.Variable() || s.chain.Sharding() != nil {
		return 2 * maxChunkBytes
	}
	return 16*s.decodedBytes(shape) + 1<<20
}

// fetchedBytes is about the most that the load fetches, if that is not known from an index.
func (l *load) fetchedBytes() int64 {
	if l.array.blockShape != nil {
		return l.array.decodedBytes(l.array.blockShape)
	}
	return l.array.decodedBytes(l.chunk.Count)
}

// workingBytes is the memory that decoding takes.
func (l *load) workingBytes() int64 {
	decoded := l.fetchedBytes()
	if l.key.isParcel() {
		return decoded
	}
	bytes := decoded + l.array.chain.Scratch(decoded)
	if band := l.array.decodedBytes(l.tile.Count); band < decoded {
		bytes += band
	}
	return bytes
}

// runBlock fetches part of an uncompressed chunk. Its size shows whether it is an edge chunk stored
// clipped, whose blocks lie elsewhere.
func (l *load) runBlock(stored *loan) {
	s := l.array
	shape := l.chunk.Count
	for range maxAttempts {
		block, where := l.block(shape)
		from, err := s.fetch(stored, l.position, l.wanted, store.Request{Offset: where.Offset, Length: where.Length})
		if err != nil || from.absent() {
			l.finish(item{Value: tile{from: from}}, err)
			return
		}
		actual, err := l.plainShape(from.info.Size)
		if err != nil {
			l.finish(item{}, err)
			return
		}
		if slices.Equal(actual, shape) {
			l.finish(l.decodeBlock(from, stored.data, block))
			return
		}
		shape = actual
	}
	l.finish(item{}, store.ErrChanged)
}

// plainShape is the shape at which an uncompressed chunk of a given size is stored.
func (l *load) plainShape(size int64) ([]int64, error) {
	for _, shape := range [][]int64{l.chunk.Count, l.chunk.clippedTo(l.array.Meta.Shape).Count} {
		if l.array.decodedBytes(shape) == size {
			return shape, nil
		}
	}
	return nil, fmt.Errorf("it has %d bytes instead of %d", size, l.array.decodedBytes(l.chunk.Count))
}

// block finds the tile's block in an uncompressed chunk that is stored at the given shape.
func (l *load) block(shape []int64) (Box, shard.Range) {
	s := l.array
	block := Box{Start: make([]int64, len(shape)), Count: make([]int64, len(shape))}
	order, _ := s.chain.Plain()
	first := int64(0)
	for _, axis := range order {
		found := span{l.chunk.Start[axis], shape[axis]}.part(l.tile.Start[axis], s.blockShape[axis])
		block.Start[axis], block.Count[axis] = found.start, found.edge
		first = first*shape[axis] + found.start - l.chunk.Start[axis]
	}
	return block, shard.Range{Offset: first * int64(s.Meta.Type.Size), Length: s.decodedBytes(block.Count)}
}

// finish puts the tile, or the failure, in the cache, and so serves those who wait.
func (l *load) finish(result item, err error) {
	s := l.array
	if err != nil {
		// A reader tries a failed prefetch again, unless that would only wait out a second timeout.
		retry := l.speculative && s.workers.outageSince(l.wanted) == nil
		s.engine.tiles.Finish(l.key, item{Value: tile{err: l.explain(err), failed: clock(), speculative: retry}, Fleeting: retry})
		return
	}
	result.Costly = l.key.isParcel() || l.worthKeeping()
	result.Value.use = &use{}
	s.engine.tiles.Finish(l.key, result)
}

// worthKeeping reports whether a tile should stay once it has been served: if it would have to be fetched
// again, if its array is tiny or is being read a second time, or if little has been loaded at all.
func (l *load) worthKeeping() bool {
	const tinyBytes, littleBytes = 256 << 10, 16 << 20
	s := l.array
	again := s.loaded.Add(l.tile.Elements()) > product(s.Meta.Shape)
	tiny := product(s.Meta.Shape) <= tinyBytes/int64(s.Meta.Type.Size)
	return s.remote && !l.fromParcel || tiny || again || s.engine.Counters.BytesDecoded.Load() <= littleBytes
}

func (l *load) explain(err error) error {
	s := l.array
	if errors.Is(err, ErrStale) {
		return err
	}
	if len(s.levels) == 0 {
		return &ChunkError{Key: s.key(l.position), Err: err}
	}
	return &ChunkError{Key: s.key(l.position), Err: fmt.Errorf("the sub-chunk that starts at %v: %w", l.chunk.Start, err)}
}

// ChunkError says which stored chunk or shard could not be read.
type ChunkError struct {
	Key string
	Err error
}

func (e *ChunkError) Error() string { return fmt.Sprintf("chunk %s: %v", e.Key, e.Err) }

func (e *ChunkError) Unwrap() error { return e.Err }
