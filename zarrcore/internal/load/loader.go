// Package load brings units of stored arrays into the cache: it fetches them, and decodes them.
//
// A unit is what one cache entry holds: a decoded chunk (the innermost sub-chunk of a shard that can be read by range), a
// block of a large uncompressed chunk, or a band of either.
package load

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/zarrfs/zarrfs/cache"
	"github.com/zarrfs/zarrfs/zarrcore/internal/fresh"
	"github.com/zarrfs/zarrfs/zarrcore/internal/sched"
)

// Config holds every threshold.
type Config struct {
	// RemoteRequests is how many requests hide the latency of a network.
	RemoteRequests int
	// LocalBlockBytes and RemoteBlockBytes are the blocks in which large uncompressed chunks are read. Blocks in a shard are
	// large too, since small ones could come from different versions of one sub-chunk.
	LocalBlockBytes, RemoteBlockBytes int64
	// LocalRangeBytes and RemoteRangeBytes bound a request for neighbouring sub-chunks. A local one is decoded by one
	// processor, so it is bounded in decoded bytes.
	LocalRangeBytes, RemoteRangeBytes int64
	// LocalGapBytes of a local shard take about as long to read as a further request does.
	LocalGapBytes int64
	// GroupBytes bounds the small local chunks that share a job.
	GroupBytes int64
	// SmallShardBytes is the size up to which a shard without a sound version is fetched whole.
	SmallShardBytes int64
	// PartialChunkBytes is the smallest chunk of which a part is decoded alone. The part is at most one in PartialShare of
	// the chunk, and at most PartialBytes.
	PartialChunkBytes, PartialShare, PartialBytes int64
	// A read is staged if a unit holds at most StagedRunBytes of a row, and the read has at least StagedEdge rows of that
	// length, so that transposing in blocks pays.
	StagedRunBytes, StagedEdge int64
	// DropBehindBytes is how much of what has been consumed stays cached, for a reader a little behind another.
	DropBehindBytes int64
	// FailureLifetime spares the store the kernel's retries of a failed page, each of which could wait out a timeout.
	FailureLifetime time.Duration
}

// Defaults are the thresholds that the benchmark was run with.
var Defaults = Config{
	RemoteRequests:  256,
	LocalBlockBytes: 256 << 10, RemoteBlockBytes: 8 << 20,
	LocalRangeBytes: 1 << 20, RemoteRangeBytes: 4 << 20, LocalGapBytes: 32 << 10,
	GroupBytes: 256 << 10, SmallShardBytes: 8 << 20,
	PartialChunkBytes: 512 << 10, PartialShare: 16, PartialBytes: 256 << 10,
	StagedRunBytes: 8, StagedEdge: 16,
	DropBehindBytes: 8 << 20,
	FailureLifetime: time.Second,
}

// Options configure a Loader.
type Options struct {
	Config
	// Capacity is the memory for cached units and loads in progress. It may go down for a while.
	Capacity   func() int64
	Processors int
	// PadShortChunks pads chunks that hold only leading slices, instead of calling them damaged.
	PadShortChunks bool
	Log            *zap.Logger
}

// Counters tally a loader's work.
type Counters struct {
	// ChunksDecoded counts a chunk that is read in blocks with its first block.
	ChunksDecoded, BytesDecoded, ShardIndexLoads atomic.Int64
	// ChunksAbsent counts the loads that found no chunk, and ChunksFailed those that failed.
	ChunksAbsent, ChunksFailed atomic.Int64
}

// Loader loads the units of any number of arrays.
type Loader struct {
	Cache    *cache.Cache[Key, Unit]
	Counters Counters

	options    Options
	localTasks int
	lastReply  atomic.Int64
	objects    *fresh.Objects
	ctx        context.Context //nolint:containedctx // it ends when the loader is closed
	stop       context.CancelFunc
	// Requests wait in local or remote, and what only needs decoding waits in decoders.
	local, remote, decoders *sched.Queue
	// A load passes these in this order, each at most once at a time, so loads cannot deadlock.
	replies, working, processors *sched.Gate
	loans                        *sched.Gate
	indexes                      sched.Shared[loadKey]

	mu        sync.Mutex // guards the loads, their jobs, and the interests
	loads     map[loadKey]*load
	loadCount atomic.Int64 // their number, for the cache to read
}

// New makes a loader. It owns no goroutine while it is idle.
func New(o Options) *Loader {
	const rememberedObjects, loadBytes = 4096, 640
	// Requests are paced to a fifth of the memory. Replies may take half, which is reached only if several servers stall.
	capacity := o.Capacity()
	paced, localTasks := capacity/5, 2*o.Processors+2
	l := &Loader{
		options: o, objects: fresh.NewObjects(rememberedObjects),
		local:    sched.NewQueue(sched.Limits{Tasks: localTasks, Bytes: paced}),
		remote:   sched.NewQueue(sched.Limits{Tasks: o.RemoteRequests, Bytes: paced}),
		decoders: sched.NewQueue(sched.Limits{Tasks: o.Processors + 1, Bytes: paced}),
		replies:  sched.NewGate(capacity / 2), working: sched.NewGate(capacity / 4), processors: sched.NewGate(int64(o.Processors)),
		loans: sched.NewGate(capacity / 8), localTasks: localTasks, loads: map[loadKey]*load{},
	}
	// A window over tiny chunks is very many loads, whose own memory comes out of the cache's.
	l.Cache = cache.New[Key, Unit](func() int64 {
		capacity := o.Capacity()
		return capacity - min(l.loadCount.Load()*loadBytes, capacity/2)
	}, o.DropBehindBytes)
	l.ctx, l.stop = context.WithCancel(context.Background())
	return l
}

// Config is the loader's thresholds, which must not be changed.
func (l *Loader) Config() *Config { return &l.options.Config }

// Close fails the loads that are under way and all later ones, and returns when nothing runs any more.
func (l *Loader) Close() {
	l.stop()
	l.local.Close()
	l.remote.Close()
	l.decoders.Close()
}

// logPanic logs the stack of a panic, which is no part of its message.
func (l *Loader) logPanic(err error) {
	if p, ok := errors.AsType[*cache.PanicError](err); ok {
		l.options.Log.Error("a load panicked", zap.Any("cause", p.Cause), zap.String("stack", p.Stack))
	}
}
