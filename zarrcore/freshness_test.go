package zarrcore_test

import (
	"bytes"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/internal/load"
	"github.com/zarrfs/zarrfs/zarrcore/meta"
	"github.com/zarrfs/zarrfs/zarrcore/zarrtest"
)

const ttl = time.Minute

func TestAbsenceIsNoFillOnceTheArrayIsGoneOrRedefined(t *testing.T) {
	redefined, shorter, longer := simple, simple, simple
	redefined.BigEndian, shorter.Shape, longer.Shape = true, []int64{100}, []int64{300}
	repacked := bytes.Replace(simple.Metadata(), []byte("{"), []byte(`{"attributes":{"scale_factor":2},`), 1)
	for name, c := range map[string]struct {
		metadata []byte
		want     error
	}{
		"with other codecs": {redefined.Metadata(), zarrcore.ErrStale},
		"shorter":           {shorter.Metadata(), zarrcore.ErrStale},
		"packed otherwise":  {repacked, zarrcore.ErrStale},
		"longer":            {longer.Metadata(), nil},
	} {
		bubble(t, simple, setup{}.withTTL(ttl), func(t *testing.T, f *fixture) {
			f.Delete("c/15")
			f.Delete("zarr.json")
			time.Sleep(time.Second)
			if _, err := f.read(line(150, 10)); err == nil {
				t.Error("a deleted array reads as its fill value")
			}
			f.Put("zarr.json", c.metadata)
			time.Sleep(time.Second)
			if _, err := f.read(line(150, 10)); !errors.Is(err, c.want) {
				t.Errorf("an array that is now %s: got %v, want %v", name, err, c.want)
			}
		})
	}
}

func TestAMissDuringASwapIsAskedAgain(t *testing.T) {
	for name, miss := range map[string]func(*fixture) error{
		"for an equal copy": func(f *fixture) error {
			time.Sleep(time.Millisecond)
			f.Put("zarr.json", simple.Metadata())
			return store.ErrNotFound
		},
		"and back": func(*fixture) error { return store.ErrMoved },
	} {
		bubble(t, simple, setup{}.withTTL(ttl), func(t *testing.T, f *fixture) {
			var missed atomic.Bool
			f.intercept(func(r request) error {
				if r.Beside != "zarr.json" {
					return fmt.Errorf("swapped %s: the store is not told of the metadata", name)
				} else if !missed.Swap(true) {
					return miss(f)
				}
				return nil
			})
			f.expect(t, simple, line(0, 10))
		})
	}
}

func TestAMissDuringASwapIsAskedAgainAmongSmallChunksToo(t *testing.T) {
	bubble(t, long, setup{}.withTTL(ttl), func(t *testing.T, f *fixture) {
		var missed atomic.Bool
		f.intercept(func(r request) error {
			if r.key != "c/5" || missed.Swap(true) {
				return nil
			}
			time.Sleep(time.Millisecond)
			f.Put("zarr.json", long.Metadata())
			return store.ErrNotFound
		})
		f.expect(t, long, line(0, 1000))
	})
}

func TestARemoteChunkThatIsNewerThanTheLastLookIsNotDecodedByOldMetadata(t *testing.T) {
	bubble(t, simple, remote.withTTL(ttl), func(t *testing.T, f *fixture) {
		if f.expect(t, simple, line(0, 10)); f.Counters.Requests.Load() != 1 {
			t.Errorf("an old chunk cost %d requests", f.Counters.Requests.Load())
		}
		redefined := simple
		redefined.BigEndian = true
		time.Sleep(time.Second)
		redefined.Write(f.Put, "")
		if _, err := f.read(line(50, 10)); !errors.Is(err, zarrcore.ErrStale) {
			t.Errorf("got %v", err)
		}
	})
}

func TestChangesShowAfterTheTTL(t *testing.T) {
	for _, s := range []setup{remote, {}} {
		for _, a := range []zarrtest.Array{simple, sharded} {
			a.Absent = func(start []int64) bool { return start[0] == 10 || start[0] == 100 }
			bubble(t, a, s.withTTL(ttl), func(t *testing.T, f *fixture) {
				r := zarrcore.NewReading(t.Context())
				if _, err := read(r, f.node.Array, line(0, 200)); err != nil {
					t.Fatal(err)
				}
				time.Sleep(2 * ttl)
				requests := len(f.asked())
				if f.expect(t, a, line(0, 200)); !r.Unchanged(t.Context()) || len(f.asked()) != requests {
					t.Error("an unchanged store was read again")
				}
				if objects := int(200 / a.Chunk[0]); f.stats != objects {
					t.Errorf("%d objects were checked %d times", objects, f.stats)
				}
				a.Absent, a.Salt = nil, 5000
				a.WriteChunks(f.Put, "")
				if time.Sleep(2 * ttl); r.Unchanged(t.Context()) {
					t.Error("the change went unnoticed")
				}
				f.expect(t, a, line(0, 200))
			})
		}
	}
}

func TestStoredBytesThatWereFetchedAheadExpireToo(t *testing.T) {
	loading := load.Defaults
	loading.DropBehindBytes = 0
	bubble(t, simple, setup{remote: true, loading: &loading}.withTTL(ttl), func(t *testing.T, f *fixture) {
		stream(t, f.node.Array, 10) // leaves only the stored bytes
		changed := simple
		changed.Salt = 5000
		time.Sleep(time.Second)
		changed.WriteChunks(f.Put, "")
		time.Sleep(2 * ttl)
		f.expect(t, changed, line(0, 200))
	})
}

func TestAStreamRevalidatesAhead(t *testing.T) {
	bubble(t, simple, remote.withTTL(ttl), func(t *testing.T, f *fixture) {
		stream(t, f.node.Array, 10)
		time.Sleep(2 * ttl)
		if streamTo(t, newReader(), f.node.Array, 10, 50); len(f.asked()) != 20 || f.stats < 10 {
			t.Errorf("after 5 chunks, %d have been checked", f.stats)
		}
	})
}

func TestOpensDoNotStarveAReadWhoseRoundTripIsLongerThanTheTTL(t *testing.T) {
	bubble(t, simple, remote.withTTL(0), func(t *testing.T, f *fixture) {
		r := zarrcore.NewReading(t.Context())
		f.intercept(func(request) error {
			time.Sleep(time.Second)
			r.Unchanged(t.Context()) // as an open of the same file does
			return nil
		})
		if _, err := read(r, f.node.Array, line(0, 10)); err != nil || len(f.asked()) != 1 || f.stats > 0 {
			t.Errorf("%v after %d requests and %d checks", err, len(f.asked()), f.stats)
		}
	})
}

func TestAnIndexIsNeverAppliedToAnotherVersionOfItsShard(t *testing.T) {
	// The versions have one size, and hold the third sub-chunk at different offsets.
	versions := [2]zarrtest.Array{sharded, sharded}
	versions[0].Absent = func(start []int64) bool { return start[0] == 10 }
	versions[1].Absent, versions[1].Salt = func(start []int64) bool { return start[0] == 90 }, 5000
	noShardIsSmall := load.Defaults
	noShardIsSmall.SmallShardBytes = 0
	for name, s := range map[string]setup{
		"by its version": {}, "by fetching it whole": {weak: true}, "by a second look at its index": {weak: true, loading: &noShardIsSmall},
	} {
		bubble(t, versions[0], s, func(t *testing.T, f *fixture) {
			var writes atomic.Int64
			f.intercept(func(r request) error {
				if r.Offset >= 0 { // always just after the index was read
					versions[writes.Add(1)%2].WriteChunks(f.Put, "")
				}
				return nil
			})
			got, err := f.read(line(20, 10))
			if err != nil || !bytes.Equal(got, naive(line(20, 10), versions[writes.Load()%2].At)) {
				t.Errorf("%s: got %v, %v", name, got, err)
			}
		})
	}
}

func TestSnapshotsShareTheChunksThatTheyHaveInCommon(t *testing.T) {
	bubble(t, simple, remote.withTTL(0), func(t *testing.T, first *fixture) {
		second, longer := open(t, simple, remote), simple
		longer.Shape = []int64{300}
		second.Put("c/1", make([]byte, 40))
		for i, f := range []*fixture{first, second} {
			parsed, err := meta.ParseV3([]zarrtest.Array{simple, longer}[i].Metadata())
			if err != nil {
				t.Fatal(err)
			}
			stored, err := first.engine.Open(parsed.Array, zarrcore.Location{Store: f, Origin: "repository", Immutable: true}, time.Now())
			if err != nil {
				t.Fatal(err)
			}
			for range 2 {
				got, err := read(zarrcore.NewReading(t.Context()), stored.Array(), line(9, 2))
				if err != nil || got[0] != 109 || got[4] != []byte{110, 0}[i] {
					t.Errorf("snapshot %d: got %v, %v", i, got, err)
				}
				time.Sleep(time.Hour)
			}
		}
		if first.stats != 0 || second.stats != 2 || second.timesAsked("c/0") != 0 {
			t.Errorf("%d and %d checks; the second snapshot fetched %v", first.stats, second.stats, second.asked())
		}
	})
}
