package sched

import (
	"context"

	"golang.org/x/sync/semaphore"
)

// Gate bounds the sum of what is taken from it, such as bytes of memory. Callers are served in order of arrival.
// To rule out deadlock, a caller asks once for all that it needs.
type Gate struct {
	size   int64
	tokens *semaphore.Weighted
}

// NewGate makes a gate.
func NewGate(size int64) *Gate {
	size = max(1, size)
	return &Gate{size: size, tokens: semaphore.NewWeighted(size)}
}

// Size is what the gate has to give.
func (g *Gate) Size() int64 { return g.size }

// Enter waits until n is free. One who needs more than the gate has gets all of it, and so runs alone.
func (g *Gate) Enter(ctx context.Context, n int64) error {
	return g.tokens.Acquire(ctx, min(n, g.size))
}

// TryEnter takes n only if it is free now.
func (g *Gate) TryEnter(n int64) bool { return n <= g.size && g.tokens.TryAcquire(n) }

// Leave gives back what Enter took.
func (g *Gate) Leave(n int64) { g.tokens.Release(min(n, g.size)) }
