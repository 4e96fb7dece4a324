package zarrcore_test

import (
	"bytes"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/zarrtest"
)

func TestASubChunkCostsTheIndexOnceAndItsOwnBytes(t *testing.T) {
	a := zarrtest.Array{Shape: []int64{1000}, Chunk: []int64{500}, SubChunks: [][]int64{{10}}}
	f := open(t, a, zarrcore.Options{}, remote)
	const index, subChunk = 50*16 + 4, 40
	for i, want := range [][2]int64{{2, index + subChunk}, {3, index + 2*subChunk}} {
		f.expect(t, a, line(int64(i)*10, 10))
		if got := [2]int64{f.Counters.Requests.Load(), f.Counters.Bytes.Load()}; got != want {
			t.Errorf("after %d sub-chunks: requests and bytes %v, want %v", i+1, got, want)
		}
	}
}

func TestNeighbouringSubChunksShareARequest(t *testing.T) {
	a := zarrtest.Array{Shape: []int64{1000}, Chunk: []int64{500}, SubChunks: [][]int64{{10}}}
	f := open(t, a, zarrcore.Options{}, remote)
	f.expect(t, a, line(0, 1000))
	if requests := f.Counters.Requests.Load(); requests != 4 {
		t.Errorf("two whole shards cost %d requests", requests)
	}
}

func TestManyReadersShareOneDecode(t *testing.T) {
	a := zarrtest.Array{Shape: []int64{4000}, Chunk: []int64{100}, Gzip: true}
	f := open(t, a, zarrcore.Options{})
	var readers sync.WaitGroup
	for range 16 {
		readers.Go(func() {
			if got, err := f.read(line(0, 4000)); err != nil || !bytes.Equal(got, a.Raw()) {
				t.Errorf("wrong bytes, or %v", err)
			}
		})
	}
	readers.Wait()
	if decoded := f.engine.Counters.ChunksDecoded.Load(); decoded != 40 {
		t.Errorf("40 chunks were decoded %d times", decoded)
	}
}

func TestOneIndexOfTheFirstAxisLoadsOnlyItsOwnChunks(t *testing.T) {
	a := zarrtest.Array{Shape: []int64{6, 40, 40}, Chunk: []int64{1, 10, 10}, Gzip: true}
	f := open(t, a, zarrcore.Options{}, remote)
	for row := range int64(40) {
		f.expect(t, a, zarrcore.Box{Start: []int64{2, row, 0}, Count: []int64{1, 1, 40}})
	}
	awaitIdle(t)
	if requests := f.Counters.Requests.Load(); requests != 16 {
		t.Errorf("16 chunks cost %d requests", requests)
	}
}

func TestASequentialReaderIsPrefetchedFor(t *testing.T) {
	a := zarrtest.Array{Shape: []int64{100, 50}, Chunk: []int64{1, 50}, Gzip: true}
	f := open(t, a, zarrcore.Options{}, remote)
	for row := range int64(10) {
		f.expect(t, a, zarrcore.Box{Start: []int64{row, 0}, Count: []int64{1, 50}})
	}
	awaitIdle(t)
	if requests := f.Counters.Requests.Load(); requests < 30 {
		t.Errorf("after 10 chunks in order, only %d were requested", requests)
	}
}

// A layer of chunks is 4 MB here, and a plain LRU would decode each chunk 32 or 256 times.
func TestDecodingGrowsGentlyWhenALayerExceedsTheMemory(t *testing.T) {
	const memory = 2 << 20
	for name, c := range map[string]struct {
		array    zarrtest.Array
		reversed bool
	}{
		"planes":       {array: zarrtest.Array{Shape: []int64{64, 128, 256}, Chunk: []int64{32, 16, 16}, Gzip: true}},
		"column-major": {array: zarrtest.Array{Shape: []int64{128, 32, 256}, Chunk: []int64{1, 32, 256}, Gzip: true}, reversed: true},
	} {
		t.Run(name, func(t *testing.T) {
			f, roomy := open(t, c.array, zarrcore.Options{Memory: memory}), open(t, c.array, zarrcore.Options{})
			arrays := []*zarrcore.Array{f.node.Array, roomy.node.Array}
			if c.reversed {
				arrays = []*zarrcore.Array{arrays[0].Reversed(), arrays[1].Reversed()}
			}
			if !bytes.Equal(stream(t, arrays[0], 4096), stream(t, arrays[1], 4096)) {
				t.Error("the bytes depend on the memory")
			}
			awaitIdle(t)
			chunks := f.node.Stored.ChunkCount()
			if decoded := roomy.engine.Counters.ChunksDecoded.Load(); decoded != chunks {
				t.Errorf("with room, %d chunks were decoded %d times", chunks, decoded)
			}
			if decoded := f.engine.Counters.ChunksDecoded.Load(); decoded > 6*chunks {
				t.Errorf("%d chunks were decoded %d times", chunks, decoded)
			}
			if used := f.engine.CacheBytes(); used > memory {
				t.Errorf("%d bytes are in use", used)
			}
		})
	}
}

func TestALoneSmallReadFetchesOnlyItsOwnBytes(t *testing.T) {
	a := zarrtest.Array{Shape: []int64{5, 300, 290}, Chunk: []int64{4, 200, 200}, ClipEdges: true}
	f := open(t, a, zarrcore.Options{})
	f.expect(t, a, zarrcore.Box{Start: []int64{2, 150, 7}, Count: []int64{1, 2, 100}})
	if fetched := f.Counters.Bytes.Load(); fetched != 4*(200+100) {
		t.Errorf("fetched %d bytes", fetched)
	}
	// In a chunk that is stored clipped, the same elements lie elsewhere.
	f.expect(t, a, zarrcore.Box{Start: []int64{2, 210, 190}, Count: []int64{1, 2, 50}})
}

func TestIdleProcessorsLoadAheadOfAReaderWhoJumpsAllOver(t *testing.T) {
	a := zarrtest.Array{Shape: []int64{16 << 18}, Chunk: []int64{1 << 18}, Gzip: true, Absent: func([]int64) bool { return true }}
	f := open(t, a, zarrcore.Options{})
	var fetches atomic.Int64
	f.intercept(func(string, store.Request) error {
		fetches.Add(1)
		return nil
	})
	for jump := range int64(30) {
		f.expect(t, a, line((10+jump%2*5)<<18, 1))
		if jump == 4 && fetches.Load() > 2 {
			t.Error("a few jumps set off loads")
		}
	}
	awaitIdle(t)
	if loaded := fetches.Load(); loaded != 16 {
		t.Errorf("%d chunks were loaded", loaded)
	}
}

func TestReadsAtRandomAreNotTakenForReadersOfPlanes(t *testing.T) {
	a := zarrtest.Array{Shape: []int64{32, 128, 128}, Chunk: []int64{8, 16, 16}, Gzip: true}
	for name, count := range map[string][]int64{"rows": {1, 2, 128}, "half planes": {1, 64, 128}} {
		f := open(t, a, zarrcore.Options{Memory: 8 << 20})
		random := rand.New(rand.NewPCG(1, 2))
		for range 500 {
			f.expect(t, a, zarrcore.Box{Start: []int64{random.Int64N(32), random.Int64N(129 - count[1]), 0}, Count: count})
		}
		awaitIdle(t)
		if decoded, chunks := f.engine.Counters.ChunksDecoded.Load(), f.node.Stored.ChunkCount(); decoded > chunks {
			t.Errorf("%s: %d chunks were decoded %d times", name, chunks, decoded)
		}
	}
}

func TestOneReadOfManyChunksFetchesNoOthers(t *testing.T) {
	a := zarrtest.Array{Shape: []int64{400, 400}, Chunk: []int64{20, 20}, Gzip: true}
	f := open(t, a, zarrcore.Options{}, remote)
	f.expect(t, a, zarrcore.Box{Start: []int64{100, 0}, Count: []int64{60, 400}})
	awaitIdle(t)
	if requests := f.Counters.Requests.Load(); requests != 60 {
		t.Errorf("60 chunks cost %d requests", requests)
	}
}

func TestARemoteArrayThatFitsTheMemoryIsFetchedOnce(t *testing.T) {
	for _, subChunks := range [][][]int64{nil, {{64, 256}}} {
		a := zarrtest.Array{Shape: []int64{5000, 1024}, Chunk: []int64{128, 1024}, SubChunks: subChunks}
		f := open(t, a, zarrcore.Options{}, remote)
		first := stream(t, f.node.Array, 1<<16)
		awaitIdle(t)
		requests := f.Counters.Requests.Load()
		if !bytes.Equal(stream(t, f.node.Array, 1<<16), first) || f.Counters.Requests.Load() != requests {
			t.Errorf("a second read gave other bytes, or cost %d requests", f.Counters.Requests.Load()-requests)
		}
	}
}
