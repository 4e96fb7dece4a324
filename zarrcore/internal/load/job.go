package load

import (
	"context"
	"slices"

	"github.com/zarrfs/zarrfs/zarrcore/internal/sched"
)

// job is one step for some loads, such as one request. It ends each of them, or passes it on to another job.
type job struct {
	sched.Task
	loads []*load
	live  int // how many of them it still has; guarded by the loader's mutex
}

// start sends each load to its first job.
func (l *Loader) start(loads []*load) {
	// A group is the loads from one shard, or from an array without shards.
	type groupKey struct {
		array *Array
		shard int64
	}
	var groups [][]*load
	places := map[groupKey]int{}
	for _, each := range loads {
		a := each.array
		if each.key.form == formCheck {
			l.submit(a.requests, []*load{each}, noBytes, each.revalidate)
			continue
		}
		if each.key.form == formDecoded && a.Remote {
			if each = each.awaitCompressed(); each == nil {
				continue
			}
		}
		key := groupKey{array: a}
		if len(a.levels) > 0 {
			key.shard = a.firstElement(each.box.Start, 0)
		}
		if _, known := places[key]; !known {
			places[key], groups = len(groups), append(groups, nil)
		}
		groups[places[key]] = append(groups[places[key]], each)
	}
	for _, group := range groups {
		if a := group[0].array; len(a.levels) > 0 {
			shardLoads{loads: group}.start()
		} else {
			a.startUnsharded(group)
		}
	}
}

func noBytes() int64 { return 0 }

// submit queues a job for some loads, unless nobody wants any of them. It is demand if a reader waits for one.
func (l *Loader) submit(queue *sched.Queue, loads []*load, bytes func() int64, run func(context.Context)) {
	j := &job{loads: loads}
	j.Task = sched.Task{Bytes: bytes, Run: run, Failed: j.fail}
	var flow sched.Flow
	var demand bool
	var err error
	l.mu.Lock()
	for _, each := range loads {
		if each.leaveJob(); !each.ended && each.interests == 0 {
			each.cancel()
		}
		if each.ended {
			continue
		}
		each.job = j
		if j.live++; !demand {
			flow, demand = each.flow, each.demand
		}
	}
	if j.live > 0 {
		err = queue.Submit(&j.Task, flow, demand)
	}
	if err != nil {
		for _, each := range loads {
			each.leaveJob()
		}
	}
	l.mu.Unlock()
	if err != nil {
		for _, each := range loads {
			each.release(err)
		}
	}
}

// leaveJob takes the load from its job, if it has one. The loader's mutex is held.
func (l *load) leaveJob() {
	if l.job != nil {
		l.job.live--
		l.job = nil
	}
}

// fail ends the loads that the job still has, after a panic or because the loader is closed.
func (j *job) fail(err error) {
	loader := j.loads[0].array.loader
	loader.mu.Lock()
	left := slices.DeleteFunc(slices.Clone(j.loads), func(l *load) bool { return l.job != j })
	loader.mu.Unlock()
	for _, l := range left {
		l.fail(context.Background(), err)
	}
}

func (l *load) revalidate(ctx context.Context) {
	if err := l.object.Revalidate(ctx, l.array.Source); err != nil {
		l.fail(ctx, err)
	} else {
		l.release(nil)
	}
}
