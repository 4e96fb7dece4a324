package view_test

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"iter"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/zarrfs/zarrfs/conventions"
	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/store/local"
	"github.com/zarrfs/zarrfs/store/storetest"
	"github.com/zarrfs/zarrfs/view"
	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/tree"
	"github.com/zarrfs/zarrfs/zarrcore/zarrtest"
)

func viewOfStore(s store.Store, options view.Options) *view.View {
	engine := zarrcore.NewEngine(zarrcore.Options{TTL: func(bool) time.Duration { return 0 }})
	return view.New(tree.New(s, engine, conventions.OMEMembers), engine, options)
}

// wantMembers compares a listing, without the files that the view makes, with sorted names.
func wantMembers(t *testing.T, v *view.View, folder, want string) {
	t.Helper()
	names := slices.DeleteFunc(strings.Fields(list(t, v, folder)), func(name string) bool {
		return slices.Contains([]string{".zarrfs", "zarr.json", ".zgroup", ".zattrs"}, name) || strings.HasPrefix(name, "data.")
	})
	if slices.Sort(names); strings.Join(names, " ") != want {
		t.Errorf("%q lists %q, want %q", folder, names, want)
	}
}

func wantNoEntry(t *testing.T, v *view.View, paths ...string) {
	t.Helper()
	for _, path := range paths {
		if _, err := v.Lookup(t.Context(), path); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: got %v, want no such file", path, err)
		}
	}
}

func TestWhichOtherFilesAreShown(t *testing.T) {
	outer := t.TempDir()
	root := filepath.Join(outer, "stores")
	put := func(key string, data []byte) {
		name := filepath.Join(root, key)
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, data, 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	put("g/zarr.json", zarrtest.Group())
	sample.Write(put, "g/a")
	shown := []string{"g/notes.txt", "g/points.parquet/part.0.parquet", "g/data.nc"}
	hidden := []string{"passwords.txt", "g/.env", "g/.git/config", "g/zmetadata", "g/a/notes.txt"}
	for _, key := range slices.Concat(shown, hidden, []string{"../stores-private/key"}) {
		put(key, []byte(key))
	}
	put("g/empty", nil)
	for name, target := range map[string]string{
		"inside": "notes.txt", "outside": "../../stores-private/key", "away": outer + "/stores-private",
	} {
		if err := os.Symlink(target, filepath.Join(root, "g", name)); err != nil {
			t.Fatal(err)
		}
	}
	s, err := local.Open(root, nil)
	if err != nil {
		t.Fatal(err)
	}
	v := viewOfStore(s, view.Options{ZarrFormat: 2})
	for _, key := range shown {
		if got := read(t, v, key); string(got) != key {
			t.Errorf("%s holds %q", key, got)
		}
	}
	if string(read(t, v, "g/inside")) != "g/notes.txt" || len(read(t, v, "g/empty")) != 0 {
		t.Error("the link or the empty file is wrong")
	}
	wantNoEntry(t, v, append(hidden, "g/zarr.json", "g/outside", "g/away/key")...)
	wantMembers(t, v, "", "g")
	wantMembers(t, v, "g", ".git a away empty inside notes.txt points.parquet")
	wantMembers(t, v, "g/away", "")
	wantMembers(t, v, "g/points.parquet", "part.0.parquet")
}

func TestAFolderOfOtherFilesHasNoMetadata(t *testing.T) {
	m := storetest.NewMemory()
	m.Put("zarr.json", zarrtest.Group())
	m.Put("table.parquet/year=2020/part.0.parquet", nil)
	m.Put("row/README", nil)
	sample.Write(m.Put, "row/well/a")
	v := viewOfStore(m, view.Options{})
	for folder, want := range map[string]string{
		"table.parquet": "year=2020", "table.parquet/year=2020": "part.0.parquet", "row": "README well zarr.json", "row/well": "a zarr.json",
	} {
		if names := strings.Fields(list(t, v, folder)); strings.Join(slices.Sorted(slices.Values(names)), " ") != want {
			t.Errorf("%s lists %q, want %q", folder, names, want)
		}
	}
	wantNoEntry(t, v, "table.parquet/zarr.json")
}

// counting tallies the bytes that a store gives.
type counting struct {
	store.Store
	*store.Counters
}

func (c counting) Get(ctx context.Context, key string, request store.Request) ([]byte, store.Info, error) {
	data, info, err := c.Store.Get(ctx, key, request)
	c.Bytes.Add(int64(len(data)))
	return data, info, err
}

func TestOtherFilesAreReadByRangeAndNeverMixed(t *testing.T) {
	m := storetest.NewMemory()
	content := make([]byte, 20<<20+17)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	m.Put("zarr.json", zarrtest.Group())
	m.Put("table.parquet", content)
	s := counting{m, new(store.Counters)}
	v := viewOfStore(s, view.Options{})
	first := lookup(t, v, "table.parquet")
	footer := make([]byte, 100)
	if _, err := first.File.ReadAt(t.Context(), footer, int64(len(content)-100)); err != nil || !bytes.HasSuffix(content, footer) {
		t.Fatalf("the footer differs: %v", err)
	}
	if got := s.Bytes.Load(); got > 2<<20 {
		t.Errorf("reading the footer fetched %d bytes", got)
	}
	if !bytes.Equal(read(t, v, "table.parquet"), content) || lookup(t, v, "table.parquet").Generation != first.Generation {
		t.Error("the unchanged file differs")
	}

	for _, change := range []func(){func() { m.Put("table.parquet", make([]byte, len(content))) }, func() { m.Delete("table.parquet") }} {
		v = viewOfStore(s, view.Options{}) // with nothing cached
		opened := lookup(t, v, "table.parquet")
		change()
		if _, err := opened.File.ReadAt(t.Context(), footer, 5<<20); !errors.Is(err, zarrcore.ErrStale) {
			t.Errorf("after a change: %v", err)
		}
		if now, _ := v.Lookup(t.Context(), "table.parquet"); now.Generation == opened.Generation {
			t.Error("the generation has not changed")
		}
	}
}

// unlistable is a store as a web server has it.
type unlistable struct{ *storetest.Memory }

func (unlistable) List(context.Context, string) iter.Seq2[store.Entry, error] {
	return func(yield func(store.Entry, error) bool) { yield(store.Entry{}, store.ErrCannotList) }
}

func TestOMENamesTheChildrenOfAStoreThatCannotList(t *testing.T) {
	const image = `"multiscales":[{"axes":["y","x"],"datasets":[{"path":"s0/image"},{"path":"absent"},{"path":"../up"}]}]`
	m := storetest.NewMemory()
	for group, attributes := range map[string]string{
		"":                                "",
		"plate":                           `"plate":{"wells":[{"path":"A/1"},{"path":"A/2"},{"path":"B/1"}]}`,
		"plate/A/1":                       `"well":{"images":[{"path":"0"},{"path":"1"}]}`,
		"plate/B":                         "",
		"plate/B/1":                       `"well":{"images":[]}`,
		"plate/A/1/0":                     image,
		"plate/A/1/0/labels":              `"labels":["nuclei/final"]`,
		"plate/A/1/0/labels/nuclei/final": image,
		"series":                          `"bioformats2raw.layout":3`,
		"series/OME":                      `"series":["left"]`,
		"series/left":                     image,
		"numbered":                        `"bioformats2raw.layout":3`,
		"numbered/0":                      image, "numbered/1": image, "numbered/2": image,
		"scene":      `"scene":{"coordinateTransformations":[{"input":{"path":"tile"},"output":{"name":"world"}}]}`,
		"scene/tile": image,
	} {
		m.Put(store.Prefix(group)+"zarr.json", []byte(`{"zarr_format":3,"node_type":"group","attributes":{"ome":{`+attributes+`}}}`))
		if attributes == image {
			sample.Write(m.Put, group+"/s0/image")
		}
	}
	m.Put("numbered/OME/METADATA.ome.xml", []byte("<OME/>"))
	v := viewOfStore(unlistable{m}, view.Options{})
	for folder, want := range map[string]string{
		"": "", "plate": "A B", "plate/A": "1", "plate/B": "1", "plate/B/1": "", "plate/A/1": "0", "plate/A/1/0": "labels s0",
		"plate/A/1/0/s0": "image", "plate/A/1/0/labels": "nuclei", "plate/A/1/0/labels/nuclei": "final",
		"series": "OME left", "series/OME": "", "numbered": "0 1 2 OME", "numbered/OME": "METADATA.ome.xml", "scene": "tile",
	} {
		wantMembers(t, v, folder, want)
	}
	wantNoEntry(t, v, "plate/C", "plate/A/2", "plate/A/1/up")
	if got := read(t, v, "numbered/OME/METADATA.ome.xml"); string(got) != "<OME/>" {
		t.Errorf("the XML is %q", got)
	}
}
