package allowance

import (
	"context"
	"errors"
	"runtime"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestAGateAdmitsUntilItIsFullAndBorrowsTheExcess(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := New(64*mebibyte, 2)
		g, leave := b.Rendering, make(chan struct{})
		var inside atomic.Int64
		for range 10 {
			go g.Do(t.Context(), g.Size()/4*3, func() error { //nolint:errcheck // the work cannot fail
				inside.Add(1)
				<-leave
				inside.Add(-1)
				return nil
			})
		}
		for left := int64(10); left > 0; left-- {
			synctest.Wait()
			if got := inside.Load(); got != min(left, 2) {
				t.Fatalf("%d are inside, of %d", got, left)
			}
			if got := b.Memory - b.ChunkBytes(); left > 1 && got != g.Size()/2*3-b.Of(Rendering) {
				t.Fatalf("%d bytes are borrowed", got)
			}
			leave <- struct{}{}
		}
		if synctest.Wait(); b.ChunkBytes() != b.Memory {
			t.Errorf("chunks get %d of %d in the end", b.ChunkBytes(), b.Memory)
		}
	})
}

func TestAFullGateLetsSmallWorkPassAndWaitersLeave(t *testing.T) {
	g, nothing := New(0, 0).Parsing, func() error { return nil }
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	err := g.Do(t.Context(), g.Size(), func() error {
		if err := g.Do(ctx, 100, nothing); err != nil {
			t.Errorf("small work: %v", err)
		}
		return g.Do(ctx, mebibyte, nothing)
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("large work: %v", err)
	}
}

func TestWhatIsBorrowedForAnOwnerComesBackWithIt(t *testing.T) {
	b, seen := New(64*mebibyte, 1), int64(0)
	b.OnBorrow(func() { seen = b.ChunkBytes() })
	owner := new([100]byte)
	BorrowFor(b, owner, 10*mebibyte)
	if seen != 54*mebibyte {
		t.Errorf("chunks were told to fit %d bytes", seen)
	}
	if BorrowFor(b, owner, 100*mebibyte); seen != 16*mebibyte {
		t.Errorf("chunks were left %d bytes, want those for loads in flight", seen)
	}
	runtime.KeepAlive(owner)
	for deadline := time.Now().Add(time.Minute); b.ChunkBytes() != b.Memory; runtime.GC() {
		if time.Now().After(deadline) {
			t.Fatal("the memory never came back")
		}
	}
}
