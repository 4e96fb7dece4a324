package load

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/zarrfs/zarrfs/shard"
	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/zarrcore/internal/fresh"
	"github.com/zarrfs/zarrfs/zarrcore/internal/sched"
)

// rangedAttempts is how often index and ranges are tried before a shard is fetched in one request.
const rangedAttempts = 3

// shardLoads are loads from one shard.
type shardLoads struct {
	loads    []*load
	attempts int
	indexSum uint64 // of the outermost index that located them
}

func (g shardLoads) array() *Array { return g.loads[0].array }

func (g shardLoads) with(loads []*load) shardLoads {
	g.loads = loads
	return g
}

func (g shardLoads) reload() bool {
	return slices.ContainsFunc(g.loads, func(l *load) bool { return l.reload })
}

func (g shardLoads) submit(bytes int64, run func(context.Context)) {
	g.array().loader.submit(g.array().requests, g.loads, func() int64 { return bytes }, run)
}

func (g shardLoads) start() { g.submit(0, g.plan) }

// plan finds the sub-chunks through the indexes, and queues a fetch for each run of neighbours.
func (g shardLoads) plan(ctx context.Context) {
	a, config := g.array(), &g.array().loader.options
	outermost, present := g.locate(ctx, shardAt{point: g.loads[0].box.Start, reload: g.reload()})
	if len(present) == 0 {
		return
	}
	from := outermost.Object
	g.loads, g.indexSum = present, outermost.indexSum
	// Without versions, only one request is sure to pair an index with its bytes. A large shard of an array that nobody has
	// been seen to write to makes do with a second look at its index.
	if from.Info.Weak && a.fitsWhole(from) && (from.Info.Size <= config.SmallShardBytes || a.rewritten.Load()) {
		g.startWhole(from.Info.Size)
		return
	}
	slices.SortStableFunc(present, func(a, b *load) int { return cmp.Compare(a.where.Offset, b.where.Offset) })
	ranges := make([]store.Range, len(present))
	var stored int64
	for i, l := range present {
		ranges[i], stored = l.where, stored+l.where.Length
	}
	mean := stored / int64(len(present))
	a.replyBytes.Store(mean)
	limit := mean * (config.LocalRangeBytes / a.UnitBytes())
	freeGap := config.LocalGapBytes
	if a.Remote {
		freeGap = 0
		// If nearly all of the shard is wanted, fetching the rest with it costs less than the requests around it would.
		if limit = min(config.RemoteRangeBytes, a.loader.replies.Size()/16); stored >= from.Info.Size/4*3 {
			freeGap = limit
		}
	}
	for where, count := range store.Merge(ranges, limit, freeGap) {
		neighbours := g.with(present[:count:count])
		neighbours.submit(where.Length, func(ctx context.Context) { neighbours.fetch(ctx, from, where) })
		present = present[count:]
	}
}

// locate looks the loads up in the index of one shard, and in those nested in it. It returns the loads that have bytes to
// fetch, and ends the others.
func (g shardLoads) locate(ctx context.Context, at shardAt) (index Unit, present []*load) {
	a := g.array()
	var absent []delivery
	failures := map[*load]error{}
	err := a.withIndex(ctx, at, func(e *Entry) {
		if index = e.Value; at.depth == 0 {
			at.within.Length = index.Object.Info.Size
		}
		for _, l := range g.loads {
			switch found, err := l.lookUp(e.Data, at.within, at.depth); {
			case err != nil:
				failures[l] = err
			case found:
				present = append(present, l)
			default:
				absent = append(absent, delivery{load: l, from: index.Object})
			}
		}
	})
	if err != nil {
		g.fail(ctx, at.outer, err)
		return Unit{}, nil
	}
	if len(failures) > 0 {
		a.forgetIndexes(at.point)
	}
	for l, err := range failures {
		l.fail(ctx, err)
	}
	a.loader.deliver(ctx, nil, absent)
	if at.depth+1 == len(a.levels) || len(present) == 0 {
		return index, present
	}
	return index, g.with(present).locateNested(ctx, index.Object, at)
}

func (g shardLoads) locateNested(ctx context.Context, from *fresh.Object, outer shardAt) (present []*load) {
	const indexesInFlight = 16
	shards := map[int64][]*load{}
	for _, l := range g.loads {
		first := l.array.firstElement(l.box.Start, outer.depth+1)
		shards[first] = append(shards[first], l)
	}
	var mu sync.Mutex
	err := sched.Each(slices.Collect(maps.Values(shards)), indexesInFlight, func(loads []*load) error {
		_, found := g.with(loads).locate(ctx, shardAt{loads[0].box.Start, outer.depth + 1, from, loads[0].where, outer.reload})
		mu.Lock()
		defer mu.Unlock()
		present = append(present, found...)
		return nil
	})
	if err != nil {
		panic(err) // it is one, from another goroutine; the job's recovery ends the loads that are left
	}
	return present
}

// lookUp narrows l.where to the load's sub-chunk of the shard at some depth, or to its block of that.
func (l *load) lookUp(index shard.Index, within store.Range, depth int) (found bool, err error) {
	if index == nil {
		return false, nil
	}
	a := l.array
	box := a.boxAt(l.box.Start, depth)
	position := box.Start
	for axis, edge := range a.levels[depth].SubShape {
		position[axis] = (l.box.Start[axis] - box.Start[axis]) / edge
	}
	l.where, found, err = index.Locate(a.levels[depth].Geometry(box.Count).Entry(position), within.Length)
	l.where.Offset += within.Offset
	if !found || depth+1 < len(a.levels) {
		return found, err
	}
	if a.blockShape == nil {
		if l.where.Length > a.storedLimit(a.chunkShape) {
			return false, store.ErrTooLarge
		}
		return true, nil
	}
	shape, err := l.plainShape(l.where.Length)
	if err != nil {
		return false, err
	}
	block, part := l.block(shape)
	l.part, l.where = block, store.Range{Offset: l.where.Offset + part.Offset, Length: part.Length}
	return true, nil
}

// fetch gets one range of the shard, for the sub-chunks in it.
func (g shardLoads) fetch(ctx context.Context, from *fresh.Object, where store.Range) {
	a, point, stored := g.array(), g.loads[0].box.Start, g.loads[0].newReply()
	defer stored.release()
	err := a.fetchMore(ctx, stored, a.positionOf(point), from, where, g.reload())
	if err == nil && from.Info.Weak {
		err = a.recheckIndex(ctx, point, from, g.indexSum)
	}
	if err != nil {
		g.fail(ctx, from, err)
		return
	}
	deliveries := make([]delivery, len(g.loads))
	for i, l := range g.loads {
		deliveries[i] = delivery{l, from, store.Range{Offset: l.where.Offset - where.Offset, Length: l.where.Length}, true}
	}
	a.loader.deliver(ctx, stored, deliveries)
}

// fail ends the loads, unless the shard has only been replaced since its index was read.
func (g shardLoads) fail(ctx context.Context, from *fresh.Object, err error) {
	if !errors.Is(err, store.ErrChanged) || g.attempts >= maxAttempts {
		for _, l := range g.loads {
			l.fail(ctx, err)
		}
		return
	}
	a := g.array()
	a.rewritten.Store(true)
	if g.attempts++; g.attempts >= rangedAttempts && from != nil && a.fitsWhole(from) {
		g.startWhole(from.Info.Size)
	} else {
		g.start()
	}
}

func (a *Array) fitsWhole(o *fresh.Object) bool {
	return o.Info.Size <= max(a.loader.options.SmallShardBytes, a.loader.replies.Size()/4)
}

// startWhole gets the index and the sub-chunks in one request, which no writer can come between.
func (g shardLoads) startWhole(expectedSize int64) {
	g.submit(expectedSize, func(ctx context.Context) {
		a, stored := g.array(), g.loads[0].newReply()
		defer stored.release()
		request := store.Request{Limit: 2*expectedSize + a.loader.options.SmallShardBytes, Reload: g.reload()}
		from, err := a.fetch(ctx, stored, a.positionOf(g.loads[0].box.Start), request)
		if err != nil {
			g.fail(ctx, nil, err)
			return
		}
		var deliveries []delivery
		for _, l := range g.loads {
			if d, err := l.cutFrom(from, stored.data); err != nil {
				l.fail(ctx, err)
			} else {
				deliveries = append(deliveries, d)
			}
		}
		a.loader.deliver(ctx, stored, deliveries)
	})
}

// cutFrom finds the load's bytes in those of a whole shard.
func (l *load) cutFrom(from *fresh.Object, data []byte) (delivery, error) {
	if from.Absent() {
		return delivery{load: l, from: from}, nil
	}
	a := l.array
	l.where = store.Range{Length: int64(len(data))}
	for depth, level := range a.levels {
		index, err := level.IndexOf(data[l.where.Offset:l.where.End()], level.Geometry(a.boxAt(l.box.Start, depth).Count))
		if err != nil {
			return delivery{}, err
		}
		if found, err := l.lookUp(index, l.where, depth); !found {
			return delivery{load: l, from: from}, err
		}
	}
	return delivery{l, from, l.where, true}, nil
}
