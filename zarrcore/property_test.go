package zarrcore_test

import (
	"bytes"
	"cmp"
	"context"
	"flag"
	"fmt"
	"hash/crc32"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/internal/load"
	"github.com/zarrfs/zarrfs/zarrcore/internal/readahead"
	"github.com/zarrfs/zarrfs/zarrcore/zarrtest"
)

func check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		if err := flag.Set("rapid.seed", "1"); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, property)
}

func drawShape(t *rapid.T, rank int, longest int64) []int64 {
	return rapid.SliceOfN(rapid.Int64Range(1, longest), rank, rank).Draw(t, "shape")
}

func drawOrder(t *rapid.T, rank int) []int {
	return rapid.Permutation([]int{0, 1, 2, 3}[:rank]).Draw(t, "order")
}

func drawArray(t *rapid.T, rank int) zarrtest.Array {
	a := zarrtest.Array{
		Shape: drawShape(t, rank, 11), Chunk: drawShape(t, rank, 8),
		BigEndian: rapid.Bool().Draw(t, "big"), Gzip: rapid.Bool().Draw(t, "gzip"),
		IndexAtStart: rapid.Bool().Draw(t, "start"), ClipEdges: rapid.Bool().Draw(t, "clip"),
		Salt: rapid.Uint32Range(0, 1<<30).Draw(t, "salt"),
	}
	if rank > 0 && rapid.Bool().Draw(t, "transposed") {
		a.Order = drawOrder(t, rank)
	}
	for range rapid.IntRange(0, 2).Draw(t, "depth") {
		a.SubChunks = append(a.SubChunks, drawShape(t, rank, 5))
	}
	a.Absent = func(start []int64) bool { return crc32.ChecksumIEEE(fmt.Append(nil, start, a.Salt))%7 == 0 }
	return a
}

// drawSetup draws the thresholds too, so that small arrays reach every path.
func drawSetup(t *rapid.T) setup {
	size := func(name string) int64 { return rapid.SampledFrom([]int64{4, 16, 64, 1 << 10, 1 << 20}).Draw(t, name) }
	count := func(name string) int64 { return rapid.Int64Range(1, 4).Draw(t, name) }
	return setup{
		Options: zarrcore.Options{Memory: rapid.SampledFrom([]int64{1, 2 << 10, 8 << 10, 64 << 10, 64 << 20}).Draw(t, "memory")},
		remote:  rapid.Bool().Draw(t, "remote"), weak: rapid.Bool().Draw(t, "weak"),
		loading: &load.Config{
			RemoteRequests: int(count("requests")), LocalBlockBytes: size("block"), RemoteBlockBytes: size("block"),
			LocalRangeBytes: size("range"), RemoteRangeBytes: size("range"), GroupBytes: size("group"), SmallShardBytes: size("shard"),
			PartialChunkBytes: size("partial"), PartialShare: count("share"), PartialBytes: size("part"), DropBehindBytes: size("behind"),
			LocalGapBytes: size("gap"), StagedRunBytes: size("staged"), StagedEdge: count("staged"),
		},
		predicting: &readahead.Config{
			StartUnits: count("start"), StartBytes: size("start"), LocalGrowth: count("growth"), RemoteGrowth: count("growth"), ShardGrowth: count("growth"),
			DecodeBytes: size("decode"), FetchBytes: size("fetch"), FetchRequests: size("objects"), WindowUnits: size("window"),
			UnitOverhead: count("overhead"), DisorderBytes: size("disorder"), SmallReadBytes: size("small"), BandBytes: size("band"),
			ClaimLifetime: time.Hour, BandLifetime: time.Hour, ReaderStreams: int(count("own")), Streams: int(count("streams")),
			ScatterJumps: count("jumps"), ScatterShare: size("scatter"), ScatterBytes: size("scatter"),
		},
	}.withTTL(rapid.SampledFrom([]time.Duration{0, time.Hour}).Draw(t, "ttl"))
}

func drawFixture(t *rapid.T, a zarrtest.Array) *fixture { return open(t, a, drawSetup(t)) }

// model is an array with a naive account of its values.
type model struct {
	*zarrcore.Array
	at func([]int64) uint32
}

func (m model) check(t *rapid.T) {
	padded := func(point []int64) uint32 {
		for axis, index := range point {
			if index >= m.Shape[axis] {
				return zarrtest.Fill
			}
		}
		return m.at(point)
	}
	for range 3 {
		box := zarrcore.Box{Count: drawShape(t, len(m.Shape), 9)}
		for _, length := range m.Shape {
			box.Start = append(box.Start, rapid.Int64Range(0, length).Draw(t, "start"))
		}
		got := bytes.Repeat([]byte{0xaa}, int(4*box.Elements()))
		if err := zarrcore.NewReading(context.Background()).Read(m.Array, box, got); err != nil || !bytes.Equal(got, naive(box, padded)) {
			t.Fatalf("box %v: wrong bytes, or %v", box, err)
		}
	}
	if got := stream(t, m.Array, rapid.Int64Range(3, 200).Draw(t, "step")); !bytes.Equal(got, naive(zarrcore.Whole(m.Shape), m.at)) {
		t.Fatalf("streamed the wrong bytes")
	}
}

func (m model) transposed(t *rapid.T) model {
	order := drawOrder(t, len(m.Shape))
	return model{m.Transpose(order), func(point []int64) uint32 {
		old := make([]int64, len(point))
		for i, axis := range order {
			old[axis] = point[i]
		}
		return m.at(old)
	}}
}

func (m model) selected(t *rapid.T) model {
	var cuts []zarrcore.Slice
	for _, length := range m.Shape {
		cut := zarrcore.Slice{Start: rapid.Int64Range(0, length-1).Draw(t, "from"), Step: rapid.Int64Range(1, 4).Draw(t, "by")}
		cut.Count = rapid.Int64Range(1, (length-cut.Start-1)/cut.Step+1).Draw(t, "count")
		cut.Drop = cut.Count == 1 && rapid.Bool().Draw(t, "drop")
		cuts = append(cuts, cut)
	}
	return model{m.Select(cuts), func(point []int64) uint32 {
		var old []int64
		for _, cut := range cuts {
			if old = append(old, cut.Start); !cut.Drop {
				old[len(old)-1] += point[0] * cut.Step
				point = point[1:]
			}
		}
		return m.at(old)
	}}
}

func TestBytesDependOnNeitherLayoutNorMemoryNorReadOrder(t *testing.T) {
	check(t, func(t *rapid.T) {
		a := drawArray(t, rapid.IntRange(0, 4).Draw(t, "rank"))
		m := model{drawFixture(t, a).node.Array, a.At}
		m.check(t)
		m.transposed(t).check(t)
		m.selected(t).transposed(t).selected(t).check(t)
	})
}

func TestAChunkIsDecodedOnceIfTheMemoryAllowsAndAtMostTwiceAReadIfNot(t *testing.T) {
	check(t, func(t *rapid.T) {
		a, s := drawArray(t, rapid.IntRange(1, 3).Draw(t, "rank")), drawSetup(t).withTTL(time.Hour)
		step := rapid.Int64Range(3, 200).Draw(t, "step")
		// A chunk that is read in parts does not count. The least band suits the reads, as the default suits the kernel's.
		s.loading.PartialBytes, s.predicting.BandBytes = 0, 2*step*(4+s.predicting.UnitOverhead)
		f := open(t, a, s)
		stream(t, f.node.Array, step)
		f.engine.Close()
		most := f.node.Stored.ChunkCount()
		if s.Memory < 64<<20 {
			most *= 2 * (zarrcore.Whole(a.Shape).Elements()/step + 1)
		}
		if decodes := f.engine.Counters.ChunksDecoded.Load(); decodes > most {
			t.Fatalf("%d chunks were decoded %d times", f.node.Stored.ChunkCount(), decodes)
		}
	})
}

func TestJoinedPartsArePadded(t *testing.T) {
	check(t, func(t *rapid.T) {
		rank := rapid.IntRange(1, 3).Draw(t, "rank")
		axis := rapid.IntRange(0, rank-1).Draw(t, "axis")
		sources := []zarrtest.Array{drawArray(t, rank), {}, drawArray(t, rank)}
		f := drawFixture(t, sources[0])
		sources[2].Write(f.Put, "last")
		parts := []*zarrcore.Array{f.node.Array, nil, f.find(t, "last").Array}
		lengths := []int64{sources[0].Shape[axis] + 1, rapid.Int64Range(0, 2).Draw(t, "gap"), sources[2].Shape[axis]}
		d := parts[0].Description
		d.Shape = slices.Repeat([]int64{11}, rank)
		d.Shape[axis] = lengths[0] + lengths[1] + lengths[2]
		m := model{zarrcore.Join(d, axis, lengths, parts), func(point []int64) uint32 {
			slot := 0
			for ; point[axis] >= lengths[slot]; slot++ {
				point[axis] -= lengths[slot]
			}
			if parts[slot] == nil {
				return zarrtest.Fill
			}
			return sources[slot].At(point)
		}}
		m.check(t)
		m.selected(t).transposed(t).check(t)
	})
}

func TestVerifyAccountsForEveryChunk(t *testing.T) {
	check(t, func(t *rapid.T) {
		f := drawFixture(t, drawArray(t, rapid.IntRange(0, 4).Draw(t, "rank")))
		var sum zarrcore.Verdict
		err := f.node.Stored.Verify(context.Background(), func(v zarrcore.Verdict) {
			sum.Stored, sum.Absent, sum.Err = sum.Stored+v.Stored, sum.Absent+v.Absent, cmp.Or(sum.Err, v.Err)
		})
		if err != nil || sum.Err != nil || sum.Stored+sum.Absent != f.node.Stored.ChunkCount() || sum.Stored != f.engine.Counters.ChunksDecoded.Load() {
			t.Fatalf("%+v of %d chunks; %v", sum, f.node.Stored.ChunkCount(), err)
		}
	})
}

func TestLargeUncompressedChunksAreReadByRange(t *testing.T) {
	for name, a := range map[string]zarrtest.Array{
		"plain":     {Shape: []int64{13, 150, 170}, Chunk: []int64{11, 130, 120}},
		"clipped":   {Shape: []int64{13, 150, 170}, Chunk: []int64{11, 130, 120}, ClipEdges: true, Order: []int{2, 0, 1}, BigEndian: true},
		"long rows": {Shape: []int64{3, 150_001}, Chunk: []int64{2, 140_000}},
	} {
		t.Run(name, func(t *testing.T) {
			f := open(t, a, setup{})
			f.expect(t, a, zarrcore.Box{Start: make([]int64, len(a.Shape)), Count: slices.Repeat([]int64{1}, len(a.Shape))})
			if fetched := f.Counters.Bytes.Load(); fetched > 256<<10 {
				t.Errorf("one element cost %d bytes", fetched)
			}
			if !bytes.Equal(stream(t, f.node.Array, 10_000), a.Raw()) {
				t.Error("wrong bytes")
			}
		})
	}
}
