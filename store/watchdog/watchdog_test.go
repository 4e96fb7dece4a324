package watchdog

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

const limit = 8 * time.Second

// wantExpiry fails unless the context ends after about so long.
func wantExpiry(ctx context.Context, t *testing.T, after time.Duration) {
	t.Helper()
	start := time.Now()
	<-ctx.Done()
	if waited := time.Since(start); waited < after || waited > after+limit/leastSteps || !errors.Is(context.Cause(ctx), ErrNoProgress) {
		t.Errorf("ended after %v with %v, want %v", waited, context.Cause(ctx), after)
	}
}

func TestOnlyTimeWithoutProgressCounts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, timer, stop := WithTimeout(t.Context(), limit)
		defer stop()
		for range 5 {
			time.Sleep(limit - 300*time.Millisecond)
			timer.Progress()
		}
		wantExpiry(ctx, t, limit)
		if timer.Stop() {
			t.Error("an expired timer counts as running")
		}
	})
}

func TestAPauseDoesNotCount(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, timer, stop := WithTimeout(t.Context(), limit)
		defer stop()
		time.Sleep(limit/2 + time.Millisecond)
		timer.Pause()
		timer.Pause()
		for range 2 {
			time.Sleep(10 * limit)
			timer.Resume()
		}
		wantExpiry(ctx, t, limit/2)
	})
}

func TestASuspensionDoesNotCount(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, timer, stop := WithTimeout(t.Context(), limit)
		defer stop()
		// After a suspension, the pending step ends long after it was due.
		for range 2 * leastSteps {
			if timer.count(time.Now().Add(10 * limit)) {
				t.Fatal("the timer expired")
			}
		}
		wantExpiry(ctx, t, limit)
	})
}

func TestAStoppedTimerStaysQuiet(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		if !AfterFunc(limit, func() { t.Error("the timer expired") }).Stop() {
			t.Error("the timer was not running")
		}
		time.Sleep(2 * limit)
	})
}
