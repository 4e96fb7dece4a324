package allowance

import (
	"cmp"
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// Budget is one --memory, and the processors, as all layers share them.
//
// Some things outgrow their allowance and cannot be cut up, such as a large reference file. They borrow from
// the allowance for Chunks, which is the only one that can give way at any time.
type Budget struct {
	// Memory is --memory in bytes.
	Memory int64
	// Processors is how many the process may use. GOMAXPROCS does not tell, since the daemon raises it.
	Processors int
	// Work that passes several gates does so in this order, and each only once, so that it cannot deadlock.
	Building, Rendering, Parsing, Indexing *Gate

	borrowed atomic.Int64
	mu       sync.Mutex
	shrink   func()
}

// New makes a budget. Zeros stand for 256 MiB and for GOMAXPROCS.
func New(memory int64, processors int) *Budget {
	b := &Budget{Memory: cmp.Or(memory, smallMemory), Processors: cmp.Or(processors, runtime.GOMAXPROCS(0))}
	b.Building, b.Parsing = newGate(b, Building), newGate(b, Parsing)
	b.Rendering, b.Indexing = newGate(b, Rendering), newGate(b, Indexing)
	return b
}

// Of is an allowance as the table has it.
func (b *Budget) Of(use Use) int64 { return use.Of(b.Memory) }

// ChunkBytes is what chunks may take just now. They always keep enough for the loads in flight.
func (b *Budget) ChunkBytes() int64 { return max(b.Of(Chunks)-b.borrowed.Load(), InFlight(b.Memory)) }

// OnBorrow names the function that makes the chunks fit ChunkBytes again. It must not wait for other work.
func (b *Budget) OnBorrow(shrink func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.shrink = shrink
}

// Borrow takes bytes from the chunks, or gives them back if the number is negative.
func (b *Budget) Borrow(bytes int64) {
	if b.borrowed.Add(bytes); bytes <= 0 {
		return
	}
	b.mu.Lock()
	shrink := b.shrink
	b.mu.Unlock()
	if shrink != nil {
		shrink()
	}
}

// BorrowFor takes bytes from the chunks until the collector frees their owner.
func BorrowFor[T any](b *Budget, owner *T, bytes int64) {
	b.Borrow(bytes)
	runtime.AddCleanup(owner, b.Borrow, -bytes)
}

type contextKey struct{}

var fallback = sync.OnceValue(func() *Budget { return New(0, 0) })

// NewContext charges the work that is done for a request to a budget.
func NewContext(ctx context.Context, b *Budget) context.Context {
	return context.WithValue(ctx, contextKey{}, b)
}

// FromContext is the budget of a request. Requests that have none share one of the default size.
func FromContext(ctx context.Context) *Budget {
	if b, ok := ctx.Value(contextKey{}).(*Budget); ok {
		return b
	}
	return fallback()
}
