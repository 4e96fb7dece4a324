package icechunk

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/zarrfs/zarrfs/internal/allowance"
	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/store/icechunk/icechunktest"
	"github.com/zarrfs/zarrfs/store/storetest"
)

// borrowed is how much a budget has lent.
func borrowed(b *allowance.Budget) int64 { return b.Of(allowance.Chunks) - b.ChunkBytes() }

// commitSplit commits a vector whose even chunks hold what content gives, in manifests of so many references.
func (f *fixture) commitSplit(manifests, each uint32, content func(index uint32) []byte) {
	node := icechunktest.Node{Path: "v", Rank: 1}
	for m := range manifests {
		node.Manifests = append(node.Manifests, f.Manifest("v", func(yield func(chunk) bool) {
			for i := m * each; i < (m+1)*each; i++ {
				yield(chunk{Position: []uint32{2 * i}, Inline: content(2 * i)})
			}
		}))
	}
	f.Commit("main", node)
}

func TestAManifestBeyondTheBudgetIsSearchedCompressed(t *testing.T) {
	const count = 20_000
	content := func(index uint32) []byte { return slices.Repeat(binary.BigEndian.AppendUint32(nil, index), 250) }
	f := newFixture(2)
	f.budget = allowance.New(leastMemory, 0)
	f.commitSplit(1, count, content)
	s := f.open(t, "")
	storetest.Want(t, s, "v/c/0", store.Request{}, content(0))
	requests := f.holder.Counters.Requests.Load()
	var readers sync.WaitGroup
	for seed := range uint64(4) {
		readers.Go(func() {
			random := rand.New(rand.NewPCG(seed, 0))
			for range 50 {
				index := 2 * random.Uint32N(count)
				storetest.Want(t, s, fmt.Sprint("v/c/", index), store.Request{}, content(index))
				if _, err := s.Stat(t.Context(), fmt.Sprint("v/c/", index+1)); !errors.Is(err, store.ErrNotFound) {
					t.Errorf("chunk %d: %v", index+1, err)
				}
			}
		})
	}
	readers.Wait()
	if got := borrowed(f.budget); got < 100<<10 || got > leastMemory/4 || f.holder.Counters.Requests.Load() != requests {
		t.Errorf("20 MB of references take %d bytes, and %d more requests", got, f.holder.Counters.Requests.Load()-requests)
	}
	if err := s.Close(); err != nil || borrowed(f.budget) != 0 {
		t.Errorf("%d bytes stay borrowed after Close: %v", borrowed(f.budget), err)
	}
}

func TestManifestsAreLoadedOnceAndDroppedForRoom(t *testing.T) {
	const manifests, size = 100, 200 << 10
	content := func(index uint32) []byte { return storetest.Noise(byte(index), size) }
	f := newFixture(2)
	f.budget, f.Uncompressed = allowance.New(leastMemory, 0), true
	f.commitSplit(manifests, 1, content)
	s := f.open(t, "")
	before := f.holder.Counters.Requests.Load()
	for i := range uint32(manifests) {
		var readers sync.WaitGroup
		for range 3 {
			readers.Go(func() { storetest.Want(t, s, fmt.Sprint("v/c/", 2*i), store.Request{}, content(2*i)) })
		}
		readers.Wait()
	}
	if got := f.holder.Counters.Requests.Load() - before; got != manifests {
		t.Errorf("%d requests for %d manifests", got, manifests)
	}
	if got := borrowed(f.budget); got < leastMemory/4 || got > leastMemory/8*5 {
		t.Errorf("%d bytes are borrowed of %d", got, leastMemory)
	}
	storetest.Want(t, s, "v/c/0", store.Request{}, content(0))
}

func TestAHugeManifestDoesNotGiveWayToASmallOne(t *testing.T) {
	f := newFixture(2)
	f.budget, f.Uncompressed = allowance.New(leastMemory, 0), true
	f.commitSplit(2, 1, func(index uint32) []byte { return storetest.Noise(0, []int{leastMemory / 8 * 5, 1}[index/2]) })
	s := f.open(t, "")
	var requests []int64
	for _, key := range []string{"v/c/0", "v/c/2", "v/c/0"} {
		if _, err := s.Stat(t.Context(), key); err != nil {
			t.Fatal(err)
		}
		requests = append(requests, f.holder.Counters.Requests.Load())
	}
	if requests[2] != requests[1] {
		t.Errorf("the requests add up so: %d", requests)
	}
}

func TestAFileMadeToInflateIsRefused(t *testing.T) {
	f := newFixture(2)
	f.budget = allowance.New(leastMemory, 0)
	// Each page is noise, but the stream only repeats itself.
	f.commitVector(chunk{Inline: slices.Repeat(storetest.Noise(0, 32<<10), 512)})
	_ = storetest.WantFailure(t, f.open(t, ""), "v/c/0", "inflates", "--memory")
	if got := borrowed(f.budget); got > 1<<20 {
		t.Errorf("%d bytes stay borrowed", got)
	}
}

func TestExtentsFindWhatAScanFinds(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for rank := 1; rank <= 4; rank++ {
		var listed extents
		for order := range int32(300) {
			own := make(box, rank)
			for axis := range own {
				from := random.Uint32N(uint32(600 / (rank * rank * rank)))
				own[axis] = span{from, from + random.Uint32N(4)}
			}
			listed = append(listed, extent{order: order, own: own, bounds: make(box, rank)})
		}
		arranged := slices.Clone(listed)
		arranged.arrange(rank)
		for range 2000 {
			at := make([]uint32, rank)
			for axis := range at {
				at[axis] = random.Uint32N(uint32(600 / (rank * rank * rank)))
			}
			got := -1
			if found := arranged.find(at); found != nil {
				got = int(found.order)
			}
			if want := slices.IndexFunc(listed, func(e extent) bool { return e.own.holds(at) }); got != want {
				t.Fatalf("%d is in extent %d, want %d", at, got, want)
			}
		}
	}
}
