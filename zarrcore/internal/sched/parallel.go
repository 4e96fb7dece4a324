package sched

import (
	"sync"
	"sync/atomic"

	"github.com/zarrfs/zarrfs/cache"
)

// Each visits the items in order on up to so many goroutines, this one among them. The first failure or panic ends it.
func Each[T any](items []T, goroutines int, visit func(T) error) error {
	var next atomic.Int64
	var failure atomic.Pointer[error]
	work := func() {
		for i := next.Add(1) - 1; i < int64(len(items)) && failure.Load() == nil; i = next.Add(1) - 1 {
			if err := cache.Guard(func() error { return visit(items[i]) }); err != nil {
				failure.CompareAndSwap(nil, new(err))
			}
		}
	}
	var helpers sync.WaitGroup
	for range min(goroutines, len(items)) - 1 {
		helpers.Go(work)
	}
	work()
	helpers.Wait()
	if err := failure.Load(); err != nil {
		return *err
	}
	return nil
}
