package network

import (
	"bytes"
	"crypto/md5"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/zarrfs/zarrfs/integration/harness"
	"github.com/zarrfs/zarrfs/store/icechunk/icechunktest"
)

// checkIcechunk reads the repositories that Icechunk wrote, with their virtual chunks in the same bucket.
func checkIcechunk(t *testing.T, b bucket) {
	testdata := filepath.Join(harness.Root(), "store", "icechunk", "testdata")
	must(t, fs.WalkDir(os.DirFS(testdata), ".", func(key string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			b.put("icechunk/"+key, harness.ReadFile(t, filepath.Join(testdata, key)))
		}
		return err
	}))
	for _, name := range []string{"format1", "format2"} {
		var answers []struct {
			Name string
			Keys map[string][]byte
		}
		must(t, json.Unmarshal(harness.ReadFile(t, filepath.Join(testdata, name+".json")), &answers))
		for _, want := range answers {
			m := harness.MountEnv(t, b.env, "--ref", want.Name, "--map-target", "s3://granules/="+b.url+"/icechunk/targets", b.url+"/icechunk/"+name)
			for key, chunk := range want.Keys {
				if !strings.HasSuffix(key, "zarr.json") {
					harness.WantBytes(t, name+", "+want.Name+", "+key, m.Read(t, key), chunk)
				}
			}
			harness.WantBytes(t, "an unwritten chunk", m.Read(t, "split/c/2/2"), []byte{7})
			if entries, err := os.ReadDir(m.Path("a")); err != nil || len(entries) < 2 {
				t.Errorf("%s lists %v, %v", name, entries, err)
			}
		}
	}
	checkRecordedTargets(t, b)
}

// checkRecordedTargets compares recorded times, and ETags where those are an MD5, with what a real server says.
func checkRecordedTargets(t *testing.T, b bucket) {
	target := []byte("value")
	b.put("recorded/target", target)
	references := []icechunktest.Chunk{{Seconds: uint32(time.Now().Add(time.Hour).Unix())}, {Seconds: 1_000_000_000}}
	if strings.HasPrefix(b.url, "s3:") || strings.HasPrefix(b.url, "gs:") {
		references = append(references, icechunktest.Chunk{ETag: fmt.Sprintf("%x", md5.Sum(target))}, icechunktest.Chunk{ETag: "earlier"})
	}
	for i := range references {
		references[i].Position, references[i].URL, references[i].Length = []uint32{uint32(i)}, b.url+"/recorded/target", uint64(len(target))
	}
	r := &icechunktest.Repository{Format: 2, Put: func(key string, data []byte) { b.put("recorded/repo/"+key, data) }}
	r.Commit("main", icechunktest.Node{Rank: 1, Manifests: []icechunktest.Manifest{r.Manifest("", slices.Values(references))}, Document: []byte(
		`{"zarr_format": 3, "node_type": "array", "shape": [20], "data_type": "uint8", "fill_value": 0, "codecs": [{"name": "bytes"}],
		"chunk_grid": {"name": "regular", "configuration": {"chunk_shape": [5]}}, "chunk_key_encoding": {"name": "default"}}`)})
	m := harness.MountEnv(t, b.env, "--trust-target", b.url, b.url+"/recorded/repo")
	for i := range references {
		got, err := os.ReadFile(m.Path("c", strconv.Itoa(i)))
		if stale := i%2 == 1; stale != errors.Is(err, syscall.EIO) || !stale && !bytes.Equal(got, target) {
			t.Errorf("%+v gives %q, %v", references[i], got, err)
		}
	}
}
