// Package watchdog times out work that makes no progress. Unlike a plain timer, it counts only the
// time during which this process ran: a daemon that a batch system suspends and resumes has not
// waited for its sources meanwhile.
package watchdog

import (
	"context"
	"errors"
	"sync"
	"time"
)

const (
	// A limit is counted in steps, so that one which spans a suspension can be left out.
	leastSteps  = 8
	longestStep = time.Second
	// suspension is how late a step must end to show that the process did not run.
	suspension = 500 * time.Millisecond
)

// ErrNoProgress is the cause of a context that WithTimeout has ended.
var ErrNoProgress = errors.New("no progress")

// Timer calls a function, once, when its limit has passed without progress. It is never early, and
// at most an eighth of the limit late. Its methods are safe for concurrent use.
type Timer struct {
	limit, step time.Duration
	expire      func()

	mutex  sync.Mutex
	timer  *time.Timer
	due    time.Time     // the end of the current step
	idle   time.Duration // counted since the last progress
	pauses int
	ended  bool
}

// AfterFunc starts a Timer, which calls expire in a goroutine of its own. The caller must Stop it.
func AfterFunc(limit time.Duration, expire func()) *Timer {
	step := min(limit/leastSteps+1, longestStep)
	t := &Timer{limit: limit, step: step, expire: expire, due: time.Now().Add(step)}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.timer = time.AfterFunc(step, t.tick)
	return t
}

// WithTimeout returns a context that ends with the cause ErrNoProgress when its Timer expires.
// Calling stop ends both.
func WithTimeout(parent context.Context, limit time.Duration) (ctx context.Context, t *Timer, stop func()) {
	ctx, cancel := context.WithCancelCause(parent)
	t = AfterFunc(limit, func() { cancel(ErrNoProgress) })
	return ctx, t, func() {
		t.Stop()
		cancel(nil)
	}
}

// Progress starts the limit anew.
func (t *Timer) Progress() {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.idle = -t.step // Part of the current step has passed already.
}

// Pause stops the count until Resume, for a wait that is not the source's fault. Pauses may overlap.
func (t *Timer) Pause() {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.pauses++
}

// Resume ends one Pause. The count goes on from where it stood.
func (t *Timer) Resume() {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.pauses--
	if t.pauses == 0 && !t.ended {
		t.startStep()
	}
}

// Stop ends the Timer, and reports whether it was still running.
func (t *Timer) Stop() bool {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	running := !t.ended
	t.ended = true
	t.timer.Stop()
	return running
}

func (t *Timer) startStep() {
	t.due = time.Now().Add(t.step)
	t.timer.Reset(t.step)
}

func (t *Timer) tick() {
	if t.count(time.Now()) {
		t.expire()
	}
}

// count ends a step at the given time, and reports whether that has used up the limit.
func (t *Timer) count(now time.Time) (expired bool) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.ended || t.pauses > 0 {
		return false
	}
	if late := now.Sub(t.due); late >= 0 && late < suspension {
		t.idle += t.step
	}
	if t.ended = t.idle >= t.limit; !t.ended {
		t.startStep()
	}
	return t.ended
}
