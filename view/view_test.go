package view_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io/fs"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/zarrfs/zarrfs/store/storetest"
	"github.com/zarrfs/zarrfs/view"
	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/tree"
	"github.com/zarrfs/zarrfs/zarrcore/zarrtest"
)

var sample = zarrtest.Array{
	Shape: []int64{5, 7}, Chunk: []int64{4, 6}, SubChunks: [][]int64{{2, 3}}, Dimensions: []string{"y", "x"},
	Absent: func(start []int64) bool { return start[0] == 2 && start[1] == 0 },
}

const strings1D = `{"zarr_format":3,"node_type":"array","shape":[2],"data_type":"string","fill_value":"-",
"chunk_grid":{"name":"regular","configuration":{"chunk_shape":[3]}},"chunk_key_encoding":"default","codecs":["vlen-utf8"]}`

func newView(options view.Options) (*view.View, *storetest.Memory, *zarrcore.Engine) {
	m := storetest.NewMemory()
	m.Put("zarr.json", zarrtest.Group())
	sample.Write(m.Put, "a")
	m.Put("bad/zarr.json", bytes.Replace(sample.Metadata(), []byte("crc32c"), []byte("mystery"), 1))
	m.Put("words/zarr.json", []byte(strings1D))
	m.Put("words/c/0", []byte("\x03\x00\x00\x00\x01\x00\x00\x00a\x02\x00\x00\x00bc\x05\x00\x00\x00stale"))
	engine := zarrcore.NewEngine(zarrcore.Options{TTL: func(bool) time.Duration { return 0 }})
	return view.New(tree.New(m, engine), engine, options), m, engine
}

func lookup(t *testing.T, v *view.View, path string) view.Entry {
	t.Helper()
	entry, err := v.Lookup(t.Context(), path)
	if err != nil {
		t.Fatalf("%s: %v", path, err)
	}
	return entry
}

func read(t *testing.T, v *view.View, path string) []byte {
	t.Helper()
	file := lookup(t, v, path).File
	data := make([]byte, file.Size()+1)
	n, err := file.ReadAt(t.Context(), data, 0)
	if err != nil || int64(n) != file.Size() {
		t.Fatalf("%s: read %d of %d bytes: %v", path, n, file.Size(), err)
	}
	return data[:n]
}

func list(t *testing.T, v *view.View, path string) string {
	t.Helper()
	var names []string
	for name, err := range v.List(t.Context(), path) {
		if err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		if isDir := lookup(t, v, strings.TrimPrefix(path+"/"+name.Name, "/")).File == nil; isDir != name.Dir {
			t.Errorf("%s/%s is listed as another kind", path, name.Name)
		}
		names = append(names, name.Name)
	}
	return strings.Join(names, " ")
}

func TestListings(t *testing.T) {
	for _, c := range []struct {
		options    view.Options
		path, want string
	}{
		{path: "", want: ".zarrfs a bad words data.nc zarr.json"},
		{path: "a", want: "zarr.json data.raw data.npy data.nc data.tif c shards"},
		{path: "a/c", want: "0 1 2"},
		{path: "a/shards/1", want: "0 1"},
		{path: "bad", want: "ERROR.txt"},
		{path: "words", want: "zarr.json data.jsonl data.nc c"},
		{view.Options{ZarrFormat: 2}, "a", ".zarray .zattrs data.raw data.npy data.nc data.tif 0 1 2 shards"},
		{view.Options{List: []string{"csv", "F.raw"}}, "a", "zarr.json data.raw data.F.raw data.npy data.nc data.tif data.csv c shards"},
	} {
		v, _, _ := newView(c.options)
		if got := list(t, v, c.path); got != c.want {
			t.Errorf("%q lists %q, want %q", c.path, got, c.want)
		}
	}
}

func TestBrowsingReadsNoChunk(t *testing.T) {
	v, _, engine := newView(view.Options{})
	list(t, v, "a")
	list(t, v, "a/c/0")
	list(t, v, "a/shards/0")
	if n := engine.Counters.ChunksDecoded.Load() + engine.Counters.ShardIndexLoads.Load(); n != 0 {
		t.Errorf("%d loads", n)
	}
}

func box(y, x, height, width int64) (data []byte) {
	zarrtest.Points([]int64{height, width}, func(p []int64) {
		data = binary.LittleEndian.AppendUint32(data, sample.At([]int64{y + p[0], x + p[1]}))
	})
	return data
}

func TestAShardFileLoadsNothingOfItsNeighbours(t *testing.T) {
	v, m, engine := newView(view.Options{})
	zarrtest.Array{Shape: []int64{400, 600}, Chunk: []int64{200, 200}, SubChunks: [][]int64{{10, 50}}}.Write(m.Put, "b")
	file := lookup(t, v, "b/shards/0/1").File
	for offset := int64(0); offset < file.Size(); offset += 20_000 {
		if _, err := file.ReadAt(t.Context(), make([]byte, 20_000), offset); err != nil {
			t.Fatal(err)
		}
	}
	if indexes := engine.Counters.ShardIndexLoads.Load(); indexes != 1 {
		t.Errorf("%d shards were opened", indexes)
	}
}

func TestContents(t *testing.T) {
	v, _, _ := newView(view.Options{})
	for path, want := range map[string][]byte{
		"a/data.raw":          sample.Raw(),
		"a/c/2/2":             box(4, 6, 2, 3),
		"a/shards/1/0":        box(4, 0, 4, 6),
		"a/data@y=1..3.raw":   box(1, 0, 2, 7),
		"a/data@:,2:3.F.raw":  box(0, 2, 5, 1),
		"a/shards/0/0.index":  []byte("0,0\t0\t24\n0,1\t24\t24\n1,1\t48\t24\n"),
		"words/c/0":           []byte("\x03\x00\x00\x00\x01\x00\x00\x00a\x02\x00\x00\x00bc\x01\x00\x00\x00-"),
		"words/data@1:.jsonl": []byte("\"bc\"\n"),
	} {
		if got := read(t, v, path); !bytes.Equal(got, want) {
			t.Errorf("%s is %q, want %q", path, got, want)
		}
	}
	if text := read(t, v, "bad/ERROR.txt"); !bytes.Contains(text, []byte("mystery")) {
		t.Errorf("ERROR.txt says %q", text)
	}
}

func TestAnyRangeOfAnyFormatIsThatRangeOfTheWhole(t *testing.T) {
	v, _, _ := newView(view.Options{})
	names, err := v.Offers(t.Context(), "a")
	if err != nil || len(names) < 10 {
		t.Fatalf("offers %v, %v", names, err)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for _, name := range names {
		whole, file := read(t, v, "a/"+name), lookup(t, v, "a/"+name).File
		for range 200 {
			offset := len(whole) - 1 - random.IntN(min(len(whole), 1+random.IntN(5000)))
			part := bytes.Repeat([]byte{0xaa}, random.IntN(60))
			n, err := file.ReadAt(t.Context(), part, int64(offset))
			if err != nil || !bytes.Equal(part[:n], whole[offset:min(len(whole), offset+len(part))]) {
				t.Fatalf("%s at %d: wrong bytes, or %v", name, offset, err)
			}
		}
	}
}

func TestNamesThatDoNotExist(t *testing.T) {
	v, _, _ := newView(view.Options{})
	for _, path := range []string{
		"a/c/3", "a/c/01", "a/c/-0", "a/c/0/0/0", "a/c/0/0.index", "a/shards/0.index", "a/data.jsonl", "a/tree.nc", "a/data@9.raw",
		"a/data@x=.+.raw", "a/.zarray", "data.raw", "bad/data.raw", "words/data.raw", "../a", ".zarrfs/x",
	} {
		if _, err := v.Lookup(t.Context(), path); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: %v", path, err)
		}
	}
	if log := read(t, v, ".zarrfs/errors.log"); !bytes.Contains(log, []byte("a/data@9.raw")) || bytes.Contains(log, []byte("a/c/3")) {
		t.Errorf("the log is %q", log)
	}
}

func TestAChildWinsOverOurFile(t *testing.T) {
	v, m, _ := newView(view.Options{})
	sample.Write(m.Put, "data.nc")
	if got := list(t, v, ""); strings.Count(got, "data.nc") != 1 || !bytes.Equal(read(t, v, "data.nc/data.raw"), sample.Raw()) {
		t.Errorf("the root lists %q", got)
	}
}

func TestPagesAndGenerationsLastUntilAChange(t *testing.T) {
	v, m, _ := newView(view.Options{})
	raw, words := lookup(t, v, "a/data.raw"), lookup(t, v, "words/data.jsonl")
	if _, err := raw.File.ReadAt(t.Context(), make([]byte, 20), 0); err != nil {
		t.Fatal(err)
	}
	modified := raw.File.Modified()
	if !lookup(t, v, "a/data.raw").File.Modified().Equal(modified) || lookup(t, v, "words/data.jsonl").Generation != words.Generation {
		t.Error("nothing has changed")
	}
	sample.WriteChunks(m.Put, "a")
	m.Delete("words/c/0")
	if again := lookup(t, v, "a/data.raw"); !again.File.Modified().After(modified) || !again.File.Continues(raw.File) {
		t.Error("new chunks must move the mtime on, and keep the inode")
	}
	if lookup(t, v, "words/data.jsonl").Generation == words.Generation || string(read(t, v, "words/data.jsonl")) != "\"-\"\n\"-\"\n" {
		t.Error("new strings must give a new file")
	}
}

func TestAFileWhoseSizeCannotBeFoundFailsWhenRead(t *testing.T) {
	v, m, _ := newView(view.Options{})
	m.Put("words/c/0", []byte("damage"))
	if _, err := lookup(t, v, "words/data.jsonl").File.ReadAt(t.Context(), make([]byte, 10), 0); err == nil || !strings.Contains(err.Error(), "words/c/0") {
		t.Errorf("got %v", err)
	}
}
