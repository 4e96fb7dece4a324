//go:build linux

package faults

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"net/http"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"github.com/zarrfs/zarrfs/integration/harness"
	"github.com/zarrfs/zarrfs/zarrcore/zarrtest"
)

const shortTTL = "--ttl=100ms"

func outlastTTL() { time.Sleep(300 * time.Millisecond) }

func stat(t *testing.T, path string) os.FileInfo {
	t.Helper()
	info, err := os.Stat(path)
	must(t, err)
	return info
}

func TestAnArrayThatIsBeingSwappedNeverReadsAsFill(t *testing.T) {
	t.Parallel()
	const chunks, edge = 200, 4 * kib
	f := newFolder(t)
	f.group("s")
	f.array("s/sparse", []int{16}, []int{4})
	for _, key := range []string{"s/a", "new"} {
		f.array(key, []int{chunks * edge}, []int{edge})
		f.putMany(key+"/c/%d", chunks, sevens(edge))
	}
	f.age()
	must(t, os.Chtimes(f.path("new/zarr.json"), longAgo, longAgo.Add(time.Hour)))
	// A server lets the request for a chunk fall exactly between the two renames.
	var swapped atomic.Bool
	s := f.serve(func(w http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path != "/s/a/c/100" || swapped.Swap(true) {
			return false
		}
		if err := errors.Join(os.Rename(f.path("s/a"), f.path("old")), os.Rename(f.path("new"), f.path("s/a"))); err != nil {
			t.Error(err)
		}
		http.NotFound(w, r)
		return true
	})
	m := harness.Mount(t, s.url+"/s")
	harness.WantBytes(t, "absent chunks", m.Read(t, "sparse", "data.raw"), make([]byte, 16))
	_ = openDirect(t, m.Path("a", "data.raw")).wantOrError(100*edge, sevens(16))
	if !swapped.Load() {
		t.Error("the chunk was not asked for")
	}
}

func TestARemoteArrayThatIsRechunkedIsNotMisread(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	a := zarrtest.Array{Shape: []int64{512, 512}, Chunk: []int64{64, 128}}
	raw := a.Raw()
	a.Write(f.put, "a")
	f.age()
	url := f.serve(nil).url + "/a"
	file := openDirect(t, harness.Mount(t, url).Path("data.raw"))
	file.want(0, raw[:100])
	time.Sleep(1100 * time.Millisecond) // HTTP gives times in whole seconds.
	a.Chunk = []int64{128, 64}
	a.Write(f.put, "a")
	harness.WantBytes(t, "a new mount", harness.Mount(t, url).Read(t, "data.raw"), raw)
	const offset = 4 * 128 * 512
	_ = file.wantOrError(offset, raw[offset:][:4*kib])
}

func TestAHalfWrittenShardReadsOnceItIsWhole(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	a := zarrtest.Array{Shape: []int64{64 * kib}, Chunk: []int64{64 * kib}, SubChunks: [][]int64{{16 * kib}}, IndexAtStart: true}
	a.Write(f.put, "a")
	shard := harness.ReadFile(t, f.path("a/c/0"))
	f.put("a/c/0", shard[:1000])
	f.age()
	m := harness.Mount(t, shortTTL, f.path("a"))
	if _, err := os.ReadFile(m.Path("data.raw")); err == nil {
		t.Error("half a shard was read")
	}
	must(t, os.WriteFile(f.path("a/c/0"), shard, 0o644))
	outlastTTL()
	harness.WantBytes(t, "the whole shard", m.Read(t, "data.raw"), a.Raw())
}

// HDF5 takes a file with the inode number of one that is open for that very file.
func TestANetCDFFileGetsAnotherInodeNumberWithAnotherLayout(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.group("s")
	f.array("s/v", []int{2}, []int{2})
	path := harness.Mount(t, shortTTL, f.path("s")).Path("data.nc")
	harness.Open(t, path)
	before := stat(t, path)
	if outlastTTL(); !os.SameFile(before, stat(t, path)) {
		t.Error("the number changed while nothing else did")
	}
	f.array("s/v", []int{4}, []int{2})
	if outlastTTL(); os.SameFile(before, stat(t, path)) {
		t.Error("the number stayed after an append")
	}
}

func TestMtimeFollowsRewrittenChunks(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	raw := f.line("a", 4, 16)
	path := harness.Mount(t, shortTTL, f.path("a")).Path("data.raw")
	harness.WantBytes(t, "at first", harness.ReadFile(t, path), raw)
	before := stat(t, path).ModTime()
	if outlastTTL(); !stat(t, path).ModTime().Equal(before) {
		t.Error("the mtime moved while nothing changed")
	}
	copy(raw, sevens(16))
	f.put("a/c/0", deflate(t, raw[:16]))
	if outlastTTL(); !stat(t, path).ModTime().After(before) {
		t.Error("the mtime stayed after a chunk was rewritten")
	}
	harness.WantBytes(t, "after the rewrite", harness.ReadFile(t, path), raw)
}

func TestRevalidationAsksOnceForEachObject(t *testing.T) {
	t.Parallel()
	const chunks, edge, ttl = 4, 64 * mib, time.Second
	f := newFolder(t)
	f.array("a", []int{chunks * edge}, []int{edge})
	f.putMany("a/c/%d", chunks, nil)
	must(t, os.Truncate(f.path("a/c/0"), edge))
	f.age()
	s := f.serve(nil)
	path := harness.Mount(t, "--ttl", ttl.String(), "--memory=32MiB", s.url+"/a").Path("data.raw")
	file, random := openDirect(t, path), rand.New(rand.NewPCG(1, 2))
	file.want(0, make([]byte, 16))
	for range 40 {
		file.want(random.IntN(chunks*edge/16)*16, make([]byte, 16))
	}
	s.awaitQuiet(ttl + ttl/10)
	before := len(s.requests())
	harness.Open(t, path)
	if checks := len(s.requests()) - before; checks > 2*chunks {
		t.Errorf("checking %d objects took %d requests", chunks, checks)
	}
	f.put("a/c/0", bytes.Repeat([]byte{9}, 16))
	must(t, os.Truncate(f.path("a/c/0"), edge))
	time.Sleep(ttl + ttl/10)
	openDirect(t, path).want(0, bytes.Repeat([]byte{9}, 16))
}
