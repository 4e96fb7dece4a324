package zarrcore

import (
	"cmp"
	"math"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/zarrfs/zarrfs/cache"
	"github.com/zarrfs/zarrfs/internal/allowance"
	"github.com/zarrfs/zarrfs/zarrcore/internal/fresh"
	"github.com/zarrfs/zarrfs/zarrcore/internal/load"
	"github.com/zarrfs/zarrfs/zarrcore/internal/readahead"
)

// Options configure an Engine.
type Options struct {
	// Budget is the memory and the processors, as all layers share them. Without it, one is made from Memory and Processors.
	Budget *allowance.Budget
	// Memory is in bytes; by default 256 MiB.
	Memory int64
	// Processors is how many chunks are decoded at once; by default GOMAXPROCS.
	Processors int
	// TTL gives how long what was read from a store counts as current. Nil means for ever.
	TTL func(remote bool) time.Duration
	// PadShortChunks pads chunks that hold only leading slices, instead of calling them damaged.
	PadShortChunks bool
	// Log takes the stacks of panics.
	Log *zap.Logger
}

// Counters tally an engine's work.
type Counters = load.Counters

// Engine loads, caches and predicts the chunks of any number of arrays within one memory budget.
type Engine struct {
	Options
	Counters *Counters
	// Memo is for parsed metadata and whatever is derived from it.
	Memo *cache.Memo

	loader   *load.Loader
	readSets *fresh.Limit

	predicting sync.Mutex
	predictor  *readahead.Predictor
}

// NewEngine makes an engine. It owns no goroutine while it is idle.
func NewEngine(options Options) *Engine { return newEngine(options, load.Defaults, readahead.Defaults) }

func newEngine(options Options, loading load.Config, predicting readahead.Config) *Engine {
	if options.Budget == nil {
		options.Budget = allowance.New(options.Memory, options.Processors)
	}
	budget := options.Budget
	options.Memory, options.Processors, options.Log = budget.Memory, budget.Processors, cmp.Or(options.Log, zap.NewNop())
	loader := load.New(load.Options{
		Config: loading, Capacity: budget.ChunkBytes, Processors: budget.Processors, PadShortChunks: options.PadShortChunks, Log: options.Log,
	})
	budget.OnBorrow(loader.Cache.Shrink)
	memo := cache.NewMemo(budget.Of(allowance.Metadata))
	memo.BorrowFrom(budget, budget.Of(allowance.Metadata)/2, budget.Memory/2)
	return &Engine{
		Options: options, Counters: &loader.Counters, Memo: memo,
		loader: loader, readSets: fresh.NewLimit(int(budget.Of(allowance.ReadSets) / fresh.ObjectBytes)),
		predictor: readahead.New(predicting, budget.Processors),
	}
}

// Close fails the reads that wait for a load and all later ones that need one, and returns when no load runs any more.
func (e *Engine) Close() { e.loader.Close() }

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
func (e *Engine) CacheBytes() int64 { return e.loader.Cache.Used() }
