package reference

import (
	"bytes"
	"errors"
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/zarrfs/zarrfs/cache"
	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/store/storetest"
	"github.com/zarrfs/zarrfs/store/target"
)

type parquetRow struct {
	Path   string `parquet:"path,optional,dict"`
	Offset int64  `parquet:"offset"`
	Size   int64  `parquet:"size"`
	Raw    []byte `parquet:"raw,optional"`
}

func putRows[Row any](t *testing.T, files *storetest.Memory, key string, rows ...Row) {
	t.Helper()
	var data bytes.Buffer
	if err := parquet.Write(&data, rows, parquet.Compression(&parquet.Zstd), parquet.MaxRowsPerRowGroup(2)); err != nil {
		t.Fatal(err)
	}
	files.Put(key, data.Bytes())
}

// parquetFolder holds a grid of 3 by 3 chunks in files of 3 rows, the second of them missing.
func parquetFolder(t *testing.T, separator string) *storetest.Memory {
	t.Helper()
	files := storetest.NewMemory()
	files.Put("digits", []byte("0123456789"))
	files.Put(".zmetadata", fmt.Appendf(nil, `{"metadata": {
		".zgroup": {"zarr_format": 2},
		"g/v/.zarray": {"shape": [5, 9], "chunks": [2, 3], "fill_value": NaN, "dimension_separator": %q},
		"scalar/.zarray": "{\"shape\": [], \"chunks\": []}"
	}, "record_size": 3}`, separator))
	putRows(t, files, "g/v/refs.0.parq", parquetRow{"digits", 2, 3, nil}, parquetRow{}, parquetRow{Path: "digits"})
	putRows(t, files, "g/v/refs.2.parq", parquetRow{}, parquetRow{"ignored", 1, 1, []byte("inline")}, parquetRow{})
	putRows(t, files, "scalar/refs.0.parq", parquetRow{"digits", 9, 1, nil})
	return files
}

func openFolder(t *testing.T, files *storetest.Memory) store.Store {
	t.Helper()
	s, err := OpenParquet(t.Context(), files, within(files), cache.NewMemo(1<<20))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestParquetRows(t *testing.T) {
	s := openFolder(t, parquetFolder(t, "."))
	for key, want := range map[string]string{
		".zgroup": `{"zarr_format": 2}`, "g/v/0.0": "234", "g/v/0.2": "0123456789", "g/v/2.1": "inline", "scalar/0": "9",
	} {
		wantContent(t, s, key, want)
	}
	for _, key := range []string{"g/v/0.1", "g/v/1.0", "g/v/2.2", "g/v/0.7", "g/v/0", "g/v/0/0", "g/v/.zattrs", "g/0.0", "g/v/refs.0.parq"} {
		if _, err := s.Stat(t.Context(), key); !errors.Is(err, store.ErrNotFound) {
			t.Errorf("%s: got %v, want absence", key, err)
		}
	}
	wantListing(t, s, "", ".zgroup", "g/", "scalar/")
	wantListing(t, s, "g/v", ".zarray", "0.0", "0.2", "2.1")
}

func TestParquetKeysWithSlashes(t *testing.T) {
	s := openFolder(t, parquetFolder(t, "/"))
	wantContent(t, s, "g/v/2/1", "inline")
	wantListing(t, s, "g/v", ".zarray", "0/", "2/")
	wantListing(t, s, "g/v/0", "0", "2")
}

func TestRewrittenAndDamagedParquet(t *testing.T) {
	files := parquetFolder(t, ".")
	s := openFolder(t, files)
	wantContent(t, s, "g/v/0.0", "234")
	putRows(t, files, "g/v/refs.0.parq", parquetRow{"digits", 5, 2, nil})
	files.Put("g/v/refs.1.parq", []byte("PAR1 cut short"))
	putRows(t, files, "g/v/refs.2.parq", struct{ Other int64 }{1})
	putRows(t, files, "scalar/refs.0.parq", parquetRow{"digits", -1, 2, nil})
	time.Sleep(target.LocalTrust)
	wantContent(t, s, "g/v/0.0", "56")
	wantFailure(t, s, "g/v/1.0", "refs.1.parq")
	wantFailure(t, s, "g/v/2.0", "no column")
	wantFailure(t, s, "scalar/0", "no valid offset")
}

func TestParquetWithRemoteTargetsIsRemote(t *testing.T) {
	files := parquetFolder(t, ".")
	if openFolder(t, files).Remote() {
		t.Error("local targets count as remote")
	}
	putRows(t, files, "g/v/refs.0.parq", parquetRow{"s3://bucket/digits", 2, 3, nil})
	if !openFolder(t, files).Remote() {
		t.Error("remote targets count as local")
	}
}

func TestIsParquet(t *testing.T) {
	for document, want := range map[string]bool{
		"":                                     false,
		"not JSON":                             false,
		`{"metadata": {"record_size": 1}}`:     false,
		`{"metadata": {}, "record_size": 100}`: true,
	} {
		files := storetest.NewMemory()
		if document != "" {
			files.Put(".zmetadata", []byte(document))
		}
		if got, err := IsParquet(t.Context(), files); got != want || err != nil {
			t.Errorf("%q: got %v, %v", document, got, err)
		}
	}
}

// Written anywhere, the start of a huge list or the largest count must not be allocated for.
func TestDamagedCountsAreNotBelieved(t *testing.T) {
	var sound bytes.Buffer
	if err := parquet.Write(&sound, []parquetRow{{"a", 2, 3, nil}, {}, {Raw: []byte("b")}}, parquet.Compression(&parquet.Zstd)); err != nil {
		t.Fatal(err)
	}
	for at := range sound.Len() {
		for _, damage := range []string{"\xfc\xff\xff\xff\xff\x07", "\xfe\xff\xff\xff\x0f", "\x7f"} {
			data := bytes.Clone(sound.Bytes())
			copy(data[at:], damage)
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			_, err := parsePartition(bytes.NewReader(data))
			if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 64<<20 {
				t.Fatalf("% x at byte %d took %d bytes, and gave %v", damage, at, after.TotalAlloc-before.TotalAlloc, err)
			}
		}
	}
}
