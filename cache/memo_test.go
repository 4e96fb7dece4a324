package cache

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
)

func TestMemoLoadsOnceAndOutlivesAnInterruptedWaiter(t *testing.T) {
	m := NewMemo(1 << 20)
	ctx, interrupt := context.WithCancel(t.Context())
	release := make(chan struct{})
	var loads atomic.Int64
	load := func(ctx context.Context, _ *int64) (*int64, int64, error) {
		interrupt()
		<-release
		return new(loads.Add(1)), 0, ctx.Err()
	}
	fresh := func(*int64) bool { return true }
	if _, err := Remember(ctx, m, "key", fresh, load); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	close(release)
	if got, err := Remember(t.Context(), m, "key", fresh, load); err != nil || *got != 1 {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestMemoForgetsPastItsBudgetAndSurvivesAPanic(t *testing.T) {
	m := NewMemo(2 * (1000 + entryOverhead))
	loads := 0
	for _, key := range []int{1, 2, 1, 3, 1, 2, -1} {
		_, err := Remember(t.Context(), m, key, func(*int) bool { return true }, func(context.Context, *int) (*int, int64, error) {
			loads++
			return &make([]int, key)[0], 1000, nil
		})
		if (err != nil) != (key < 0) {
			t.Errorf("key %d: %v", key, err)
		}
	}
	if loads != 5 {
		t.Errorf("%d loads", loads)
	}
}
