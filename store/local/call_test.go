package local

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/zarrfs/zarrfs/store/watchdog"
)

func TestAHungCallTimesOutAndLeavesTheCallersMemoryAlone(t *testing.T) {
	d := &directory{root: t.TempDir(), timeout: 10 * time.Millisecond}
	answer, late := make(chan struct{}), make(chan error)
	_, err := watched(t.Context(), d, "a/c/0", func(c *call) (int, error) {
		<-answer
		late <- c.ifWanted(func() { t.Error("the caller's memory was touched after it had left") })
		return 1, nil
	})
	if !errors.Is(err, watchdog.ErrNoProgress) {
		t.Errorf("got %v", err)
	}
	if close(answer); <-late == nil {
		t.Error("the operation was not told to stop")
	}
}

func TestAHungAreaKeepsFewThreadsAndStopsNoOther(t *testing.T) {
	d := &directory{root: t.TempDir(), timeout: time.Minute}
	answer := make(chan struct{})
	var begun atomic.Int64
	for i := range 2 * maxStuckInArea {
		ctx, leave := context.WithCancel(t.Context())
		if i >= maxStuckInArea {
			time.AfterFunc(time.Millisecond, leave)
		}
		_, err := watched(ctx, d, "hung/c/0", func(*call) (int, error) {
			begun.Add(1)
			leave()
			<-answer
			return 0, nil
		})
		if !errors.Is(err, context.Canceled) {
			t.Fatalf("got %v", err)
		}
	}
	healthy := func(*call) (bool, error) { return true, nil }
	if ok, err := watched(t.Context(), d, "healthy/c/0", healthy); !ok || begun.Load() != maxStuckInArea {
		t.Errorf("%d calls hang, and a healthy one gave %v", begun.Load(), err)
	}
	close(answer)
	if ok, err := watched(t.Context(), d, "hung/c/0", healthy); !ok {
		t.Errorf("once the file system answers: %v", err)
	}
}

func TestAPanicFailsOneCall(t *testing.T) {
	_, err := watched(t.Context(), &directory{timeout: time.Minute}, "", func(*call) (int, error) { panic("a bug") })
	if err == nil || !strings.Contains(err.Error(), "a bug") {
		t.Errorf("got %v", err)
	}
}
