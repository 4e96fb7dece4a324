package commands

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/zarrfs/zarrfs/integration/harness"
)

func TestCatGivesTheMountsBytes(t *testing.T) {
	t.Parallel()
	store := newStore(t)
	large := harness.Array{Rows: 2500, Columns: 1111, ChunkRows: 700, ChunkColumns: 500} // more blocks than cat has buffers
	large.Write(t, filepath.Join(store, "large"))
	harness.WantBytes(t, "data.raw", []byte(succeed(t, "cat", store, "large/data.raw")), large.Raw())
	harness.WantBytes(t, "a path with slashes to spare", []byte(succeed(t, "cat", store, "/./a//c/3/2")), grid.Chunk(3, 2))
	m := harness.Mount(t, store)
	for _, path := range []string{"zarr.json", "a/data.nc", "a/data@3:9,::7.npy"} {
		harness.WantBytes(t, path, []byte(succeed(t, "cat", store, path)), m.Read(t, path))
	}
}

func TestCatFailures(t *testing.T) {
	t.Parallel()
	store := newStore(t)
	harness.WriteFile(t, filepath.Join(store, "a/c/3/0"), []byte("damaged"))
	for path, cause := range map[string]string{"b/data.raw": "zarrfs info", "a/c": "directory", "a/data.raw": "c/3/0", "a/data@z=1.npy": `"z"`} {
		wantRefusal(t, harness.Zarrfs(t, "cat", store, path), 1, path, cause)
	}
	full := exec.Command("sh", "-c", `exec "$0" cat "$1" a/c/0/0 > /dev/full`, harness.Binary(t), store)
	wantRefusal(t, harness.Capture(t, full), 1, "no space")
}

func TestSourcesAreJoinedInOrder(t *testing.T) {
	t.Parallel()
	var folders []string
	var want []byte
	for seed := range uint32(3) {
		part := harness.Array{Rows: 5, Columns: 7, ChunkRows: 2, ChunkColumns: 3, Seed: seed}
		folders, want = append(folders, t.TempDir()), append(want, part.Raw()...)
		part.Write(t, folders[seed])
	}
	list := filepath.Join(t.TempDir(), "sources")
	harness.WriteFile(t, list, []byte(folders[1]+"\n"+folders[2]+"\n"))
	harness.WantBytes(t, "--stack", []byte(succeed(t, slices.Concat([]string{"cat", "--stack", "t"}, folders, []string{"data.raw"})...)), want)
	harness.WantBytes(t, "--concat", harness.Mount(t, "--concat", "y", "--sources-from", list, folders[0]).Read(t, "data.raw"), want)
	wantRefusal(t, harness.Zarrfs(t, "cat", "--sources-from", list, "data.raw"), 2, "--stack")
}

// newMixedStore adds, to the array "a", a group with an array that cannot be read.
func newMixedStore(t *testing.T) string {
	t.Helper()
	store := newStore(t)
	harness.WriteGroup(t, filepath.Join(store, "g"))
	document := string(harness.ReadFile(t, filepath.Join(store, "a/zarr.json")))
	harness.WriteFile(t, filepath.Join(store, "g/odd/zarr.json"), []byte(strings.Replace(document, "zstd", "novel", 1)))
	return store
}

func TestInfo(t *testing.T) {
	t.Parallel()
	store := newMixedStore(t)
	wantWords(t, succeed(t, "info", store), "/  group", "\n  a  array  uint32  310 x 1001", "100 x 400", "bytes, zstd", "data.F.npy",
		"\n    odd  array", "novel")

	type node struct {
		Path, Kind         string
		Shape, Chunks      []int
		DataType           string `json:"data_type"`
		Dimensions, Codecs []string
	}
	var info struct{ Nodes []node }
	must(t, json.Unmarshal([]byte(succeed(t, "info", "--json", store)), &info))
	want := []node{
		{Path: "/", Kind: "group"},
		{"/a", "array", []int{310, 1001}, []int{100, 400}, "uint32", []string{"y", "x"}, []string{"bytes", "zstd"}},
		{Path: "/g", Kind: "group"},
		{Path: "/g/odd", Kind: "array"},
	}
	if !reflect.DeepEqual(info.Nodes, want) {
		t.Errorf("got %+v, want %+v", info.Nodes, want)
	}
}

func TestVerify(t *testing.T) {
	t.Parallel()
	sound := newStore(t)
	must(t, os.Remove(filepath.Join(sound, "a/c/0/1")))
	wantWords(t, succeed(t, "verify", sound), "arrays: 1, stored chunks: 11, absent: 1, bad: 0\n")

	damaged := newMixedStore(t)
	harness.WriteFile(t, filepath.Join(damaged, "a/c/1/2"), []byte("damaged"))
	harness.WriteFile(t, filepath.Join(damaged, "a/c/3/0"), nil)
	result := harness.Zarrfs(t, "verify", damaged)
	wantWords(t, result.Stdout, "a/c/1/2: ", "a/c/3/0: ", "g/odd: ", "novel", "stored chunks: 10, absent: 0, bad: 3\n")
	if result.Status != 1 {
		t.Errorf("status %d", result.Status)
	}
}

func TestProgressShowsOnATerminal(t *testing.T) {
	t.Parallel()
	store := newStore(t)
	for _, line := range []string{"zarrfs verify store.zarr", "zarrfs cat store.zarr a/data.raw > copy"} {
		terminal := withZarrfsInPath(t, "script", "--quiet", "--return", "--command", line, os.DevNull)
		terminal.Dir = filepath.Dir(store)
		wantWords(t, wantSuccess(t, harness.Capture(t, terminal)), "% |")
	}
	harness.WantBytes(t, "the copy", harness.ReadFile(t, filepath.Join(store, "../copy")), grid.Raw())
}
