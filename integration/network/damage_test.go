package network

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zarrfs/zarrfs/integration/harness"
	"github.com/zarrfs/zarrfs/integration/slowstore"
)

// damaging changes the replies of a site, unless they are asked for past every cache.
func damaging(s *site, damage func(body []byte)) hook {
	return func(w http.ResponseWriter, r *http.Request) bool {
		recorded := httptest.NewRecorder()
		slowstore.Handler(s.dir, slowstore.Options{}).ServeHTTP(recorded, r)
		if r.Header.Get("Cache-Control") != "no-cache" {
			damage(recorded.Body.Bytes())
		}
		maps.Copy(w.Header(), recorded.Header())
		w.WriteHeader(recorded.Code)
		_, _ = io.Copy(w, recorded.Body)
		return true
	}
}

func TestWhatWasDamagedOnTheWayIsFetchedAgain(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	values := putGroup(s, "s.zarr", true)
	s.put("a.zip", zipOf(t, func(put func(string, []byte)) { putLine(put, "") }))
	s.put("refs.json", fmt.Appendf(nil, `{".zarray": %q, "0": ["s.zarr/t/0"], "1": ["s.zarr/t/1"], "2": ["s.zarr/t/2"], "3": ["s.zarr/t/3"]}`, lineMetadata))
	compressed := harness.Array{Rows: 8, Columns: 8, ChunkRows: 8, ChunkColumns: 8}
	staging := t.TempDir()
	compressed.Write(t, staging)
	for _, key := range []string{"zarr.json", "c/0/0"} {
		s.put("z.zarr/"+key, harness.ReadFile(t, filepath.Join(staging, key)))
	}
	wipe := func(body []byte) { clear(body) }
	flipValue := func(body []byte) {
		if at := bytes.Index(body, values[:lineChunk]); at >= 0 {
			body[at] ^= 1
		}
	}
	for name, c := range map[string]struct {
		source, file, damaged string
		damage                func([]byte)
		want                  []byte
	}{
		"chunk":          {"z.zarr", "data.raw", "c/0/0", wipe, compressed.Raw()},
		"version 3":      {"z.zarr", "data.raw", "zarr.json", wipe, compressed.Raw()},
		"attributes":     {"s.zarr", "t/data.raw", "t/.zattrs", wipe, values},
		"consolidated":   {"s.zarr", "t/data.raw", ".zmetadata", wipe, values},
		"zip directory":  {"a.zip", "data.raw", "a.zip", wipe, values},
		"zip member":     {"a.zip", "data.raw", "a.zip", flipValue, values},
		"reference file": {"refs.json", "data.raw", "refs.json", wipe, values},
	} {
		t.Run(name, func(t *testing.T) {
			read := s.web(c.source, "--cache-dir", t.TempDir(), c.file)
			s.set(at(c.damaged, damaging(s, c.damage)))
			wantOutput(t, cat(t, nil, read...), c.want)
			// What was dropped along with the damage is fetched again, and then all comes from the disk cache.
			s.set(nil)
			wantOutput(t, cat(t, nil, read...), c.want)
			s.set(at(c.damaged, func(w http.ResponseWriter, r *http.Request) bool {
				return r.Method == http.MethodGet && forbidden(w, r)
			}))
			wantOutput(t, cat(t, nil, read...), c.want)
		})
	}
}

func TestVerifyChecksZipMembersThatAreReadInParts(t *testing.T) {
	t.Parallel()
	var values []byte
	archive := zipOf(t, func(put func(string, []byte)) { values = putSharded(put, "", 1) })
	path := filepath.Join(t.TempDir(), "a.zip")
	must(t, os.WriteFile(path, archive, 0o600))
	if report := harness.Zarrfs(t, "verify", path); report.Status != 0 {
		t.Errorf("a sound archive: %+v", report)
	}
	archive[bytes.Index(archive, values[2*shardSize:][:64])] ^= 1
	must(t, os.WriteFile(path, archive, 0o600))
	if report := harness.Zarrfs(t, "verify", path); report.Status != 1 || !strings.HasPrefix(report.Stdout, "c/2") || !strings.Contains(report.Stdout, "CRC-32") {
		t.Errorf("a damaged archive: %+v", report)
	}
}
