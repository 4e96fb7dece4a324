package allowance

import (
	"context"
	"sync"
)

// Gate bounds the memory of work in progress. Its size is an allowance and a sixteenth of --memory, and what is in
// use beyond the allowance is borrowed. Work enters in order of arrival for as long as the gate is not full,
// whatever it needs. So large work neither starves nor has to wait for slow work to drain, and the size is passed
// by at most one piece of work.
type Gate struct {
	budget          *Budget
	allowance, size int64
	// open holds one token while used is below size. A channel serves its receivers in order.
	open chan struct{}

	mu   sync.Mutex
	used int64
}

// Work that needs less than this never waits. It takes little more than its goroutine does.
const negligible = 64 << 10

func newGate(b *Budget, use Use) *Gate {
	g := &Gate{budget: b, allowance: b.Of(use), size: b.Of(use) + b.Memory/16, open: make(chan struct{}, 1)}
	g.open <- struct{}{}
	return g
}

// Size is how many bytes fill the gate.
func (g *Gate) Size() int64 { return g.size }

// Do runs work that needs so many bytes, once there is room. Cancelling ctx ends only the wait.
func (g *Gate) Do(ctx context.Context, bytes int64, work func() error) error {
	if bytes < negligible {
		return work()
	}
	select {
	case <-g.open:
	case <-ctx.Done():
		return ctx.Err()
	}
	g.add(bytes)
	defer g.add(-bytes)
	return work()
}

// add is called with the token to enter, and without it to leave.
func (g *Gate) add(bytes int64) {
	g.mu.Lock()
	before := g.used
	g.used += bytes
	after := g.used
	g.mu.Unlock()
	g.budget.Borrow(max(after, g.allowance) - max(before, g.allowance))
	if after < g.size && (bytes > 0 || before >= g.size) {
		g.open <- struct{}{}
	}
}
