package zarrcore

import (
	"sync"
	"sync/atomic"
	"time"
)

// workers runs tasks in order on a bounded number of goroutines, those that a reader waits for first.
type workers struct {
	mu                  sync.Mutex
	limit, running      int
	urgent, speculative []func()

	lastSuccess atomic.Int64
	lastOutage  atomic.Pointer[outage]
}

// outage is a request that took long to fail, while no other succeeded.
type outage struct {
	at  time.Duration
	err error
}

func (w *workers) submit(speculative bool, task func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if speculative {
		w.speculative = append(w.speculative, task)
	} else {
		w.urgent = append(w.urgent, task)
	}
	if w.running < w.limit {
		w.running++
		go w.work()
	}
}

func (w *workers) work() {
	for task := w.next(); task != nil; task = w.next() {
		task()
	}
}

func (w *workers) next() (task func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	queue := &w.urgent
	if len(*queue) == 0 {
		queue = &w.speculative
	}
	if len(*queue) == 0 {
		w.running--
		return nil
	}
	task, (*queue)[0] = (*queue)[0], nil
	*queue = (*queue)[1:]
	return task
}

// attempt makes a request that has been wanted since a given time. If the store has been found
// dead since then it fails at once, or each turn of the queue would wait out a timeout of its own.
func (w *workers) attempt(wanted time.Duration, request func() error) error {
	const slow = 500 * time.Millisecond
	if o := w.outageSince(wanted); o != nil {
		return o.err
	}
	start := clock()
	err := request()
	switch end := clock(); {
	case err == nil || isAnswer(err):
		w.lastSuccess.Store(int64(end))
	case end-start > slow && time.Duration(w.lastSuccess.Load()) < start+slow:
		w.lastOutage.Store(&outage{end, err})
	}
	return err
}

// outageSince returns an outage that was found after the given time, and has not been seen to end.
func (w *workers) outageSince(since time.Duration) *outage {
	if o := w.lastOutage.Load(); o != nil && o.at > since && time.Duration(w.lastSuccess.Load()) < o.at {
		return o
	}
	return nil
}
