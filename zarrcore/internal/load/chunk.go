package load

import (
	"context"
	"slices"
	"time"

	"github.com/zarrfs/zarrfs/internal/intmath"
	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/zarrcore/internal/fresh"
)

// startUnsharded queues loads from one array whose chunks are objects of their own.
//
// A small local chunk takes no longer than its job and its look at the metadata do, so several share those. There are still
// enough jobs to keep a slow disk busy.
func (a *Array) startUnsharded(loads []*load) {
	loader, together := a.loader, 1
	if !a.Remote && a.blockShape == nil {
		together = max(1, min(int(loader.options.GroupBytes/a.UnitBytes()), intmath.CeilDiv(len(loads), loader.localTasks)))
	}
	for group := range slices.Chunk(loads, together) {
		if len(group) == 1 {
			loader.submit(a.requests, group, a.replyBytes.Load, group[0].fetchUnsharded)
		} else {
			loader.submit(a.requests, group, noBytes, func(ctx context.Context) { a.fetchGroup(ctx, group) })
		}
	}
}

// fetchGroup is the job of several small local chunks. Whatever is unusual about one is left to a job of its own.
func (a *Array) fetchGroup(ctx context.Context, loads []*load) {
	type answer struct {
		keys []string
		info store.Info
	}
	memory := &reply{loader: a.loader}
	defer memory.release()
	each := a.UnitBytes() + a.UnitBytes()/8 + 64 // room for a chunk that its codecs have made larger
	memory.data = memory.allocate(len(loads) * int(each))
	free := memory.data
	request := store.Request{Limit: each, Gzip: a.gzipped, Beside: a.location.MetadataKey, Allocate: func(n int) []byte { return free[:n:n] }}
	var answers []answer
	var deliveries []delivery
	var alone []*load
	mark, asked, strictest := a.Watch.Mark(), time.Now(), store.Info{Version: "any"}
	for _, l := range loads {
		var stored reply
		keys, info, err := a.get(ctx, &stored, a.positionOf(l.box.Start), request)
		if err != nil {
			alone = append(alone, l)
			continue
		}
		where := store.Range{Offset: int64(len(memory.data) - len(free)), Length: int64(copy(free, stored.data))}
		if free = free[where.Length:]; info.Version == "" {
			strictest = info
		}
		answers, deliveries = append(answers, answer{keys, info}), append(deliveries, delivery{load: l, where: where})
	}
	if explained, _ := a.Watch.Explains(ctx, mark, strictest); !explained {
		alone, deliveries = loads, nil
	}
	for _, l := range alone {
		a.startUnsharded([]*load{l})
	}
	for i := range deliveries {
		from := a.loader.objects.Saw(a.Source, answers[i].keys, answers[i].info, asked)
		deliveries[i].from, deliveries[i].present = from, !from.Absent()
	}
	a.loader.deliver(ctx, memory, deliveries)
}

// fetchUnsharded is the job of a load whose chunk is an object of its own.
func (l *load) fetchUnsharded(ctx context.Context) {
	a, stored := l.array, l.newReply()
	defer stored.release()
	fetch := l.fetchChunk
	if a.blockShape != nil {
		fetch = l.fetchBlock
	}
	from, err := fetch(ctx, stored, a.positionOf(l.box.Start))
	if err != nil {
		l.fail(ctx, err)
		return
	}
	// The estimate rises at once and falls slowly, since one small reply says little of the next.
	a.replyBytes.Store(max(int64(len(stored.data)), a.replyBytes.Load()/4*3))
	a.loader.deliver(ctx, stored, []delivery{{l, from, store.Range{Length: int64(len(stored.data))}, !from.Absent()}})
}

func (l *load) fetchChunk(ctx context.Context, into *reply, position []int64) (*fresh.Object, error) {
	return l.array.fetch(ctx, into, position, store.Request{Limit: l.array.storedLimit(l.chunk().Count), Reload: l.reload})
}

// fetchBlock fetches part of an uncompressed chunk. Its size shows whether it is an edge chunk stored clipped, whose blocks
// lie elsewhere.
func (l *load) fetchBlock(ctx context.Context, into *reply, position []int64) (*fresh.Object, error) {
	shape := l.chunk().Count
	for range maxAttempts {
		l.part, l.where = l.block(shape)
		from, err := l.array.fetch(ctx, into, position, store.Request{Offset: l.where.Offset, Length: l.where.Length, Reload: l.reload})
		if err != nil || from.Absent() {
			return from, err
		}
		actual, err := l.plainShape(from.Info.Size)
		if err != nil || slices.Equal(actual, shape) {
			return from, err
		}
		shape = actual
	}
	return nil, store.ErrChanged
}
