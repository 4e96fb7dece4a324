package zarrcore

import (
	"cmp"
	"context"
	"math"
	"runtime"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/zarrfs/zarrfs/cache"
)

// Options configure an Engine.
type Options struct {
	// Memory is the budget in bytes for chunks, shard indexes and the loads in progress.
	Memory int64
	// Processors is how many chunks are decoded at once; by default GOMAXPROCS.
	Processors int
	// TTL gives how long what was read from a store counts as current. Nil means for ever.
	TTL func(remote bool) time.Duration
	// PadShortChunks pads chunks that hold only leading slices, instead of calling them damaged.
	PadShortChunks bool
}

// Counters tally an engine's work.
type Counters struct {
	ChunksDecoded, BytesDecoded, ShardIndexLoads atomic.Int64
}

// Engine loads and caches the chunks of any number of arrays within one memory budget.
type Engine struct {
	Options
	Counters Counters
	// Memo is for parsed metadata and whatever is derived from it.
	Memo *cache.Memo

	tiles *cache.Cache[tileKey, tile]
	// transit bounds the memory of loads in progress, so that they leave most of the cache alone.
	transit     *semaphore.Weighted
	transitSize int64
	// processors bounds the decoding that runs at once, apart from the loads that wait for a store.
	processors    chan struct{}
	local, remote workers
	streams       streams
	ledgers       ledgers
}

const (
	defaultMemory  = 256 << 20
	memoAllowance  = 16 << 20 // comes out of the process's fixed overhead
	remoteInFlight = 256
)

// NewEngine makes an engine. It owns no goroutine while it is idle, and needs no closing.
func NewEngine(options Options) *Engine {
	if options.Memory <= 0 {
		options.Memory = defaultMemory
	}
	memoShare := options.Memory / 32
	capacity := options.Memory - memoShare
	processors := cmp.Or(options.Processors, runtime.GOMAXPROCS(0))
	e := &Engine{
		Options:     options,
		Memo:        cache.NewMemo(memoAllowance + memoShare),
		tiles:       cache.New[tileKey, tile](capacity),
		transitSize: max(1, capacity/4),
		processors:  make(chan struct{}, processors),
	}
	e.transit = semaphore.NewWeighted(e.transitSize)
	e.local.limit, e.remote.limit = 2*processors+2, remoteInFlight
	e.streams.budget = capacity / 10 * 7
	return e
}

// Lifetime is how long what was read from a store counts as current; at most about a century, so
// that it can be added to a time.
func (e *Engine) Lifetime(remote bool) time.Duration {
	const longest = math.MaxInt64 / 3
	if e.TTL == nil {
		return longest
	}
	return min(e.TTL(remote), longest)
}

// CacheBytes is how much of the budget is in use.
func (e *Engine) CacheBytes() int64 { return e.tiles.Used() }

// admit waits until a load that needs so much memory may run. One that needs more than all the
// memory for loads runs alone. A load asks once, holding nothing, so loads cannot deadlock.
func (e *Engine) admit(bytes int64) (done func()) {
	weight := min(bytes, e.transitSize)
	_ = e.transit.Acquire(context.Background(), weight) // fails only when its context ends
	return func() { e.transit.Release(weight) }
}

var processStart = time.Now()

// clock is the monotonic time, as a number that can be held in an atomic.
func clock() time.Duration { return time.Since(processStart) }
