package zarrcore_test

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/store/watchdog"
	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/zarrtest"
)

var errBroken = errors.New("broken")

func TestAFailureNamesItsChunkSparesOthersAndIsRetried(t *testing.T) {
	for _, panics := range []bool{false, true} {
		for _, s := range []setup{remote, {}} {
			core, logged := observer.New(zap.ErrorLevel)
			s.Log = zap.New(core)
			bubble(t, simple, s, func(t *testing.T, f *fixture) {
				f.intercept(func(r request) error {
					if r.key == "c/3" && panics {
						panic(errBroken)
					} else if r.key == "c/3" {
						return errBroken
					}
					return nil
				})
				if _, err := f.read(line(25, 10)); err == nil || !strings.Contains(err.Error(), "c/3") || !strings.Contains(err.Error(), "broken") {
					t.Errorf("got %v", err)
				}
				if stack := strings.Contains(fmt.Sprint(logged.All()), "faults_test.go"); stack != panics {
					t.Errorf("a panic: %v; a stack in the log: %v", panics, stack)
				}
				f.expect(t, simple, line(40, 10))
				f.before.Store(nil)
				f.expect(t, simple, line(25, 10))
			})
		}
	}
}

func TestAFailureIsRememberedForAMoment(t *testing.T) {
	bubble(t, simple, remote, func(t *testing.T, f *fixture) {
		f.intercept(func(request) error {
			time.Sleep(time.Minute)
			return watchdog.ErrNoProgress
		})
		r := zarrcore.NewReading(t.Context())
		for i, pause := range []time.Duration{0, 0, 2 * time.Second} {
			time.Sleep(pause)
			if _, err := read(r, f.node.Array, line(0, 10)); err == nil || len(f.asked()) != 1+i/2 {
				t.Errorf("read %d: %v after %d requests", i, err, len(f.asked()))
			}
		}
	})
}

func TestAFailedPrefetchFailsNoReadUnlessItTimedOut(t *testing.T) {
	for failure, want := range map[error]error{errBroken: nil, watchdog.ErrNoProgress: watchdog.ErrNoProgress} {
		bubble(t, simple, remote, func(t *testing.T, f *fixture) {
			var failed atomic.Bool
			f.intercept(func(r request) error {
				if r.key == "c/6" && !failed.Swap(true) {
					time.Sleep(time.Minute)
					return failure
				}
				return nil
			})
			reader := newReader()
			if streamTo(t, reader, f.node.Array, 10, 60); f.timesAsked("c/6") != 1 {
				t.Fatal("the chunk was not prefetched")
			}
			if _, err := read(reader.Reading(t.Context()), f.node.Array, line(60, 10)); !errors.Is(err, want) {
				t.Errorf("after %v: got %v", failure, err)
			}
		})
	}
}

func TestADamagedRemoteReplyIsFetchedOnceMorePastAnyCache(t *testing.T) {
	for name, c := range map[string]struct {
		array   zarrtest.Array
		damaged func(request) bool
	}{
		"a chunk":     {simple, func(request) bool { return true }},
		"a sub-chunk": {sharded, func(r request) bool { return r.Offset >= 0 }},
		"an index":    {sharded, func(r request) bool { return r.Offset < 0 }},
	} {
		c.array.Gzip = true
		for _, forGood := range []bool{false, true} {
			bubble(t, c.array, remote, func(t *testing.T, f *fixture) {
				f.alter(func(r request, data []byte) {
					if c.damaged(r) && (forGood || !r.Reload) {
						data[len(data)/2] ^= 1
					}
				})
				got, err := f.read(line(0, 10))
				if (err != nil) != forGood || !forGood && !bytes.Equal(got, naive(line(0, 10), c.array.At)) || len(f.asked()) > 4 {
					t.Errorf("%s, damaged for good: %v; got %v after %d requests", name, forGood, err, len(f.asked()))
				}
			})
		}
	}
}

func TestAnEmptyObjectIsNoAbsentChunk(t *testing.T) {
	for _, s := range []setup{remote, {}} {
		bubble(t, simple, s, func(t *testing.T, f *fixture) {
			f.Put("c/0", nil)
			if _, err := f.read(line(0, 10)); err == nil {
				t.Error("it reads as the fill value")
			}
		})
	}
}

func TestAShardThatWasHalfWrittenReadsOnceItIsWhole(t *testing.T) {
	a := sharded
	a.IndexAtStart, a.Gzip = true, true
	for name, half := range map[string]func([]byte) []byte{
		"cut short":    func(whole []byte) []byte { return whole[:200] },
		"preallocated": func(whole []byte) []byte { return append(whole[:200:200], make([]byte, len(whole)-200)...) },
	} {
		bubble(t, a, setup{}, func(t *testing.T, f *fixture) {
			whole, _, _ := f.Get(t.Context(), "c/0", store.Request{})
			f.Put("c/0", half(whole))
			if _, err := f.read(line(50, 10)); err == nil {
				t.Errorf("a shard that is %s reads", name)
			}
			f.Put("c/0", whole)
			f.expect(t, a, line(50, 10))
		})
	}
}

func TestShortChunksArePaddedOnlyOnRequest(t *testing.T) {
	for _, pad := range []bool{false, true} {
		f := open(t, simple, setup{Options: zarrcore.Options{PadShortChunks: pad}})
		f.Put("c/1", []byte{1, 0, 0, 0, 2, 0, 0, 0})
		got, err := f.read(line(10, 3))
		if pad && (err != nil || !bytes.Equal(got, []byte{1, 0, 0, 0, 2, 0, 0, 0, zarrtest.Fill, 0, 0, 0})) {
			t.Errorf("got %v, %v", got, err)
		}
		if !pad && (err == nil || !strings.Contains(err.Error(), "--pad-short-chunks")) {
			t.Errorf("got %v", err)
		}
	}
}

func TestVerifyNamesTheBadChunkOfAHugeSparseArray(t *testing.T) {
	f := open(t, simple, setup{})
	huge := simple
	huge.Shape = []int64{1e13}
	f.Put("zarr.json", huge.Metadata())
	f.Put("c/7", []byte("damaged"))
	var sum zarrcore.Verdict
	err := f.find(t, "").Stored.Verify(t.Context(), func(v zarrcore.Verdict) {
		if sum.Stored, sum.Absent = sum.Stored+v.Stored, sum.Absent+v.Absent; v.Err != nil {
			sum.Key += v.Key
		}
	})
	if want := (zarrcore.Verdict{Key: "c/7", Stored: 19, Absent: 1e12 - 20}); err != nil || sum != want {
		t.Errorf("got %+v, %v", sum, err)
	}
}
