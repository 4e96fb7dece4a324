package zarrcore_test

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/internal/load"
	"github.com/zarrfs/zarrfs/zarrcore/internal/readahead"
	"github.com/zarrfs/zarrfs/zarrcore/zarrtest"
)

func (f *fixture) decodes() int64 {
	synctest.Wait()
	return f.engine.Counters.ChunksDecoded.Load()
}

func TestASubChunkCostsTheIndexOnceAndItsOwnBytes(t *testing.T) {
	a := zarrtest.Array{Shape: []int64{1000}, Chunk: []int64{500}, SubChunks: [][]int64{{10}}}
	bubble(t, a, remote, func(t *testing.T, f *fixture) {
		const index, subChunk = 50*16 + 4, 40
		for i, want := range [][2]int64{{2, index + subChunk}, {3, index + 2*subChunk}} {
			f.expect(t, a, line(int64(i)*10, 10))
			if got := [2]int64{f.Counters.Requests.Load(), f.Counters.Bytes.Load()}; got != want {
				t.Errorf("after %d sub-chunks: requests and bytes %v, want %v", i+1, got, want)
			}
		}
	})
}

func TestNeighbouringSubChunksShareARequest(t *testing.T) {
	a := zarrtest.Array{Shape: []int64{1000}, Chunk: []int64{500}, SubChunks: [][]int64{{10}}}
	bubble(t, a, remote, func(t *testing.T, f *fixture) {
		if f.expect(t, a, line(0, 1000)); len(f.asked()) != 4 {
			t.Errorf("two whole shards cost the requests %v", f.asked())
		}
	})
}

func TestManyReadersShareOneDecode(t *testing.T) {
	a := zarrtest.Array{Shape: []int64{4000}, Chunk: []int64{100}, Gzip: true}
	bubble(t, a, setup{}, func(t *testing.T, f *fixture) {
		var readers sync.WaitGroup
		for range 16 {
			readers.Go(func() {
				if got, err := f.read(line(0, 4000)); err != nil || !bytes.Equal(got, a.Raw()) {
					t.Errorf("wrong bytes, or %v", err)
				}
			})
		}
		if readers.Wait(); f.decodes() != 40 {
			t.Errorf("40 chunks were decoded %d times", f.decodes())
		}
	})
}

func TestAScanTakesLittleMemoryAndAChunkThatIsReadAgainStays(t *testing.T) {
	a := zarrtest.Array{Shape: []int64{200, 4096}, Chunk: []int64{1, 4096}}
	loading, predicting := load.Defaults, readahead.Defaults
	loading.DropBehindBytes, predicting.DecodeBytes = 0, 0
	bubble(t, a, setup{loading: &loading, predicting: &predicting}, func(t *testing.T, f *fixture) {
		if stream(t, f.node.Array, 4096); f.decodes() != 200 || f.engine.CacheBytes() > 20*4*4096 {
			t.Errorf("a scan took %d decodes and %d bytes", f.decodes(), f.engine.CacheBytes())
		}
		for range 10 {
			f.expect(t, a, zarrcore.Box{Start: []int64{5, 0}, Count: []int64{1, 4096}})
		}
		if again := f.decodes() - 200; again > 2 {
			t.Errorf("ten reads of one chunk took %d decodes", again)
		}
	})
}

func TestOneIndexOfTheFirstAxisLoadsOnlyItsOwnChunks(t *testing.T) {
	a := zarrtest.Array{Shape: []int64{6, 40, 40}, Chunk: []int64{1, 10, 10}, Gzip: true}
	bubble(t, a, remote, func(t *testing.T, f *fixture) {
		for row := range int64(40) {
			f.expect(t, a, zarrcore.Box{Start: []int64{2, row, 0}, Count: []int64{1, 1, 40}})
		}
		if len(f.asked()) != 16 {
			t.Errorf("16 chunks cost %d requests", len(f.asked()))
		}
	})
}

func TestFarAheadChunksAreOnlyFetched(t *testing.T) {
	predicting := readahead.Defaults
	predicting.DecodeBytes = 0
	bubble(t, long, setup{remote: true, predicting: &predicting}, func(t *testing.T, f *fixture) {
		if streamTo(t, newReader(), f.node.Array, 2, 20); len(f.asked()) < 40 || f.decodes() > 12 {
			t.Errorf("after 10 chunks in order, %d were requested and %d decoded", len(f.asked()), f.decodes())
		}
	})
}

// A layer of chunks is 4 MB here, and a plain LRU would decode each chunk 32 or 256 times.
func TestDecodingGrowsGentlyWhenALayerExceedsTheMemory(t *testing.T) {
	const memory = 2 << 20
	predicting := readahead.Defaults
	predicting.BandBytes = 64 << 10
	for name, c := range map[string]struct {
		array    zarrtest.Array
		reversed bool
		decodes  int64
	}{
		"planes":                 {zarrtest.Array{Shape: []int64{64, 128, 256}, Chunk: []int64{32, 16, 16}, Gzip: true}, false, 6},
		"column-major":           {zarrtest.Array{Shape: []int64{128, 32, 256}, Chunk: []int64{1, 32, 256}, Gzip: true}, true, 6},
		"chunks near the memory": {zarrtest.Array{Shape: []int64{24, 128, 256}, Chunk: []int64{24, 128, 128}, Gzip: true}, false, 16},
		"chunks beyond it":       {zarrtest.Array{Shape: []int64{48, 128, 256}, Chunk: []int64{48, 128, 128}, Gzip: true}, false, 16},
	} {
		t.Run(name, func(t *testing.T) {
			bubble(t, c.array, setup{Options: zarrcore.Options{Memory: memory}, predicting: &predicting}, func(t *testing.T, f *fixture) {
				roomy := open(t, c.array, setup{})
				arrays := []*zarrcore.Array{f.node.Array, roomy.node.Array}
				if c.reversed {
					arrays = []*zarrcore.Array{arrays[0].Reversed(), arrays[1].Reversed()}
				}
				if !bytes.Equal(stream(t, arrays[0], 8192), stream(t, arrays[1], 8192)) {
					t.Error("the bytes depend on the memory")
				}
				if chunks := f.node.Stored.ChunkCount(); roomy.decodes() != chunks || f.decodes() > c.decodes*chunks {
					t.Errorf("%d chunks were decoded %d times, and %d times with room", chunks, f.decodes(), roomy.decodes())
				}
				if used := f.engine.CacheBytes(); used > memory && c.decodes == 6 {
					t.Errorf("%d bytes are in use", used)
				}
			})
		})
	}
}

func TestAnIsolatedSmallReadFetchesOnlyItsOwnBytes(t *testing.T) {
	a := zarrtest.Array{Shape: []int64{5, 300, 290}, Chunk: []int64{4, 200, 200}, ClipEdges: true}
	bubble(t, a, setup{}, func(t *testing.T, f *fixture) {
		f.expect(t, a, zarrcore.Box{Start: []int64{2, 150, 7}, Count: []int64{1, 2, 100}})
		if fetched := f.Counters.Bytes.Load(); fetched != 4*(200+100) {
			t.Errorf("fetched %d bytes", fetched)
		}
		// In a chunk that is stored clipped, the same elements lie elsewhere.
		f.expect(t, a, zarrcore.Box{Start: []int64{2, 210, 190}, Count: []int64{1, 2, 50}})
	})
}

func TestReadsAtRandomAreNotTakenForReadersOfPlanes(t *testing.T) {
	a := zarrtest.Array{Shape: []int64{32, 128, 128}, Chunk: []int64{8, 16, 16}, Gzip: true}
	for name, count := range map[string][]int64{"rows": {1, 2, 128}, "half planes": {1, 64, 128}} {
		bubble(t, a, setup{Options: zarrcore.Options{Memory: 8 << 20}}, func(t *testing.T, f *fixture) {
			random := rand.New(rand.NewPCG(1, 2))
			for range 300 {
				f.expect(t, a, zarrcore.Box{Start: []int64{random.Int64N(32), random.Int64N(129 - count[1]), 0}, Count: count})
			}
			if chunks := f.node.Stored.ChunkCount(); f.decodes() > chunks {
				t.Errorf("%s: %d chunks were decoded %d times", name, chunks, f.decodes())
			}
		})
	}
}

func TestARemoteArrayThatFitsTheMemoryIsFetchedOnce(t *testing.T) {
	loading := load.Defaults
	loading.DropBehindBytes = 0
	for _, a := range []zarrtest.Array{simple, sharded} {
		bubble(t, a, setup{remote: true, loading: &loading}, func(t *testing.T, f *fixture) {
			first, requests := stream(t, f.node.Array, 10), len(f.asked())
			if !bytes.Equal(stream(t, f.node.Array, 10), first) || len(f.asked()) != requests {
				t.Errorf("a second read gave other bytes, or cost %d requests", len(f.asked())-requests)
			}
		})
	}
}

func TestATentativeReadLoadsFewChunksOrNone(t *testing.T) {
	a := zarrtest.Array{Shape: []int64{1 << 16, 100}, Chunk: []int64{1 << 16, 1}, Absent: func([]int64) bool { return true }}
	bubble(t, a, remote, func(t *testing.T, f *fixture) {
		r, row := zarrcore.NewReading(t.Context()).With(zarrcore.Tentative), zarrcore.Whole([]int64{1, 100})
		if _, err := read(r, f.node.Array, row); !errors.Is(err, zarrcore.ErrCostly) || len(f.asked()) > 0 {
			t.Errorf("got %v after %d requests", err, len(f.asked()))
		}
		f.expect(t, a, zarrcore.Whole([]int64{1, 97}))
		if _, err := read(r, f.node.Array, row); err != nil {
			t.Errorf("with three chunks left to load: %v", err)
		}
	})
}

func TestAPartOfAnElementIsReadAlone(t *testing.T) {
	bubble(t, simple, setup{}, func(t *testing.T, f *fixture) {
		element := bytes.Repeat([]byte("0123456789"), 100)
		f.Put("wide/.zarray", []byte(`{"zarr_format":2,"shape":[4],"chunks":[2],"dtype":"|S1000","order":"C","fill_value":"YWJjZGU=","filters":null,"compressor":null}`))
		f.Put("wide/0", append(make([]byte, 1000), element...))
		a := f.find(t, "wide").Array
		for index, want := range map[int64]string{1: "3456", 2: "de\x00\x00", 7: "de\x00\x00"} {
			got := make([]byte, 4)
			err := zarrcore.NewReading(t.Context()).Gather(4, func(b *zarrcore.Batch) error { return b.ReadPart(a, line(index, 1), 3, got) })
			if err != nil || string(got) != want {
				t.Errorf("element %d: got %q, %v", index, got, err)
			}
		}
	})
}

func TestStringsPastALimitAreOnlyCounted(t *testing.T) {
	bubble(t, simple, setup{}, func(t *testing.T, f *fixture) {
		f.Put("words/.zarray", []byte(`{"zarr_format":2,"shape":[2],"chunks":[2],"dtype":"|O","order":"C","fill_value":"","filters":[{"id":"vlen-utf8"}],"compressor":null}`))
		f.Put("words/0", []byte("\x02\x00\x00\x00\x02\x00\x00\x00ab\x03\x00\x00\x00cde"))
		for limit, want := range map[int64]int{5: 2, 4: 0} {
			values, size, err := zarrcore.NewReading(t.Context()).StringsWithin(f.find(t, "words").Array, line(0, 2), limit)
			if err != nil || size != 5 || len(values) != want {
				t.Errorf("within %d: got %q, %d, %v", limit, values, size, err)
			}
		}
	})
}

func TestSmallLocalChunksShareALookAtTheMetadata(t *testing.T) {
	a := long
	a.Absent = func(start []int64) bool { return start[0] == 10 }
	bubble(t, a, setup{}, func(t *testing.T, f *fixture) {
		f.expect(t, a, line(0, 1000))
		if looks := f.Counters.Requests.Load() - int64(len(f.asked())); len(f.asked()) != 500 || looks > 10 {
			t.Errorf("500 chunks took %d requests and %d looks", len(f.asked()), looks)
		}
	})
}

func TestFurtherRangesOfOneVersionNeedNoLookAtTheMetadata(t *testing.T) {
	bubble(t, sharded, setup{}, func(t *testing.T, f *fixture) {
		for _, start := range []int64{0, 50, 20} {
			f.expect(t, sharded, line(start, 10))
		}
		if looks := f.Counters.Requests.Load() - int64(len(f.asked())); looks != 1 {
			t.Errorf("one shard took %d looks", looks)
		}
	})
}

func TestNearlyAllOfARemoteShardIsOneRequest(t *testing.T) {
	a := zarrtest.Array{Shape: []int64{20, 1000}, Chunk: []int64{20, 1000}, SubChunks: [][]int64{{1, 100}}}
	for columns, want := range map[int64]int{900: 2, 500: 21} {
		bubble(t, a, remote, func(t *testing.T, f *fixture) {
			if f.expect(t, a, zarrcore.Whole([]int64{20, columns})); len(f.asked()) != want {
				t.Errorf("%d columns took %d requests, want %d", columns, len(f.asked()), want)
			}
		})
	}
}

// borrow reads a box as a reply, and reports how many of its bytes were not copied.
func borrow(t *testing.T, a *zarrcore.Array, box zarrcore.Box, after bool) (data []byte, lent int, reply *zarrcore.Reply) {
	t.Helper()
	buffer := make([]byte, 4*box.Elements())
	reply, err := zarrcore.NewReading(t.Context()).Borrow(buffer, func(b *zarrcore.Batch) error {
		if after {
			b.After(func() {})
		}
		return b.Read(a, box, buffer)
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, slice := range reply.Slices {
		if &slice[0] != &buffer[len(data)] {
			lent += len(slice)
		}
		data = append(data, slice...)
	}
	return data, lent, reply
}

func TestLongRunsAreLentAndStayGoodWhileTheCacheTurnsOver(t *testing.T) {
	const edge = 1 << 13
	a := zarrtest.Array{Shape: []int64{64 * edge}, Chunk: []int64{edge}}
	bubble(t, a, setup{Options: zarrcore.Options{Memory: 3 * 8 * 4 * edge}}, func(t *testing.T, f *fixture) {
		box := line(edge-10, 5*edge)
		want := naive(box, a.At)
		if got, lent, _ := borrow(t, f.node.Array, box, true); lent > 0 || !bytes.Equal(got, want) {
			t.Errorf("a step that works on the buffer finds %d bytes missing", lent)
		}
		got, lent, reply := borrow(t, f.node.Array, box, false)
		if lent != 3*4*edge || !bytes.Equal(got, want) {
			t.Errorf("%d bytes were lent, want an eighth of the memory", lent)
		}
		if stream(t, f.node.Array, edge); !bytes.Equal(bytes.Join(reply.Slices, nil), want) {
			t.Error("the bytes have changed")
		}
		reply.Release()
		if _, lent, _ = borrow(t, f.node.Array, line(0, edge), false); lent == 0 {
			t.Error("released memory is not lent again")
		}
	})
}

func TestAReadThatHasToWaitKeepsNothingOnLoanMeanwhile(t *testing.T) {
	const edge = 1 << 13
	a := zarrtest.Array{Shape: []int64{2 * edge}, Chunk: []int64{edge}}
	bubble(t, a, setup{}, func(t *testing.T, f *fixture) {
		f.expect(t, a, line(0, 10))
		if got, lent, _ := borrow(t, f.node.Array, line(0, 2*edge), false); lent != 4*edge || !bytes.Equal(got, a.Raw()) {
			t.Errorf("%d bytes were lent, want those of the second chunk", lent)
		}
	})
}

func TestASmallShardWithoutVersionsIsFetchedWholeAfterItsIndex(t *testing.T) {
	bubble(t, sharded, setup{remote: true, weak: true}, func(t *testing.T, f *fixture) {
		if f.expect(t, sharded, line(20, 10)); len(f.asked()) != 2 {
			t.Errorf("requests: %v", f.asked())
		}
	})
}

func TestAUnitIsLaidOutInItsReadersOrder(t *testing.T) {
	a := zarrtest.Array{Shape: []int64{128, 64}, Chunk: []int64{128, 64}}
	bubble(t, a, setup{}, func(t *testing.T, f *fixture) {
		if _, lent, _ := borrow(t, f.node.Array.Reversed(), zarrcore.Whole([]int64{64, 128}), false); lent == 0 {
			t.Error("the column-major bytes do not lie in one run")
		}
		f.expect(t, a, zarrcore.Whole(a.Shape))
	})
}

func TestRowsAcrossManyThinUnitsAreStagedInMemoryThatIsGivenBack(t *testing.T) {
	a := zarrtest.Array{Shape: []int64{64, 32}, Chunk: []int64{64, 2}}
	bubble(t, a, setup{}, func(t *testing.T, f *fixture) {
		f.expect(t, a, zarrcore.Whole(a.Shape))
		used := f.engine.CacheBytes()
		for range 3 {
			got := make([]byte, len(a.Raw()))
			err := zarrcore.NewReading(t.Context()).Gather(int64(len(got)), func(b *zarrcore.Batch) error {
				err := b.Read(f.node.Array, zarrcore.Whole(a.Shape), got)
				if bytes.Count(got, []byte{0}) != len(got) {
					t.Error("the cached pieces went straight to the reader's buffer")
				}
				return err
			})
			if err != nil || !bytes.Equal(got, a.Raw()) {
				t.Errorf("wrong bytes, or %v", err)
			}
		}
		if now := f.engine.CacheBytes(); now != used {
			t.Errorf("the cache has grown from %d to %d bytes", used, now)
		}
	})
}

func TestSmallGapsInAShardAreReadOnlyIfItIsLocal(t *testing.T) {
	a := zarrtest.Array{Shape: []int64{8, 8}, Chunk: []int64{8, 8}, SubChunks: [][]int64{{2, 4}}}
	for isRemote, want := range map[bool]int{false: 1, true: 4} {
		bubble(t, a, setup{remote: isRemote}, func(t *testing.T, f *fixture) {
			f.expect(t, a, zarrcore.Box{Start: []int64{0, 0}, Count: []int64{8, 4}})
			if got := len(f.asked()) - 1; got != want {
				t.Errorf("remote: %v; %d requests after the index, want %d", isRemote, got, want)
			}
		})
	}
}

func TestACachedOnlyReadWaitsForNothing(t *testing.T) {
	bubble(t, simple, remote, func(t *testing.T, f *fixture) {
		r := zarrcore.NewReading(t.Context()).With(zarrcore.CachedOnly)
		if _, err := read(r, f.node.Array, line(0, 10)); !errors.Is(err, zarrcore.ErrCostly) || len(f.asked()) > 0 {
			t.Errorf("got %v after %d requests", err, len(f.asked()))
		}
		f.expect(t, simple, line(0, 10))
		if _, err := read(r, f.node.Array, line(0, 10)); err != nil {
			t.Error(err)
		}
	})
}
