package zarrcore

import (
	"cmp"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/zarrfs/zarrfs/shard"
	"github.com/zarrfs/zarrfs/store"
)

const (
	// maxAttempts bounds the fresh starts on an object that keeps being replaced.
	maxAttempts = 50
	// rangedAttempts is how often index and ranges are tried before a shard is fetched in one request.
	rangedAttempts = 3

	localFetchBytes  = 512 << 10
	remoteFetchBytes = 4 << 20
	smallShardBytes  = 8 << 20
)

// shardLoads are loads from one shard.
type shardLoads struct {
	loads    []*load
	attempts int
}

func (g shardLoads) submit() {
	first := g.loads[0]
	first.array.workers.submit(first.speculative, g.plan)
}

// plan finds the sub-chunks through the indexes, and queues a fetch for each run of neighbours.
func (g shardLoads) plan() {
	first := g.loads[0]
	s := first.array
	for _, l := range g.loads {
		l.locate()
	}
	from, present := g.locateIn(nil, shard.Range{}, g.loads, 0)
	if len(present) == 0 {
		return
	}
	g.loads = present
	// Without versions, only one request is sure to pair an index with its bytes. A large shard of an
	// array that nobody has been seen to write to makes do with a second look at its index.
	if from.info.Weak && s.fitsWhole(from) && (from.info.Size <= smallShardBytes || s.rewritten.Load()) {
		g.fetchWhole(from.info.Size)
		return
	}
	limit := int64(localFetchBytes)
	if s.remote {
		limit = min(remoteFetchBytes, s.engine.transitSize/8)
	}
	slices.SortStableFunc(present, func(a, b *load) int { return cmp.Compare(a.where.Offset, b.where.Offset) })
	ranges := make([]shard.Range, len(present))
	for i, l := range present {
		ranges[i] = l.where
	}
	for where, count := range shard.Merge(ranges, limit) {
		neighbours := shardLoads{loads: present[:count], attempts: g.attempts}
		s.workers.submit(first.speculative, func() { neighbours.fetch(from, where) })
		present = present[count:]
	}
}

// locateIn looks loads up in the index of one shard: the stored object at depth 0, else the nested
// shard at a range of it. It returns those that have bytes to fetch, and deals with the others.
func (g shardLoads) locateIn(outer *object, within shard.Range, loads []*load, depth int) (from *object, present []*load) {
	s := loads[0].array
	var absent []*load
	failures := map[*load]error{}
	err := s.withIndex(loads[0], depth, outer, within, func(o *object, index shard.Index) {
		if from = o; depth == 0 {
			within.Length = o.info.Size
		}
		for _, l := range loads {
			switch found, err := l.lookUp(index, within, depth); {
			case err != nil:
				failures[l] = err
			case found:
				present = append(present, l)
			default:
				absent = append(absent, l)
			}
		}
	})
	if err != nil {
		shardLoads{loads, g.attempts}.fail(outer, err)
		return nil, nil
	}
	for l, err := range failures {
		l.finish(item{}, err)
	}
	for _, l := range absent {
		l.finish(item{Value: tile{from: from}}, nil)
	}
	if depth+1 == len(s.levels) {
		return from, present
	}
	nested := map[int64][]*load{}
	for _, l := range present {
		first := s.firstElement(l.tile.Start, depth+1)
		nested[first] = append(nested[first], l)
	}
	return from, g.locateNested(from, nested, depth+1)
}

func (g shardLoads) locateNested(from *object, shards map[int64][]*load, depth int) (present []*load) {
	const indexesInFlight = 16
	var mu sync.Mutex
	var groups [][]*load
	for _, loads := range shards {
		groups = append(groups, loads)
	}
	inParallel(groups, indexesInFlight, func(loads []*load) {
		_, found := g.locateIn(from, loads[0].where, loads, depth)
		mu.Lock()
		defer mu.Unlock()
		present = append(present, found...)
	})
	return present
}

// lookUp narrows l.where to the load's sub-chunk of the shard at some depth, or to its block of that.
func (l *load) lookUp(index shard.Index, within shard.Range, depth int) (found bool, err error) {
	if index == nil {
		return false, nil
	}
	s := l.array
	box := s.boxAt(l.tile.Start, depth)
	position := make([]int64, len(box.Start))
	for axis, edge := range s.levels[depth].SubShape {
		position[axis] = (l.tile.Start[axis] - box.Start[axis]) / edge
	}
	l.where, found, err = index.Locate(s.levels[depth].Geometry(box.Count).Entry(position), within.Length)
	l.where.Offset += within.Offset
	if !found || depth+1 < len(s.levels) {
		return found, err
	}
	if s.blockShape == nil {
		if l.where.Length > s.storedLimit(l.chunk.Count) {
			return false, store.ErrTooLarge
		}
		return true, nil
	}
	shape, err := l.plainShape(l.where.Length)
	if err != nil {
		return false, err
	}
	block, part := l.block(shape)
	l.part, l.where = block, shard.Range{Offset: l.where.Offset + part.Offset, Length: part.Length}
	return true, nil
}

// fetch gets one range of the shard, and decodes the sub-chunks in it.
func (g shardLoads) fetch(from *object, where shard.Range) {
	e := from.array.engine
	parallel := min(len(g.loads), cap(e.processors), int(max(1, e.transitSize/g.loads[0].workingBytes())))
	stored := loan{tiles: e.tiles}
	defer e.admit(where.Length + int64(parallel)*g.loads[0].workingBytes())()
	defer stored.release()
	err := from.fetchMore(&stored, where.Offset, where.Length, g.loads[0].wanted)
	if err == nil && from.info.Weak {
		err = from.array.recheckIndex(from, g.loads[0])
	}
	if err != nil {
		g.fail(from, err)
		return
	}
	inParallel(g.loads, parallel, func(l *load) { l.decodeFrom(from, stored.data, where.Offset) })
}

// decodeFrom finishes the load from the bytes of its shard that start at an offset.
func (l *load) decodeFrom(from *object, data []byte, offset int64) {
	stored := data[l.where.Offset-offset:][:l.where.Length]
	if l.array.blockShape != nil {
		l.finish(l.decodeBlock(from, stored, l.part))
	} else {
		l.finish(l.decodeChunk(from, stored))
	}
}

// fail ends the loads, unless the shard has only been replaced since its index was read.
func (g shardLoads) fail(from *object, err error) {
	if !errors.Is(err, store.ErrChanged) || g.attempts >= maxAttempts {
		for _, l := range g.loads {
			l.finish(item{}, err)
		}
		return
	}
	s := g.loads[0].array
	s.rewritten.Store(true)
	if g.attempts++; g.attempts >= rangedAttempts && from != nil && s.fitsWhole(from) {
		s.workers.submit(g.loads[0].speculative, func() { g.fetchWhole(from.info.Size) })
	} else {
		g.submit()
	}
}

func (s *Stored) fitsWhole(o *object) bool {
	return o.info.Size <= max(smallShardBytes, s.engine.transitSize/2)
}

// fetchWhole gets the index and the sub-chunks in one request, which no writer can come between.
func (g shardLoads) fetchWhole(expectedSize int64) {
	first := g.loads[0]
	s := first.array
	stored := loan{tiles: s.engine.tiles}
	defer s.engine.admit(expectedSize + first.workingBytes())()
	defer stored.release()
	from, err := s.fetch(&stored, first.position, first.wanted, store.Request{Limit: 2*expectedSize + smallShardBytes})
	if err != nil {
		g.fail(nil, err)
		return
	}
	for _, l := range g.loads {
		found, err := !from.absent(), error(nil)
		l.where = shard.Range{Length: int64(len(stored.data))}
		for depth := 0; depth < len(s.levels) && found; depth++ {
			var index shard.Index
			if index, err = indexOf(s.levels[depth], s.boxAt(l.tile.Start, depth).Count, stored.data[l.where.Offset:l.where.End()]); err != nil {
				break
			}
			found, err = l.lookUp(index, l.where, depth)
		}
		if err != nil || !found {
			l.finish(item{Value: tile{from: from}}, err)
		} else {
			l.decodeFrom(from, stored.data, 0)
		}
	}
}

// inParallel visits the items in order on up to so many goroutines, this one among them.
func inParallel[T any](items []T, goroutines int, visit func(T)) {
	var next atomic.Int64
	work := func() {
		for i := next.Add(1) - 1; i < int64(len(items)); i = next.Add(1) - 1 {
			visit(items[i])
		}
	}
	var helpers sync.WaitGroup
	for range min(goroutines, len(items)) - 1 {
		helpers.Go(work)
	}
	work()
	helpers.Wait()
}
