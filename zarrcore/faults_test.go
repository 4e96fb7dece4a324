package zarrcore_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/store/storetest"
	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/tree"
	"github.com/zarrfs/zarrfs/zarrcore/zarrtest"
)

var (
	errBroken = errors.New("broken")
	alwaysOld = zarrcore.Options{TTL: func(bool) time.Duration { return 0 }}
	simple    = zarrtest.Array{Shape: []int64{200}, Chunk: []int64{10}}
	sharded   = zarrtest.Array{Shape: []int64{200}, Chunk: []int64{100}, SubChunks: [][]int64{{10}}}
)

func TestAFailureNamesItsChunkSparesOthersAndIsRetried(t *testing.T) {
	for name, fail := range map[string]func() error{"error": func() error { return errBroken }, "panic": func() error { panic(errBroken) }} {
		t.Run(name, func(t *testing.T) {
			f := open(t, simple, zarrcore.Options{})
			f.intercept(func(key string, _ store.Request) error {
				if key == "c/3" {
					return fail()
				}
				return nil
			})
			if _, err := f.read(line(25, 10)); err == nil || !strings.Contains(err.Error(), "c/3") || !strings.Contains(err.Error(), "broken") {
				t.Errorf("got %v", err)
			}
			f.expect(t, simple, line(40, 10))
			f.beforeGet.Store(nil)
			f.expect(t, simple, line(25, 10))
		})
	}
}

func TestAFailedPrefetchFailsNoRead(t *testing.T) {
	f := open(t, simple, zarrcore.Options{}, remote)
	var failed atomic.Bool
	f.intercept(func(key string, _ store.Request) error {
		if key == "c/15" && !failed.Swap(true) {
			return errBroken
		}
		return nil
	})
	if !bytes.Equal(stream(t, f.node.Array, 10), simple.Raw()) || !failed.Load() {
		t.Error("wrong bytes, or nothing failed")
	}
}

func TestAnInterruptEndsTheWaitAndNotTheLoad(t *testing.T) {
	f := open(t, simple, zarrcore.Options{})
	ctx, interrupt := context.WithCancel(t.Context())
	release := make(chan struct{})
	f.intercept(func(string, store.Request) error {
		interrupt()
		<-release
		return nil
	})
	left := make([]byte, 40)
	if err := zarrcore.NewReading(ctx).Read(f.node.Array, line(0, 10), left); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	close(release)
	f.expect(t, simple, line(0, 10))
	if decoded := f.engine.Counters.ChunksDecoded.Load(); decoded != 1 || !bytes.Equal(left, make([]byte, 40)) {
		t.Errorf("decoded %d times; the abandoned buffer holds %v", decoded, left)
	}
}

func TestAbsenceIsNoFillOnceTheArrayIsGoneOrRedefined(t *testing.T) {
	const pastTheLastCheck = 5 * time.Millisecond
	f := open(t, simple, zarrcore.Options{})
	f.Delete("c/0")
	f.Delete("zarr.json")
	time.Sleep(pastTheLastCheck)
	if _, err := f.read(line(0, 10)); err == nil {
		t.Error("a deleted array reads as its fill value")
	}

	redefined := simple
	redefined.BigEndian = true
	redefined.Write(f.Put, "")
	if _, err := f.read(line(50, 10)); !errors.Is(err, zarrcore.ErrStale) {
		t.Errorf("got %v", err)
	}

	longer := simple
	longer.Shape = []int64{300}
	longer.Write(f.Put, "")
	f.expect(t, simple, line(100, 10))
}

func TestChangesShowAfterTheTTL(t *testing.T) {
	for _, a := range []zarrtest.Array{simple, sharded} {
		a.Absent = func(start []int64) bool { return start[0] == 10 || start[0] == 100 }
		f := open(t, a, alwaysOld)
		r := zarrcore.NewReading(t.Context())
		if err := r.Read(f.node.Array, line(0, 200), make([]byte, 800)); err != nil {
			t.Fatal(err)
		}
		decoded := f.engine.Counters.ChunksDecoded.Load()
		f.expect(t, a, line(0, 200))
		if !r.Unchanged(t.Context()) || f.engine.Counters.ChunksDecoded.Load() != decoded {
			t.Error("an unchanged store was read again")
		}
		a.Absent, a.Salt = nil, 5000
		a.WriteChunks(f.Put, "")
		if r.Unchanged(t.Context()) {
			t.Error("the change went unnoticed")
		}
		f.expect(t, a, line(0, 200))
	}
}

func TestAnIndexIsNeverAppliedToAnotherVersionOfItsShard(t *testing.T) {
	// The versions have one size, and hold the third sub-chunk at different offsets.
	versions := [2]zarrtest.Array{sharded, sharded}
	versions[0].Absent = func(start []int64) bool { return start[0] == 10 }
	versions[1].Absent, versions[1].Salt = func(start []int64) bool { return start[0] == 90 }, 5000
	for _, weak := range []bool{false, true} {
		f := open(t, versions[0], zarrcore.Options{}, func(m *storetest.Memory) { m.IsWeak = weak })
		var writes atomic.Int64
		f.intercept(func(_ string, request store.Request) error {
			if request.Offset >= 0 { // always just after the index was read
				versions[writes.Add(1)%2].WriteChunks(f.Put, "")
			}
			return nil
		})
		got, err := f.read(line(20, 10))
		if err != nil || !bytes.Equal(got, naive(line(20, 10), versions[writes.Load()%2].At)) {
			t.Errorf("weak=%v: got %v, %v", weak, got, err)
		}
	}
}

func TestShortChunksArePaddedOnlyOnRequest(t *testing.T) {
	for _, pad := range []bool{false, true} {
		f := open(t, simple, zarrcore.Options{PadShortChunks: pad})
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
	f := open(t, simple, zarrcore.Options{})
	huge := simple
	huge.Shape = []int64{1e13}
	f.Put("zarr.json", huge.Metadata())
	f.Put("c/7", []byte("damaged"))
	node, err := tree.New(f, f.engine).Node(t.Context(), "")
	if err != nil {
		t.Fatal(err)
	}
	var sum zarrcore.Verdict
	err = node.Stored.Verify(t.Context(), func(v zarrcore.Verdict) {
		if sum.Stored, sum.Absent = sum.Stored+v.Stored, sum.Absent+v.Absent; v.Err != nil {
			sum.Key += v.Key
		}
	})
	if want := (zarrcore.Verdict{Key: "c/7", Stored: 19, Absent: 1e12 - 20}); err != nil || sum != want {
		t.Errorf("got %+v, %v", sum, err)
	}
}

// Chunks this large are fetched long before they are decoded.
func TestChunksFetchedAheadShowChangesAndRepairs(t *testing.T) {
	const edge = 1 << 20
	a := zarrtest.Array{Shape: []int64{12 * edge}, Chunk: []int64{edge}}
	f := open(t, zarrtest.Array{Shape: a.Shape, Chunk: a.Chunk, Absent: func([]int64) bool { return true }}, alwaysOld, remote)
	f.Put("c/9", make([]byte, 4*edge))
	f.Put("c/10", []byte{})
	f.Put("c/11", []byte("damage"))
	for chunk := range int64(3) {
		if _, err := f.read(line(chunk*edge, edge)); err != nil {
			t.Fatal(err)
		}
	}
	awaitIdle(t)
	if fetched, decoded := f.Counters.Bytes.Load(), f.engine.Counters.ChunksDecoded.Load(); fetched < 4*edge || decoded > 0 {
		t.Fatalf("%d bytes were fetched ahead, and %d chunks decoded", fetched, decoded)
	}
	if _, err := f.read(line(10*edge, 5)); err == nil {
		t.Error("an empty chunk passed for an absent one")
	}
	for chunk := int64(8); chunk < 12; chunk++ {
		f.Put(fmt.Sprint("c/", chunk), naive(line(chunk*edge, edge), func(point []int64) uint32 { return uint32(point[0]) + 100 }))
		f.expect(t, a, line(chunk*edge+9, 5))
	}
}
