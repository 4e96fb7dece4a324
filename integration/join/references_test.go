package join

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/zarrfs/zarrfs/integration/harness"
	"github.com/zarrfs/zarrfs/integration/slowstore"
)

const chunkBytes = 16 << 10

// writeGranule writes NAME.bin, full of noise, and NAME.json, which shows it as the array v.
func writeGranule(t *testing.T, folder, name string, chunks int, units string) []byte {
	t.Helper()
	var seed [32]byte
	copy(seed[:], name)
	data := make([]byte, chunks*chunkBytes)
	_, _ = rand.NewChaCha8(seed).Read(data)
	references := map[string]any{
		".zgroup":   `{"zarr_format": 2}`,
		"v/.zattrs": map[string]any{"_ARRAY_DIMENSIONS": []string{"x"}, "units": units},
		"v/.zarray": map[string]any{
			"zarr_format": 2, "shape": []int{len(data)}, "chunks": []int{chunkBytes}, "dtype": "|u1",
			"fill_value": 255, "order": "C", "compressor": nil, "filters": nil,
		},
	}
	for i := range chunks {
		references[fmt.Sprint("v/", i)] = []any{name + ".bin", i * chunkBytes, chunkBytes}
	}
	document, err := json.Marshal(references)
	if err != nil {
		t.Fatal(err)
	}
	harness.WriteFile(t, filepath.Join(folder, name+".bin"), data)
	harness.WriteFile(t, filepath.Join(folder, name+".json"), document)
	return data
}

// targetServer serves a folder, and keeps the names of the targets that are asked for.
type targetServer struct {
	url   string
	mu    sync.Mutex
	asked []string
}

func serveTargets(t *testing.T, folder string) *targetServer {
	s, files := &targetServer{}, slowstore.Handler(folder, slowstore.Options{Latency: 10 * time.Millisecond})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, ".bin") {
			s.mu.Lock()
			s.asked = append(s.asked, r.URL.Path)
			s.mu.Unlock()
		}
		files.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

func (s *targetServer) requests() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.asked)
}

func TestNeighbouringRangesAreMerged(t *testing.T) {
	const chunks = 512
	folder := t.TempDir()
	want := writeGranule(t, folder, "a", chunks, "m")
	server := serveTargets(t, folder)
	if !bytes.Equal(harness.Mount(t, server.url+"/a.json").Read(t, "v/data.raw"), want) {
		t.Error("wrong bytes")
	}
	requests := len(server.requests())
	t.Logf("%d requests for %d chunks", requests, chunks)
	if requests > chunks/4 {
		t.Error("too few ranges were merged")
	}
}

func TestOneDayReadsOneGranule(t *testing.T) {
	folder := t.TempDir()
	writeGranule(t, folder, "day0", 40, "m")
	want := append(writeGranule(t, folder, "day1", 39, "m"), bytes.Repeat([]byte{255}, chunkBytes)...)
	writeGranule(t, folder, "day2", 30, "m")
	server := serveTargets(t, folder)
	list := filepath.Join(folder, "days.txt")
	harness.WriteFile(t, list, []byte("\ufeff"+strings.Join(days(server.url, "json"), "\r\n")+"\r\n\r\n"))
	if !bytes.Equal(harness.Mount(t, "--stack", "day", "--sources-from", list).Read(t, "v/data@day=1.raw"), want) {
		t.Error("wrong bytes")
	}
	if asked := slices.Compact(server.requests()); !slices.Equal(asked, []string{"/day1.bin"}) {
		t.Errorf("asked for %q", asked)
	}
}

func TestLostTargetIsAnErrorUntilItIsBack(t *testing.T) {
	folder := t.TempDir()
	want := writeGranule(t, folder, "a", 2, "m")
	target := filepath.Join(folder, "a.bin")
	if err := os.Remove(target); err != nil {
		t.Fatal(err)
	}
	mount := harness.Mount(t, "--ttl", "50ms", filepath.Join(folder, "a.json"))
	if _, err := os.ReadFile(mount.Path("v/data.raw")); !errors.Is(err, syscall.EIO) || !strings.Contains(mount.Log(t), "a.bin") {
		t.Errorf("got %v, and the log %s", err, mount.Log(t))
	}
	harness.WriteFile(t, target, want)
	wantEventually(t, mount, want)
}

func wantEventually(t *testing.T, mount *harness.Mounted, want []byte) {
	t.Helper()
	harness.Eventually(t, "the change shows", func() bool {
		got, err := os.ReadFile(mount.Path("v/data.raw"))
		return err == nil && bytes.Equal(got, want)
	})
}

func TestChangedTargetsAndReferencesShow(t *testing.T) {
	folder := t.TempDir()
	first, second := writeGranule(t, folder, "a", 1, "m"), writeGranule(t, folder, "b", 1, "m")
	mount := harness.Mount(t, "--ttl", "50ms", "--concat", "x", filepath.Join(folder, "a.json"), filepath.Join(folder, "b.json"))
	wantEventually(t, mount, slices.Concat(first, second))
	harness.WriteFile(t, filepath.Join(folder, "b.bin"), first)
	wantEventually(t, mount, slices.Concat(first, first))
	wantEventually(t, mount, slices.Concat(first, writeGranule(t, folder, "b", 3, "m")))
}

func TestRefusalsSayWhy(t *testing.T) {
	folder := t.TempDir()
	writeGranule(t, folder, "metres", 1, "m")
	writeGranule(t, folder, "feet", 1, "ft")
	metres, feet := filepath.Join(folder, "metres.json"), filepath.Join(folder, "feet.json")
	mount := harness.Mount(t, "--stack", "day", metres, feet)
	for _, word := range []string{"units", `"m" in ` + metres, `"ft" in ` + feet} {
		if reason := string(mount.Read(t, "v/ERROR.txt")); !strings.Contains(reason, word) {
			t.Errorf("ERROR.txt lacks %s: %s", word, reason)
		}
	}

	mount = harness.Mount(t, metres)
	for name, reason := range map[string]string{"99999": "out of range", "::0": "not positive", "y=1": "no dimension", "0,0": "too many"} {
		if _, err := os.Stat(mount.Path("v/data@" + name + ".raw")); !errors.Is(err, syscall.ENOENT) || !strings.Contains(mount.Log(t), reason) {
			t.Errorf("%s: got %v, and the log %s", name, err, mount.Log(t))
		}
	}

	generated := filepath.Join(folder, "generated.json")
	harness.WriteFile(t, generated, []byte(`{"version": 1, "gen": [{"key": "v/{{i}}"}]}`))
	if result := harness.Zarrfs(t, "info", generated); result.Status != 1 || !strings.Contains(result.Stderr, `"gen"`) {
		t.Errorf("got %+v", result)
	}
}
