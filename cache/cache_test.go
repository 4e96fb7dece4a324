package cache

import (
	"bytes"
	"math/rand/v2"
	"sync"
	"testing"
	"testing/synctest"
)

const (
	unit     = 1 << 16
	unitCost = unit + entryOverhead
)

func newCache(capacity, dropBehind int64) *Cache[int, int] {
	return New[int, int](func() int64 { return capacity }, dropBehind)
}

func put(c *Cache[int, int], key int, costly bool) {
	c.Unpin(c.Insert(key, Item[int]{Data: c.Allocate(unit), Costly: costly}), false)
}

// use reads a key, if it is cached.
func use(c *Cache[int, int], key int, consume bool) bool {
	e := c.Pin(key)
	if e != nil {
		c.Unpin(e, consume)
	}
	return e != nil
}

func TestConsumedEntriesGiveWayFirstThenCostlyOnesThenTheLeastRecentlyUsed(t *testing.T) {
	c := newCache(4*unitCost, 1<<30)
	for key := range 4 {
		put(c, key, key == 2)
	}
	use(c, 0, false)
	use(c, 2, true)
	use(c, 3, true)
	for i, victim := range []int{3, 2, 1, 0} {
		if !c.Has(victim) {
			t.Fatalf("%d went too early", victim)
		}
		if put(c, 10+i, false); c.Has(victim) {
			t.Fatalf("%d stayed", victim)
		}
	}
}

func TestAScanReusesFewBuffersAndSparesOtherEntries(t *testing.T) {
	c := newCache(1<<30, 2*unitCost)
	put(c, -1, false)
	for key := range 200 {
		put(c, key, false)
		use(c, key, true)
	}
	if used := c.Used(); used > 4*unitCost || !c.Has(-1) || !c.Has(198) {
		t.Errorf("%d bytes are in use; the other entry stayed: %v; the last but one stayed: %v", used, c.Has(-1), c.Has(198))
	}
}

func TestWhatIsWantedTwiceStays(t *testing.T) {
	for name, dropBehind := range map[string]int64{"while it lingers": unitCost, "after it was dropped": 0} {
		c, loads := newCache(1<<30, dropBehind), 0
		for round := range 10 {
			for range 2 {
				if !use(c, 0, true) {
					loads++
					put(c, 0, false)
					use(c, 0, true)
				}
			}
			put(c, 1+round, false)
			use(c, 1+round, true)
		}
		if loads > 2 {
			t.Errorf("%s: it was loaded %d times", name, loads)
		}
	}
}

func TestAHugeLoanLeavesSomeEntries(t *testing.T) {
	const capacity = 64 * unitCost
	for loan, want := range map[int64]int{capacity / 2: 32, capacity - 1: 16, 2 * capacity: 32} {
		c, kept := newCache(capacity, 0), 0
		for key := range 64 {
			put(c, key, false)
		}
		c.Reserve(loan)
		for key := range 64 {
			if c.Has(key) {
				kept++
			}
		}
		if kept != want {
			t.Errorf("a loan of %d of %d left %d entries, want %d", loan, capacity, kept, want)
		}
	}
}

func TestAnAllocationWaitsForAPinButNotForAHold(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCache(unitCost, 0)
		put(c, 0, false)
		e := c.Pin(0)
		first := &e.Data[0]
		var got []byte
		go func() { got = c.Allocate(unit) }()
		synctest.Wait()
		c.Unpin(e, false)
		synctest.Wait()
		if &got[0] != first {
			t.Error("the allocation did not wait for the evicted entry's buffer")
		}

		e = c.Insert(1, Item[int]{Data: got})
		c.Hold(e)
		c.Unpin(e, false)
		if c.Allocate(unit); !c.Has(1) {
			t.Error("a held entry was evicted")
		}
	})
}

func TestTheCacheShrinksWithItsCapacity(t *testing.T) {
	capacity := int64(8 * unitCost)
	c := New[int, int](func() int64 { return capacity }, 0)
	for key := range 8 {
		put(c, key, false)
	}
	capacity /= 2
	if c.Shrink(); c.Used() != capacity {
		t.Errorf("%d bytes are in use of %d", c.Used(), capacity)
	}
}

func TestABufferServesSlightlySmallerSizes(t *testing.T) {
	c := newCache(1<<30, 0)
	c.Release(c.Allocate(1_100_000))
	if c.Allocate(1_000_000); c.Used() > 1_200_000 {
		t.Errorf("%d bytes are in use", c.Used())
	}
}

func TestAFullCacheReusesBuffersOfEachSize(t *testing.T) {
	c := newCache(256*unitCost, 0)
	seen := map[*byte]bool{}
	allocate := func(n int) []byte {
		buffer := c.Allocate(n)
		seen[&buffer[0]] = true
		return buffer
	}
	for key := range 2000 {
		reply := allocate(unit / 4 * (1 + key%3))
		c.Unpin(c.Insert(key, Item[int]{Data: allocate(unit)}), false)
		c.Release(reply)
	}
	if len(seen) > 256+8 {
		t.Errorf("%d buffers were made for a cache of 256", len(seen))
	}
}

func TestReadersSeeTheirOwnBytesWithinTheCapacity(t *testing.T) {
	const capacity, readers = 1 << 18, 8
	c := newCache(capacity, capacity/8)
	var group sync.WaitGroup
	for reader := range uint64(readers) {
		group.Go(func() {
			random := rand.New(rand.NewPCG(1, reader))
			for range 2000 {
				key := 1 + random.IntN(60)
				want := bytes.Repeat([]byte{byte(key)}, key*300)
				e := c.Pin(key)
				if e == nil {
					e = c.Insert(key, Item[int]{Data: append(c.Allocate(len(want))[:0], want...), Costly: key%2 == 0})
				}
				release := c.Unpin
				if key%5 == 0 {
					c.Hold(e)
					c.Unpin(e, false)
					release = c.Unhold
				}
				if key%7 == 0 {
					c.Evict(e)
				}
				if !bytes.Equal(e.Data, want) {
					t.Errorf("key %d has another's bytes", key)
				}
				if release(e, key%3 == 0); c.Used() > capacity {
					t.Errorf("%d bytes are in use", c.Used())
				}
			}
		})
	}
	group.Wait()
}
