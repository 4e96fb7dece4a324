// Package sched decides when work runs: demand before prefetch, and a fair share for each reader. It knows nothing of
// what the work is.
package sched

import (
	"container/list"
	"context"
	"fmt"
	"sync"

	"github.com/zarrfs/zarrfs/cache"
)

// ErrClosed ends the tasks of a queue that has been closed. It is a cancellation, and so no fault of the store's.
var ErrClosed = fmt.Errorf("the engine is closed: %w", context.Canceled)

// Flow names work that shares one place in line: what one reader wants of one array.
type Flow struct{ Reader, Array uint64 }

// Limits say how much runs at once. Each flow that has work gets an equal part, and always at least one task.
//
// A task is measured against its own flow's part only. So a flow whose server has stalled keeps what it has taken, and
// the others still get theirs.
type Limits struct {
	Tasks int
	// Bytes limits the sum of the tasks' estimates. It paces the tasks, and is no bound on memory; a Gate is.
	Bytes int64
}

// Task is a piece of work. Its exported fields are set before Submit.
type Task struct {
	// Bytes estimates the memory that the task needs. It is asked as late as possible, and must be quick.
	Bytes func() int64
	Run   func(ctx context.Context)
	// Failed is called if Run panics, or if the queue is closed before Run is called.
	Failed func(error)

	queue  *Queue
	flow   *flow
	demand bool
	place  *list.Element // set while it waits
	bytes  int64
	ctx    context.Context    //nolint:containedctx // it lives as long as the task runs
	abort  context.CancelFunc // set while it runs
}

// usage is what some running tasks have taken.
type usage struct {
	tasks int
	bytes int64
}

type flow struct {
	name             Flow
	demand, prefetch list.List // of waiting tasks
	all, demanded    usage
	place            *list.Element // in Queue.waiting
}

// Queue runs tasks. It owns no goroutine while it is idle.
type Queue struct {
	limits  Limits
	ctx     context.Context //nolint:containedctx // it is the parent of every task's
	stop    context.CancelFunc
	workers sync.WaitGroup

	mu      sync.Mutex
	flows   map[Flow]*flow
	waiting list.List // of the flows that have waiting tasks, in turn
	running int
}

// NewQueue makes a queue.
func NewQueue(limits Limits) *Queue {
	q := &Queue{limits: limits, flows: map[Flow]*flow{}}
	q.ctx, q.stop = context.WithCancel(context.Background())
	return q
}

// Submit adds a task that a reader waits for (demand), or that is only a prefetch. It fails if the queue is closed.
func (q *Queue) Submit(t *Task, name Flow, demand bool) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.ctx.Err() != nil {
		return ErrClosed
	}
	t.queue = q
	q.enqueue(t, name, demand)
	q.startAll(t.flow)
	return nil
}

// Promote says that a flow now waits for the task. If it is waiting in a flow that is busier, it moves over.
func (t *Task) Promote(name Flow) {
	q := t.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	if t.place == nil {
		return
	}
	if to := q.flows[name]; t.demand && to != nil && to.demanded.tasks >= t.flow.demanded.tasks {
		return
	}
	q.dequeue(t)
	q.enqueue(t, name, true)
	q.startAll(t.flow)
}

// Withdraw removes a task that has not started, and reports whether it did.
func (t *Task) Withdraw() bool {
	q := t.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	if t.place == nil {
		return false
	}
	q.dequeue(t)
	return true
}

// Started reports whether the task has left the line.
func (t *Task) Started() bool {
	t.queue.mu.Lock()
	defer t.queue.mu.Unlock()
	return t.place == nil
}

// Abort cancels the context of a task that runs.
func (t *Task) Abort() {
	t.queue.mu.Lock()
	defer t.queue.mu.Unlock()
	if t.abort != nil {
		t.abort()
	}
}

// Close fails the waiting tasks, aborts the running ones, and waits for those to end.
func (q *Queue) Close() {
	q.mu.Lock()
	q.stop()
	var dropped []*Task
	for q.waiting.Len() > 0 {
		t := q.waiting.Front().Value.(*flow).first()
		q.dequeue(t)
		dropped = append(dropped, t)
	}
	q.mu.Unlock()
	for _, t := range dropped {
		t.Failed(ErrClosed)
	}
	q.workers.Wait()
}

func (f *flow) line(demand bool) *list.List {
	if demand {
		return &f.demand
	}
	return &f.prefetch
}

// first is the flow's next task, or nil.
func (f *flow) first() *Task {
	if front := f.line(f.demand.Len() > 0).Front(); front != nil {
		return front.Value.(*Task)
	}
	return nil
}

func (q *Queue) enqueue(t *Task, name Flow, demand bool) {
	f := q.flows[name]
	if f == nil {
		f = &flow{name: name}
		q.flows[name] = f
	}
	t.flow, t.demand, t.place = f, demand, f.line(demand).PushBack(t)
	if f.place == nil {
		f.place = q.waiting.PushBack(f)
	}
}

func (q *Queue) dequeue(t *Task) {
	f := t.flow
	f.line(t.demand).Remove(t.place)
	if t.place = nil; f.first() == nil {
		q.waiting.Remove(f.place)
		f.place = nil
	}
	q.forgetIfIdle(f)
}

func (q *Queue) forgetIfIdle(f *flow) {
	if f.place == nil && f.all.tasks == 0 {
		delete(q.flows, f.name)
	}
}

// admit starts the flow's next task on paper, if the limits allow it, and returns it.
func (q *Queue) admit(f *flow) *Task {
	t := f.first()
	if t == nil {
		return nil
	}
	// Demand is measured against demand alone, so that a reader never waits for its own prefetches.
	taken, flows := f.demanded, len(q.flows)
	if !t.demand {
		if taken = f.all; q.running >= 2*q.limits.Tasks {
			return nil // very many flows would otherwise prefetch one task each
		}
	}
	if taken.tasks >= max(1, q.limits.Tasks/flows) {
		return nil
	}
	if t.bytes = t.Bytes(); taken.tasks > 0 && taken.bytes+t.bytes > q.limits.Bytes/int64(flows) {
		return nil
	}
	q.account(t, 1)
	t.ctx, t.abort = context.WithCancel(q.ctx)
	if q.dequeue(t); f.place != nil {
		q.waiting.MoveToBack(f.place)
	}
	return t
}

func (q *Queue) account(t *Task, sign int) {
	add := func(u *usage) { u.tasks, u.bytes = u.tasks+sign, u.bytes+int64(sign)*t.bytes }
	q.running += sign
	if add(&t.flow.all); t.demand {
		add(&t.flow.demanded)
	}
}

func (q *Queue) startAll(f *flow) {
	for t := q.admit(f); t != nil; t = q.admit(f) {
		q.workers.Go(func() { q.work(t) })
	}
}

// work runs a task, and then others for as long as there are any, which spares them a new goroutine and its stack.
func (q *Queue) work(t *Task) {
	for ; t != nil; t = q.finish(t) {
		err := cache.Guard(func() error {
			t.Run(t.ctx)
			return nil
		})
		if err != nil {
			t.Failed(err)
		}
	}
}

// finish ends a task, starts all that can run now, and returns one of those for the caller to run.
func (q *Queue) finish(t *Task) (next *Task) {
	q.mu.Lock()
	defer q.mu.Unlock()
	t.abort()
	t.abort = nil
	q.account(t, -1)
	q.forgetIfIdle(t.flow)
	place := q.waiting.Front()
	for range q.waiting.Len() {
		f := place.Value.(*flow)
		if place = place.Next(); next == nil {
			next = q.admit(f)
		}
		q.startAll(f)
	}
	return next
}
