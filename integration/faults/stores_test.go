//go:build linux

package faults

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/zarrfs/zarrfs/integration/harness"
)

const kib, mib = 1 << 10, 1 << 20

type object = map[string]any

var (
	longAgo = time.Unix(1_600_000_000, 0)
	gzipped = object{"codecs": []any{object{"name": "bytes"}, object{"name": "gzip", "configuration": object{"level": 1}}}}
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// folder is a temporary folder of stores. Most arrays are metadata and one chunk under many keys, so that
// they can be large at little cost.
type folder struct {
	t   *testing.T
	dir string
}

func newFolder(t *testing.T) folder { return folder{t, t.TempDir()} }

func (f folder) path(key string) string { return filepath.Join(f.dir, key) }

func (f folder) put(key string, data []byte) { harness.WriteFile(f.t, f.path(key), data) }

func (f folder) putJSON(key string, document any) {
	text, err := json.Marshal(document)
	must(f.t, err)
	f.put(key, text)
}

// putMany gives count keys one content, as hard links. The pattern takes their numbers.
func (f folder) putMany(pattern string, count int, data []byte) {
	first := fmt.Sprintf(pattern, 0)
	f.put(first, data)
	for i := 1; i < count; i++ {
		name := f.path(fmt.Sprintf(pattern, i))
		must(f.t, os.MkdirAll(filepath.Dir(name), 0o755))
		must(f.t, os.Link(f.path(first), name))
	}
}

func (f folder) group(key string) { harness.WriteGroup(f.t, f.path(key)) }

// array writes metadata: uncompressed uint8 with the fill value 0, unless the fields say otherwise.
func (f folder) array(key string, shape, chunk []int, fields ...object) {
	document := object{
		"zarr_format": 3, "node_type": "array", "shape": shape, "data_type": "uint8", "fill_value": 0,
		"chunk_grid": object{"name": "regular", "configuration": object{"chunk_shape": chunk}}, "chunk_key_encoding": "default",
		"codecs": []any{object{"name": "bytes", "configuration": object{"endian": "little"}}},
	}
	for _, more := range fields {
		maps.Copy(document, more)
	}
	f.putJSON(key+"/zarr.json", document)
}

// line writes an array of one axis in which no value is the fill value, and returns its bytes.
func (f folder) line(key string, chunks, edge int) (raw []byte) {
	f.array(key, []int{chunks * edge}, []int{edge}, gzipped)
	for i := range chunks {
		chunk := bytes.Repeat([]byte{byte(i%255 + 1)}, edge)
		f.put(fmt.Sprintf("%s/c/%d", key, i), deflate(f.t, chunk))
		raw = append(raw, chunk...)
	}
	f.age()
	return raw
}

// age dates everything long ago, so that no rule about recent writes applies.
func (f folder) age() {
	must(f.t, filepath.WalkDir(f.dir, func(name string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return os.Chtimes(name, longAgo, longAgo)
	}))
	time.Sleep(20 * time.Millisecond) // The ctime cannot be set, and counts as recent for a tick.
}

func zarray(shape, chunks []int, fields object) object {
	document := object{"zarr_format": 2, "shape": shape, "chunks": chunks, "dtype": "|u1", "fill_value": 0, "order": "C"}
	maps.Copy(document, fields)
	return document
}

func sevens(n int) []byte { return bytes.Repeat([]byte{7}, n) }

func deflate(t *testing.T, data []byte) []byte {
	var packed bytes.Buffer
	w, err := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	must(t, err)
	_, err = w.Write(data)
	must(t, err)
	must(t, w.Close())
	return packed.Bytes()
}
