package fs

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

// checkInterval is how often the callers of slow requests are looked at.
const checkInterval = 100 * time.Millisecond

// endingSignals, as a mask of /proc/PID/status, are those that ask a program to stop.
const endingSignals = 1<<(syscall.SIGHUP-1) | 1<<(syscall.SIGINT-1) | 1<<(syscall.SIGQUIT-1) |
	1<<(syscall.SIGKILL-1) | 1<<(syscall.SIGTERM-1)

// waitList ends the waits of callers that have been told to stop.
//
// The kernel's own interrupts do not serve. It sends them for every signal, so that a timer or Go's
// SIGURG would give EINTR, which programs do not expect of a file. And it sends none for readahead,
// so that Ctrl-C would wait out a stall. The caller's pending signals tell both cases apart.
type waitList struct {
	mutex    sync.Mutex
	waits    map[*wait]struct{}
	watching bool
}

// wait is a request in progress.
type wait struct {
	ctx       context.Context
	cancel    context.CancelFunc
	thread    uint32
	interrupt <-chan struct{}
	began     time.Time
}

func (l *waitList) begin(thread uint32, interrupt <-chan struct{}) *wait {
	w := &wait{thread: thread, interrupt: interrupt, began: time.Now()}
	w.ctx, w.cancel = context.WithCancel(context.Background())
	l.mutex.Lock()
	defer l.mutex.Unlock()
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
		l.mutex.Unlock()
		if len(waits) == 0 {
			return
		}
		for _, w := range waits {
			if time.Since(w.began) >= checkInterval && w.abandoned() {
				w.cancel()
			}
		}
	}
}

func (w *wait) abandoned() bool {
	if status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", w.thread)); err == nil {
		return pendingSignals(string(status))&endingSignals != 0
	}
	// The caller is out of sight, as in another PID namespace: take the kernel's word.
	select {
	case <-w.interrupt:
		return true
	default:
		return false
	}
}

// pendingSignals returns the mask of the signals that a thread would take if it ran.
func pendingSignals(status string) uint64 {
	var pending, blocked uint64
	for line := range strings.Lines(status) {
		name, value, _ := strings.Cut(line, ":")
		mask, _ := strconv.ParseUint(strings.TrimSpace(value), 16, 64)
		switch name {
		case "SigPnd", "ShdPnd":
			pending |= mask
		case "SigBlk":
			blocked = mask
		}
	}
	return pending &^ blocked
}
