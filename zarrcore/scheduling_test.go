package zarrcore_test

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/internal/load"
	"github.com/zarrfs/zarrfs/zarrcore/zarrtest"
)

// fewRequests makes prefetches queue.
func fewRequests() setup {
	loading := load.Defaults
	loading.RemoteRequests = 4
	return setup{remote: true, loading: &loading}
}

// readIntoAStall reads the first 20 chunks of long, whose later chunks never come. It returns the reader, and the number of
// requests that are stalled.
func readIntoAStall(t *testing.T, f *fixture) (*zarrcore.Reader, *atomic.Int64) {
	t.Helper()
	reader, stalled := newReader(), new(atomic.Int64)
	f.intercept(func(r request) error {
		if chunk, _ := strconv.Atoi(strings.TrimPrefix(r.key, "c/")); chunk < 20 {
			return nil
		}
		stalled.Add(1)
		defer stalled.Add(-1)
		return stall(r)
	})
	if streamTo(t, reader, f.node.Array, 2, 40); len(f.asked()) != 24 {
		t.Fatalf("requests: %v", f.asked())
	}
	return reader, stalled
}

func TestPrefetchesAreCancelledWhenTheirReaderHasLeft(t *testing.T) {
	bubble(t, long, fewRequests(), func(t *testing.T, f *fixture) {
		reader, stalled := readIntoAStall(t, f)
		reader.Close()
		time.Sleep(time.Second)
		if len(f.asked()) != 24 || stalled.Load() != 0 {
			t.Errorf("%d requests were made, and %d go on", len(f.asked()), stalled.Load())
		}
		f.before.Store(nil)
		f.expect(t, long, line(40, 100))
	})
}

func TestTheNextReaderTakesOverAStreamWithItsPrefetches(t *testing.T) {
	bubble(t, long, fewRequests(), func(t *testing.T, f *fixture) {
		reader, stalled := readIntoAStall(t, f)
		reader.Close()
		time.Sleep(50 * time.Millisecond)
		begin(newReader().Reading(t.Context()), f.node.Array, line(40, 2))
		if time.Sleep(time.Second); stalled.Load() != 4 || f.timesAsked("c/20") != 1 {
			t.Errorf("%d requests go on, of %v", stalled.Load(), f.asked())
		}
	})
}

func TestADemandedChunkOvertakesQueuedPrefetches(t *testing.T) {
	bubble(t, long, fewRequests(), func(t *testing.T, f *fixture) {
		reader, _ := readIntoAStall(t, f)
		begin(reader.Reading(t.Context()), f.node.Array, line(2*70, 2))
		if !slices.Contains(f.asked(), "c/70") {
			t.Errorf("requests: %v", f.asked())
		}
	})
}

func TestAStalledArrayDoesNotHoldUpAHealthyOne(t *testing.T) {
	huge := zarrtest.Array{Shape: []int64{2000, 1 << 20}, Chunk: []int64{1, 1 << 20}, Gzip: true}
	for _, s := range []setup{remote, {}} {
		s.Memory = 8 << 20
		bubble(t, simple, s, func(t *testing.T, f *fixture) {
			f.Put("bad/zarr.json", huge.Metadata())
			f.intercept(func(r request) error {
				if strings.HasPrefix(r.key, "bad/") {
					return stall(r)
				}
				return nil
			})
			for range 20 {
				begin(zarrcore.NewReading(t.Context()), f.find(t, "bad").Array, zarrcore.Whole([]int64{2000, 1}))
			}
			if !bytes.Equal(stream(t, f.node.Array, 10), simple.Raw()) {
				t.Error("wrong bytes")
			}
		})
	}
}

func TestAnInterruptEndsTheWaitAndTheQueuedLoadsButNotThoseThatRun(t *testing.T) {
	bubble(t, simple, fewRequests(), func(t *testing.T, f *fixture) {
		ctx, interrupt := context.WithCancel(t.Context())
		release, left, done := make(chan struct{}), make([]byte, 800), make(chan error)
		f.intercept(func(r request) error {
			<-release
			return r.ctx.Err()
		})
		go func() { done <- zarrcore.NewReading(ctx).Read(f.node.Array, line(0, 200), left) }()
		synctest.Wait()
		if interrupt(); !errors.Is(<-done, context.Canceled) {
			t.Error("the wait did not end")
		}
		close(release)
		if f.expect(t, simple, line(0, 10)); len(f.asked()) != 4 || !bytes.Equal(left, make([]byte, 800)) {
			t.Errorf("requests: %v; the abandoned buffer holds %v", f.asked(), left)
		}
	})
}

func TestALoadThatOutlastsItsReadLeavesTheBufferAlone(t *testing.T) {
	bubble(t, simple, setup{}, func(t *testing.T, f *fixture) {
		f.intercept(func(request) error {
			time.Sleep(time.Minute)
			return nil
		})
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		left, err := read(zarrcore.NewReading(ctx), f.node.Array, line(0, 10))
		if f.expect(t, simple, line(0, 10)); err == nil || !bytes.Equal(left, make([]byte, 40)) {
			t.Errorf("the abandoned buffer holds %v, after %v", left, err)
		}
	})
}

func TestAReadOfVeryManyChunksAsksForThemInRounds(t *testing.T) {
	bubble(t, long, setup{}, func(t *testing.T, f *fixture) {
		err := zarrcore.NewReading(t.Context()).Gather(40_000, func(b *zarrcore.Batch) error {
			err := b.Read(f.node.Array, line(0, 10_000), make([]byte, 40_000))
			if waiting := 5000 - len(f.asked()); waiting > 1024 {
				t.Errorf("%d pieces wait at once", waiting)
			}
			return err
		})
		if err != nil {
			t.Error(err)
		}
	})
}

func TestFetchingDoesNotOutrunTheMemory(t *testing.T) {
	a := zarrtest.Array{Shape: []int64{64, 1 << 14}, Chunk: []int64{1, 1 << 14}}
	for _, s := range []setup{remote, {}} {
		s.Memory = 1 << 20
		bubble(t, a, s, func(t *testing.T, f *fixture) {
			var peak atomic.Int64
			f.alter(func(request, []byte) {
				time.Sleep(time.Second) // the reply has its buffer, and takes its time
				peak.Store(max(peak.Load(), f.engine.CacheBytes()))
			})
			var readers []<-chan error
			for row := range int64(32) {
				box := zarrcore.Box{Start: []int64{2 * row, 0}, Count: []int64{2, 1}}
				readers = append(readers, begin(zarrcore.NewReading(t.Context()), f.node.Array, box))
			}
			for _, done := range readers {
				if err := <-done; err != nil {
					t.Fatal(err)
				}
			}
			if peak.Load() > s.Memory || len(f.asked()) != 64 {
				t.Errorf("%d bytes were in use, and %d requests made", peak.Load(), len(f.asked()))
			}
		})
	}
}

func TestRequestsArePacedByTheSizeOfEarlierReplies(t *testing.T) {
	a := zarrtest.Array{Shape: []int64{500, 1 << 18}, Chunk: []int64{1, 1 << 18}, Absent: func([]int64) bool { return true }}
	bubble(t, a, setup{remote: true, Options: zarrcore.Options{Memory: 8 << 20}}, func(t *testing.T, f *fixture) {
		const roundTrip = time.Second
		f.intercept(func(request) error {
			time.Sleep(roundTrip)
			return nil
		})
		start := time.Now()
		done := begin(zarrcore.NewReading(t.Context()), f.node.Array, zarrcore.Whole([]int64{500, 1}))
		if len(f.asked()) != 1 {
			t.Errorf("before any reply, %d chunks of 1 MiB are requested in 8 MiB", len(f.asked()))
		}
		if err := <-done; err != nil || time.Since(start) > 20*roundTrip {
			t.Errorf("500 empty replies took %v, %v", time.Since(start), err)
		}
	})
}

func TestCloseFailsTheWaitsAndEndsTheRequests(t *testing.T) {
	bubble(t, long, fewRequests(), func(t *testing.T, f *fixture) {
		reader, stalled := readIntoAStall(t, f)
		done := begin(reader.Reading(t.Context()), f.node.Array, line(40, 100))
		if f.engine.Close(); stalled.Load() != 0 {
			t.Errorf("%d requests go on", stalled.Load())
		}
		if _, later := f.read(line(5000, 2)); <-done == nil || later == nil {
			t.Error("a read succeeded")
		}
	})
}

func TestLoadsThatWaitAreChargedToTheMemory(t *testing.T) {
	a := zarrtest.Array{Shape: []int64{64 << 12}, Chunk: []int64{1 << 12}}
	bubble(t, a, setup{Options: zarrcore.Options{Memory: 1 << 20}}, func(t *testing.T, f *fixture) {
		f.Put("tiny/zarr.json", long.Metadata())
		fill := func() int64 {
			for chunk := range int64(64) {
				f.expect(t, a, line((63-chunk)<<12, 1))
			}
			return f.engine.CacheBytes()
		}
		before := fill()
		f.intercept(func(r request) error {
			if strings.HasPrefix(r.key, "tiny/") {
				return stall(r)
			}
			return nil
		})
		begin(zarrcore.NewReading(t.Context()), f.find(t, "tiny").Array, line(0, 1000))
		if after := fill(); after > before-500*256 {
			t.Errorf("beside 500 loads the cache takes %d bytes, and %d without them", after, before)
		}
	})
}
