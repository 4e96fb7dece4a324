package view_test

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/zarrfs/zarrfs/store/storetest"
	"github.com/zarrfs/zarrfs/view"
	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/tree"
	"github.com/zarrfs/zarrfs/zarrcore/zarrtest"
)

// putBytes stores a one-dimensional array of uint8 along the dimension y, in chunks of some length.
func putBytes(m *storetest.Memory, name, attributes string, chunk int, values ...byte) {
	m.Put(name+"/zarr.json", fmt.Appendf(nil, `{"zarr_format":3,"node_type":"array","shape":[%d],"dimension_names":["y"],
		"data_type":"uint8","fill_value":0,"codecs":["bytes"],"chunk_key_encoding":"default","attributes":{%s},
		"chunk_grid":{"name":"regular","configuration":{"chunk_shape":[%d]}}}`, len(values), attributes, chunk))
	for i := 0; i < len(values); i += chunk {
		m.Put(fmt.Sprintf("%s/c/%d", name, i/chunk), values[i:i+chunk])
	}
}

func TestFoldersNameTheirFiles(t *testing.T) {
	v, m, _ := newView(view.Options{List: []string{"each@y.npy", "each@month.nc", "each@nothing.npy", "table.csv"}})
	putBytes(m, "y", `"units":"days since 2020-01-01"`, 5, 0, 30, 31, 100, 101)
	for path, want := range map[string]string{
		"a":                          "zarr.json data.raw data.npy data.nc data.tif table.csv each@y.npy each@month.nc c shards",
		"a/each.tif":                 "a.tif",
		"a/each@y+y=1..4..2.npy":     "a_y1.npy a_y3.npy",
		"a/each@x+y+x=5..+y=4.raw":   "",
		"a/each@x+y+x=5..+y=3...raw": "a_x5_y3.raw a_x5_y4.raw a_x6_y3.raw a_x6_y4.raw",
		"a/each@x+x=3+x=0+x=3.csv":   "a_x3.csv a_x0.csv",
		"each@month+a.nc":            "data_2020-01.nc data_2020-02.nc data_2020-04.nc",
	} {
		if want == "" {
			if _, err := v.Lookup(t.Context(), path); !errors.Is(err, fs.ErrNotExist) {
				t.Errorf("%s: %v", path, err)
			}
		} else if got := list(t, v, path); got != want {
			t.Errorf("%s lists %q, want %q", path, got, want)
		}
	}
	for file, same := range map[string]string{
		"a/each@y+x=1..3.npy/a_y4.npy":       "a/data@4,1:3.npy",
		"a/each@x+x=3+x=0.raw/a_x0.raw":      "a/data@:,0.raw",
		"a/each@month.F.npy/a_2020-04.F.npy": "a/data@3:5.F.npy",
	} {
		if !bytes.Equal(read(t, v, file), read(t, v, same)) {
			t.Errorf("%s is not %s", file, same)
		}
	}
	for _, absent := range []string{"y.npy/a_y5.npy", "y.npy/a_y01.npy", "y.npy/a_y1.raw", "y.npy/b_y1.npy", "y.npy/a_y1_.npy", "y.npy/a_y1.npy/a",
		"y+y=2...npy/a_y1.npy", "month.nc/a_2020-03.nc", "month.nc/a_2020-1.nc", "month.nc/a_2020.nc"} {
		if _, err := v.Lookup(t.Context(), "a/each@"+absent); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: %v", absent, err)
		}
	}
}

func TestAMillionNamesStream(t *testing.T) {
	v, m, _ := newView(view.Options{})
	m.Put("huge/zarr.json", zarrtest.Array{Shape: []int64{1000, 1000, 8, 8}, Chunk: []int64{1, 1, 8, 8}, Dimensions: []string{"t", "z", "y", "x"}}.Metadata())
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	count, last, before := 0, "", heap()
	for name, err := range v.List(t.Context(), "huge/each.tif") {
		if err != nil || name.Name <= last {
			t.Fatalf("%q follows %q: %v", name.Name, last, err)
		}
		if count, last = count+1, name.Name; count == 500_000 && heap()-before > 4<<20 {
			t.Errorf("the listing holds %d bytes", heap()-before)
		}
	}
	if count != 1_000_000 || last != "huge_t999_z999.tif" {
		t.Errorf("%d names, up to %s", count, last)
	}
}

func TestSelectionsFollowTheirCoordinates(t *testing.T) {
	v, m, _ := newView(view.Options{})
	for row, days := range [][]byte{{31, 70, 100, 130, 160}, {0, 31, 70, 100, 130}} {
		putBytes(m, "y", `"units":"days since 2020-01-01"`, 5, days...)
		want := read(t, v, fmt.Sprintf("a/data@%d.raw", row))
		for _, file := range []string{"a/data@y~2020-02.raw", "a/each@month.raw/a_2020-02.raw", "a/each@y+y~2020-02..2020-02.raw/a_y" + fmt.Sprint(row) + ".raw"} {
			if !bytes.Equal(read(t, v, file), want) {
				t.Errorf("%s is not row %d", file, row)
			}
		}
	}
	m.Put("y/c/0", []byte("short")[:2])
	if _, err := v.Lookup(t.Context(), "a/data@y~2020-02.raw"); err == nil || errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a damaged coordinate gives %v", err)
	}
}

func TestIndicesNeedNoCoordinates(t *testing.T) {
	requests := func(file string) int64 {
		v, m, _ := newView(view.Options{})
		lookup(t, v, file)
		return m.Counters.Requests.Load()
	}
	whole := requests("a/data.raw")
	if described := requests("a/data.nc"); described <= whole {
		t.Errorf("data.raw takes %d requests, and data.nc, which looks for coordinates, %d", whole, described)
	}
	for _, file := range []string{"a/data@2.raw", "a/data@1:3,4.npy", "a/data@y=2.raw", "a/data@x=0+x=5+y=1..2.F.raw"} {
		if n := requests(file); n != whole {
			t.Errorf("%s takes %d requests, and data.raw %d", file, n, whole)
		}
	}
}

func TestAValueGivenAsAnIndexGetsAHint(t *testing.T) {
	v, m, _ := newView(view.Options{})
	putBytes(m, "y", "", 5, 10, 20, 30, 40, 50)
	if _, err := v.Lookup(t.Context(), "a/data@y=30.raw"); err == nil || !strings.Contains(err.Error(), "write y~30") {
		t.Errorf("got %v", err)
	}
}

func TestASearchNoticesDisorder(t *testing.T) {
	v, m, _ := newView(view.Options{})
	var values []byte
	for i := range byte(200) {
		values = append(values, i%100*2+i/100)
	}
	putBytes(m, "y", "", 4, values...)
	if got := strings.Fields(string(read(t, v, "y/table@y~50..53.csv"))); fmt.Sprint(got) != "[y 50 52 51 53]" {
		t.Errorf("got %v", got)
	}
}

func TestFilesInOrderShareThePrediction(t *testing.T) {
	planes := zarrtest.Array{Shape: []int64{64, 128, 128}, Chunk: []int64{1, 128, 128}, Dimensions: []string{"z", "y", "x"}}
	for _, extension := range []string{"npy", "png"} {
		m := storetest.NewMemory()
		planes.Write(m.Put, "a")
		m.Put("zarr.json", zarrtest.Group())
		engine := zarrcore.NewEngine(zarrcore.Options{TTL: func(bool) time.Duration { return time.Hour }})
		v := view.New(tree.New(m, engine), engine, view.Options{})
		plane := func(z int) []byte { return read(t, v, fmt.Sprintf("a/each.%[2]s/a_z%02[1]d.%[2]s", z, extension)) }
		for _, z := range []int{40, 42, 44, 46} {
			plane(z)
		}
		if n := engine.Counters.ChunksDecoded.Load(); n != 4 {
			t.Errorf("%s: four files that do not follow each other have decoded %d chunks", extension, n)
		}
		const inOrder = 8
		var files [inOrder][]byte
		for z := range files {
			files[z] = plane(z)
		}
		for deadline := time.Now().Add(time.Minute); engine.Counters.ChunksDecoded.Load() <= 4+inOrder+1; time.Sleep(time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("%s: nothing is read ahead of files in order", extension)
			}
		}
		for z, file := range files {
			if !bytes.Equal(file, read(t, v, fmt.Sprintf("a/data@%d.%s", z, extension))) {
				t.Errorf("%s: plane %d differs", extension, z)
			}
		}
	}
}

func TestATableLeavesOutNothingThatCannotBeRead(t *testing.T) {
	v, m, _ := newView(view.Options{})
	refused := func(path, reason string) {
		t.Helper()
		if _, err := v.Lookup(t.Context(), path); !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), reason) {
			t.Errorf("%s: got %v, want %q", path, err, reason)
		}
	}
	refused("table.csv", "bad cannot be read")
	if got := read(t, v, "table@a+y=1+x=1.csv"); !bytes.HasPrefix(got, []byte("a\n")) {
		t.Errorf("got %q", got)
	}
	m.Put("y/zarr.json", bytes.Replace(sample.Metadata(), []byte("crc32c"), []byte("mystery"), 1))
	refused("a/table.csv", "the coordinate y cannot be read")
}
