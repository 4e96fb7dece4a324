package shard

import (
	"encoding/binary"
	"math"
	"slices"
	"testing"

	"github.com/zarrfs/zarrfs/store"
)

func TestGeometryClipsStraddlersAndFollowsTheStoredOrder(t *testing.T) {
	g := Geometry{Shape: []int64{5, 7}, SubShape: []int64{4, 3}, Order: []int{1, 0}}
	if entries, err := g.Entries(); entries != 6 || err != nil {
		t.Errorf("%d entries, %v", entries, err)
	}
	if edges := []int64{g.Edge(0, 0), g.Edge(0, 1), g.Edge(1, 2)}; !slices.Equal(edges, []int64{4, 1, 1}) {
		t.Errorf("edges %v", edges)
	}
	if entry, position := g.Entry([]int64{0, 2}), g.Position(3); entry != 4 || !slices.Equal(position, []int64{1, 1}) {
		t.Errorf("entry %d, position %v", entry, position)
	}
	g.Shape = []int64{math.MaxInt64, math.MaxInt64}
	if _, err := g.Entries(); err == nil {
		t.Error("an index past the limit is accepted")
	}
}

func FuzzLocate(f *testing.F) {
	for _, seed := range [][2]uint64{{4, 6}, {4, 7}, {math.MaxUint64, math.MaxUint64}, {math.MaxUint64, 2}, {2, math.MaxUint64}, {3, 0}} {
		f.Add(seed[0], seed[1], uint32(10))
	}
	f.Fuzz(func(t *testing.T, offset, length uint64, size uint32) {
		index := Index(binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(nil, offset), length))
		where, present, err := index.Locate(0, int64(size))
		empty := offset&length == math.MaxUint64
		sound := offset < 1<<32 && length < 1<<32 && length > 0 && offset+length <= uint64(size)
		if present != sound || (err == nil) != (sound || empty) || present && where != (store.Range{Offset: int64(offset), Length: int64(length)}) {
			t.Errorf("got %v, %v, %v", where, present, err)
		}
	})
}

func TestTheIndexIsCutFromItsEndOfTheShard(t *testing.T) {
	for want, place := range map[string]IndexPlace{"abc": {Size: 3, AtStart: true}, "def": {Size: 3}} {
		if got, err := place.Cut([]byte("abcdef")); string(got) != want || err != nil {
			t.Errorf("%+v: got %q, %v", place, got, err)
		}
		if offset, length := place.Request().Clip(6); "abcdef"[offset:offset+length] != want {
			t.Errorf("%+v: the request is for %d bytes at %d", place, length, offset)
		}
		if _, err := place.Cut([]byte("ab")); err == nil {
			t.Errorf("%+v: a shard shorter than its index is accepted", place)
		}
	}
}
