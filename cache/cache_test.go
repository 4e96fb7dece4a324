package cache

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
)

func put(c *Cache[int, int], key int, item Item[int], size int) {
	if c.Claim(key) {
		item.Data = c.Allocate(size)
		c.Finish(key, item)
	}
}

func holds(c *Cache[int, int], key int, spent bool) bool {
	e := c.Pin(key)
	if e != nil {
		c.Unpin(e, spent)
	}
	return e != nil
}

func TestTheLeastRecentlyUsedGoesFirstUnlessAnotherIsSpent(t *testing.T) {
	const size = 1 << 16
	for _, costly := range []bool{false, true} {
		c := New[int, int](3 * (size + entryOverhead))
		for key := range 3 {
			put(c, key, Item[int]{Costly: costly}, size)
		}
		holds(c, 0, false)
		put(c, 3, Item[int]{}, size)
		if holds(c, 1, false) {
			t.Error("the least recently used entry stayed")
		}
		holds(c, 0, true)
		put(c, 4, Item[int]{}, size)
		if holds(c, 0, false) || !holds(c, 2, false) {
			t.Error("a spent entry outlasted one that is still wanted")
		}
	}
}

func TestSpentBuffersAreReusedLongBeforeTheBudgetIsFull(t *testing.T) {
	c := New[int, int](1 << 30)
	for key := range 200 {
		put(c, key, Item[int]{}, 1<<20)
		holds(c, key, true)
	}
	if used := c.Used(); used > 2<<20 {
		t.Errorf("%d bytes are in use", used)
	}
}

func TestReadersSeeTheirOwnBytesWithinTheBudget(t *testing.T) {
	const budget, readers = 1 << 18, 8
	c := New[int, int](budget)
	var group sync.WaitGroup
	for reader := range uint64(readers) {
		group.Go(func() {
			random := rand.New(rand.NewPCG(1, reader))
			for range 2000 {
				key, done := 1+random.IntN(60), make(chan struct{})
				want := bytes.Repeat([]byte{byte(key)}, key*300)
				use := func(e *Entry[int, int]) bool {
					if !bytes.Equal(e.Data, want) {
						t.Errorf("key %d has another's bytes", key)
					}
					close(done)
					return key%3 == 0
				}
				if e, mustLoad := c.Await(key, use); e != nil {
					c.Unpin(e, use(e))
				} else if mustLoad {
					c.Finish(key, Item[int]{Data: append(c.Allocate(len(want))[:0], want...), Costly: key%2 == 0, Fleeting: key%9 == 0})
				}
				if <-done; c.Used() > budget {
					t.Errorf("%d bytes are in use", c.Used())
				}
			}
		})
	}
	group.Wait()
}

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
