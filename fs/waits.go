package fs

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"
)

const (
	// checkInterval is how often slow requests are looked at.
	checkInterval = 100 * time.Millisecond
	// stalledAfter is how long no readahead request must have ended before they give up their places, if those are short.
	stalledAfter = 500 * time.Millisecond
)

// waitList ends the requests that nobody should go on waiting for.
//
// The kernel's own interrupts do not serve. It sends them for every signal, so that a timer or a handled SIGTERM would give
// EINTR, which programs do not expect of a file: numpy.fromfile returns garbage. And it sends none for readahead, so that
// Ctrl-C would wait out a stall. The caller's pending signals tell these cases apart.
type waitList struct {
	// places is how many readahead requests the kernel lets be under way. Past that, it holds back those of healthy files too.
	places int

	mutex    sync.Mutex
	waits    map[*wait]struct{}
	watching bool
	progress time.Time // when a readahead request last ended by itself
}

// wait is a request in progress.
type wait struct {
	ctx    context.Context
	cancel context.CancelFunc
	thread uint32
	began  time.Time
	// decline is set for a readahead request. It reports whether the request may be failed, and expects that it then is.
	decline func() bool
}

func (l *waitList) begin(thread uint32, decline func() bool) *wait {
	w := &wait{thread: thread, began: time.Now(), decline: decline}
	w.ctx, w.cancel = context.WithCancel(context.Background())
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.waits == nil {
		l.waits = map[*wait]struct{}{}
	}
	l.waits[w] = struct{}{}
	if !l.watching {
		l.watching = true
		go l.watch()
	}
	return w
}

func (l *waitList) end(w *wait) {
	l.mutex.Lock()
	delete(l.waits, w)
	if w.decline != nil && w.ctx.Err() == nil {
		l.progress = time.Now()
	}
	l.mutex.Unlock()
	w.cancel()
}

// watch runs while there are waits, so that an idle daemon sleeps.
func (l *waitList) watch() {
	for {
		time.Sleep(checkInterval)
		l.mutex.Lock()
		waits := slices.Collect(maps.Keys(l.waits))
		l.watching = len(waits) > 0
		stalled := time.Since(l.progress) >= stalledAfter
		l.mutex.Unlock()
		if len(waits) == 0 {
			return
		}
		l.check(waits, stalled)
	}
}

func (l *waitList) check(waits []*wait, stalled bool) {
	readaheads := 0
	for _, w := range waits {
		if w.decline != nil {
			readaheads++
		}
	}
	for _, w := range waits {
		waited := time.Since(w.began)
		if waited < checkInterval || w.ctx.Err() != nil {
			continue
		}
		caller := callerState(w.thread)
		// A file is not released while readahead for it is under way, so its prefetches would go on after its reader has gone.
		needless := caller == gone || stalled && readaheads > l.places/4*3 && waited >= stalledAfter
		if caller == stopping || needless && w.decline != nil && w.decline() {
			w.cancel()
		}
	}
}
