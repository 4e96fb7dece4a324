package network

import (
	"archive/zip"
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/zarrfs/zarrfs/integration/harness"
	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/store/source"
	"github.com/zarrfs/zarrfs/store/storetest"
)

func TestBuckets(t *testing.T) {
	for name, start := range servers {
		t.Run(name, func(t *testing.T) {
			b := start(t)
			t.Run("conformance", func(t *testing.T) { checkConformance(t, b) })
			t.Run("group", func(t *testing.T) { checkGroup(t, b) })
			t.Run("zip", func(t *testing.T) { checkZip(t, b) })
			t.Run("references", func(t *testing.T) { checkReferences(t, b) })
			t.Run("icechunk", func(t *testing.T) { checkIcechunk(t, b) })
			t.Run("disk cache", func(t *testing.T) { checkDiskCache(t, b) })
			if !b.cannotList {
				t.Run("missing bucket", func(t *testing.T) { checkMissingBucket(t, b) })
			}
		})
	}
}

func checkConformance(t *testing.T, b bucket) {
	for _, setting := range harness.Environment(b.env...)[len(os.Environ()):] {
		name, value, _ := strings.Cut(setting, "=")
		t.Setenv(name, value)
	}
	opener, err := source.NewOpener(source.Options{})
	must(t, err)
	defer opener.Close()
	s, err := opener.Open(t.Context(), b.url+"/conformance")
	must(t, err)
	put := func(key string, data []byte) { b.put("conformance/"+key, data) }
	storetest.Conformance(t, storetest.Subject{Store: s, Put: put, CannotList: b.cannotList})

	// The servers share this machine's clock, but some keep a file's own time.
	if info, err := s.Stat(t.Context(), "zarr.json"); err != nil || info.Written.IsZero() || info.Written.After(time.Now()) {
		t.Errorf("Stat gave %+v, %v", info, err)
	}

	inParts := storetest.Noise(1, 9<<20)
	put("large", inParts)
	storetest.Want(t, s, "large", store.Request{}, inParts)
}

func checkGroup(t *testing.T, b bucket) {
	values := putSharded(b.put, "group.zarr/full/", 1)
	b.put("group.zarr/empty/zarr.json", shardedMetadata)
	b.put("group.zarr/zarr.json", []byte(`{"zarr_format": 3, "node_type": "group"}`))
	m := harness.MountEnv(t, b.env, b.url+"/group.zarr")
	harness.WantBytes(t, "the array", m.Read(t, "full/data.raw"), values)
	harness.WantBytes(t, "the array without chunks", m.Read(t, "empty/data.raw"), make([]byte, len(values)))
	entries, err := os.ReadDir(m.Dir)
	must(t, err)
	if listed := fmt.Sprint(entries); !b.cannotList && (!strings.Contains(listed, "d empty/") || !strings.Contains(listed, "d full/")) {
		t.Errorf("listed %s", listed)
	}
}

func checkZip(t *testing.T, b bucket) {
	var archive bytes.Buffer
	var values []byte
	writer := zip.NewWriter(&archive)
	for folder, method := range map[string]uint16{"stored/": zip.Store, "deflated/": zip.Deflate} {
		values = putSharded(func(key string, data []byte) {
			member, err := writer.CreateHeader(&zip.FileHeader{Name: key, Method: method})
			must(t, err)
			_, err = member.Write(data)
			must(t, err)
		}, folder, 2)
	}
	must(t, writer.Close())
	b.put("arrays.zip", archive.Bytes())
	m := harness.MountEnv(t, b.env, b.url+"/arrays.zip")
	harness.WantBytes(t, "a sub-chunk", m.Read(t, "stored/c/3"), values[3*subChunkSize:4*subChunkSize])
	if fetched := m.Stats(t)["store_bytes"]; fetched > shardSize/2 {
		t.Errorf("one sub-chunk of a stored member took %d bytes", fetched)
	}
	for _, folder := range []string{"stored", "deflated"} {
		harness.WantBytes(t, folder, m.Read(t, folder, "data.raw"), values)
	}
}

func checkReferences(t *testing.T, b bucket) {
	b.put("refs/target.bin", []byte("..abcd.."))
	b.put("refs/array.json", fmt.Appendf(nil, `{"0": ["target.bin", 2, 2], "1": ["%s/refs/target.bin", 4, 2], ".zarray": %q}`, b.url,
		`{"zarr_format": 2, "shape": [4], "chunks": [2], "dtype": "|u1", "fill_value": 0, "order": "C", "compressor": null, "filters": null}`))
	m := harness.MountEnv(t, b.env, b.url+"/refs/array.json")
	harness.WantBytes(t, "the array", m.Read(t, "data.raw"), []byte("abcd"))
}

func checkDiskCache(t *testing.T, b bucket) {
	arguments := []string{"--cache-dir", t.TempDir(), b.url + "/cached.zarr"}
	values := putSharded(b.put, "cached.zarr/", 3)
	harness.WantBytes(t, "the cold array", harness.MountEnv(t, b.env, arguments...).Read(t, "data.raw"), values)

	warm := harness.MountEnv(t, b.env, arguments...)
	harness.WantBytes(t, "a warm sub-chunk", warm.Read(t, "c/21"), values[21*subChunkSize:22*subChunkSize])
	harness.WantBytes(t, "the warm array", warm.Read(t, "data.raw"), values)
	// Google's answer to a question about a version has a body.
	if fetched := warm.Stats(t)["store_bytes"]; fetched >= subChunkSize {
		t.Errorf("the second mount fetched %d bytes", fetched)
	}

	values = putSharded(b.put, "cached.zarr/", 4)
	harness.WantBytes(t, "the rewritten array", harness.MountEnv(t, b.env, arguments...).Read(t, "data.raw"), values)
}

func checkMissingBucket(t *testing.T, b bucket) {
	command := harness.Command(t, "info", b.url+"-typo/a.zarr")
	command.Env = harness.Environment(b.env...)
	if result := harness.Capture(t, command); result.Status != 1 || !strings.Contains(result.Stderr, "does not exist") {
		t.Errorf("got %+v", result)
	}
}
