package sched

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/zarrfs/zarrfs/cache"
)

// script submits named tasks, each of which runs until it is finished or aborted.
type script struct {
	t     *testing.T
	queue *Queue

	mu      sync.Mutex
	running []string
	failed  map[string]error
	tasks   map[string]*Task
	ends    map[string]chan struct{}
}

func play(t *testing.T, limits Limits, steps func(*script)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		s := &script{t: t, queue: NewQueue(limits), failed: map[string]error{}, tasks: map[string]*Task{}, ends: map[string]chan struct{}{}}
		defer s.queue.Close()
		steps(s)
	})
}

func (s *script) submit(flow uint64, demand bool, bytes int64, names string) {
	for name := range strings.FieldsSeq(names) {
		end := make(chan struct{})
		locked := func(step func()) {
			s.mu.Lock()
			defer s.mu.Unlock()
			step()
		}
		s.ends[name], s.tasks[name] = end, &Task{
			Bytes: func() int64 { return bytes },
			Run: func(ctx context.Context) {
				locked(func() { s.running = append(s.running, name) })
				defer locked(func() { s.running = slices.DeleteFunc(s.running, func(other string) bool { return other == name }) })
				select {
				case <-end:
				case <-ctx.Done():
				}
				if name == "panics" {
					panic("a bug")
				}
			},
			Failed: func(err error) { locked(func() { s.failed[name] = err }) },
		}
		if err := s.queue.Submit(s.tasks[name], Flow{Reader: flow}, demand); err != nil {
			s.t.Fatal(err)
		}
	}
}

func (s *script) finish(name string) { close(s.ends[name]) }

func (s *script) expect(names string) {
	s.t.Helper()
	synctest.Wait()
	if got := strings.Join(slices.Sorted(slices.Values(s.running)), " "); got != names {
		s.t.Fatalf("running: %q, want %q", got, names)
	}
}

const (
	demand, prefetch = true, false
	plenty           = 1 << 40
)

func TestDemandDoesNotWaitForPrefetches(t *testing.T) {
	play(t, Limits{2, plenty}, func(s *script) {
		s.submit(1, prefetch, 0, "p1 p2 p3")
		s.submit(1, demand, 0, "d1 d2 d3")
		s.expect("d1 d2 p1 p2")
		s.finish("p1")
		s.finish("d1")
		s.expect("d2 d3 p2")
	})
}

func TestAPromotedTaskOvertakes(t *testing.T) {
	play(t, Limits{1, plenty}, func(s *script) {
		s.submit(1, prefetch, 0, "a b c")
		s.tasks["c"].Promote(Flow{Reader: 1})
		s.expect("a c")
	})
}

func TestATaskMovesFromAStalledFlowToOneThatWantsIt(t *testing.T) {
	play(t, Limits{2, plenty}, func(s *script) {
		s.submit(1, demand, 0, "a b c")
		s.tasks["c"].Promote(Flow{Reader: 2})
		s.expect("a b c")
	})
}

func TestAStalledFlowLeavesOthersTheirShare(t *testing.T) {
	for name, limits := range map[string]Limits{"tasks": {4, plenty}, "bytes": {100, 40}} {
		t.Run(name, func(t *testing.T) {
			play(t, limits, func(s *script) {
				s.submit(1, demand, 10, "a1 a2 a3 a4 a5")
				s.submit(2, demand, 10, "b1 b2 b3")
				s.expect("a1 a2 a3 a4 b1 b2")
				s.finish("a1") // the first flow is still above its half
				s.expect("a2 a3 a4 b1 b2")
			})
		})
	}
}

func TestATaskLargerThanTheLimitRunsAloneInItsFlow(t *testing.T) {
	play(t, Limits{4, 10}, func(s *script) {
		s.submit(1, demand, 100, "a b")
		s.expect("a")
		s.finish("a")
		s.expect("b")
	})
}

func TestVeryManyFlowsDoNotAllPrefetch(t *testing.T) {
	play(t, Limits{1, plenty}, func(s *script) {
		for flow := range uint64(5) {
			s.submit(flow, prefetch, 0, fmt.Sprint(flow))
		}
		s.expect("0 1")
		s.finish("0")
		s.expect("1 2")
	})
}

func TestWithdrawAndAbort(t *testing.T) {
	play(t, Limits{1, plenty}, func(s *script) {
		s.submit(1, prefetch, 0, "a b c")
		if s.tasks["a"].Withdraw() || !s.tasks["b"].Withdraw() {
			t.Error("only a task that waits can be withdrawn")
		}
		s.tasks["a"].Abort()
		s.expect("c")
	})
}

func TestAPanicFailsOneTaskAndKeepsItsStack(t *testing.T) {
	play(t, Limits{1, plenty}, func(s *script) {
		s.submit(1, demand, 0, "panics next")
		s.finish("panics")
		s.expect("next")
		if p, ok := errors.AsType[*cache.PanicError](s.failed["panics"]); !ok || !strings.Contains(p.Stack, "sched_test.go") {
			t.Errorf("got %v", s.failed)
		}
	})
}

func TestCloseEndsEverything(t *testing.T) {
	play(t, Limits{1, plenty}, func(s *script) {
		s.submit(1, demand, 0, "a b")
		s.queue.Close()
		if len(s.running) > 0 || !errors.Is(s.failed["b"], ErrClosed) || !errors.Is(s.queue.Submit(&Task{}, Flow{}, demand), ErrClosed) {
			t.Errorf("running: %v, failed: %v", s.running, s.failed)
		}
	})
}

func TestWhatExceedsAGateRunsAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, entered := NewGate(10), make(chan error, 1)
		if err := g.Enter(t.Context(), 100); err != nil {
			t.Fatal(err)
		}
		go func() { entered <- g.Enter(t.Context(), 1) }()
		if synctest.Wait(); len(entered) > 0 {
			t.Error("a second one got in")
		}
		if g.Leave(100); <-entered != nil {
			t.Error("the second one did not get in afterwards")
		}
	})
}

func TestASharedCallPassesOnItsFailureUnlessItsCallerLeft(t *testing.T) {
	errBroken := errors.New("broken")
	for leaves, want := range map[bool]error{false: errBroken, true: nil} {
		synctest.Test(t, func(t *testing.T) {
			var shared Shared[int]
			ctx, leave := context.WithCancel(t.Context())
			defer leave()
			release, got := make(chan struct{}), make(chan error)
			go func() {
				_ = shared.Do(ctx, 1, func() error {
					<-release
					return errBroken
				})
			}()
			synctest.Wait()
			go func() { got <- shared.Do(t.Context(), 1, func() error { panic("a second call") }) }()
			if synctest.Wait(); leaves {
				leave()
			}
			close(release)
			if err := <-got; !errors.Is(err, want) {
				t.Errorf("got %v, want %v", err, want)
			}
		})
	}
}

func TestEachReturnsAPanicOfAnyGoroutine(t *testing.T) {
	err := Each([]int{1, 2, 0, 4}, 4, func(n int) error {
		_ = 1 / n
		return nil
	})
	if _, ok := errors.AsType[*cache.PanicError](err); !ok {
		t.Errorf("got %v", err)
	}
}
