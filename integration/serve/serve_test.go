// Package serve tests `zarrfs serve` with the programs that read from it.
package serve

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/zarrfs/zarrfs/integration/harness"
)

var grid = harness.Array{Rows: 1000, Columns: 1024, ChunkRows: 256, ChunkColumns: 512}

// newStore writes a group that holds an array as "a".
func newStore(t *testing.T, array harness.Array) string {
	t.Helper()
	store := t.TempDir()
	harness.WriteGroup(t, store)
	array.Write(t, filepath.Join(store, "a"))
	harness.LetTheClockTick()
	return store
}

// valueAt is the value of grid in a row and a column, as text.
func valueAt(row, column int) string {
	return fmt.Sprint(binary.LittleEndian.Uint32(grid.Raw()[4*(row*grid.Columns+column):]))
}

func curl(t *testing.T, args ...string) string {
	t.Helper()
	return harness.Run(t, "curl", append([]string{"--silent", "--show-error", "--fail"}, args...)...)
}

func TestTheFirstLineIsTheRoot(t *testing.T) {
	t.Parallel()
	store := newStore(t, grid)
	private, other, public := harness.Serve(t, store), harness.Serve(t, store), harness.Serve(t, "--no-token", "--listen", "localhost:0", store)
	form := regexp.MustCompile(`^http://127\.0\.0\.1:\d+/([a-z2-7]{26})/$`)
	if a, b := form.FindStringSubmatch(private.URL), form.FindStringSubmatch(other.URL); a == nil || b == nil || a[1] == b[1] {
		t.Errorf("want two tokens on loopback, got %s and %s", private.URL, other.URL)
	}
	if !regexp.MustCompile(`^http://127\.0\.0\.1:\d+/$`).MatchString(public.URL) {
		t.Errorf("--no-token gave %s", public.URL)
	}
	for _, s := range []*harness.Server{private, public} {
		harness.WantBytes(t, "data.raw", []byte(curl(t, s.URL+"a/data.raw")), grid.Raw())
	}
	taken := strings.Trim(strings.TrimPrefix(public.URL, "http:"), "/")
	for address, status := range map[string]int{taken: 1, "8000": 2} {
		if got := harness.Zarrfs(t, "serve", "--listen", address, store); got.Status != status || got.Stdout != "" || !strings.Contains(got.Stderr, "--listen") {
			t.Errorf("--listen %s: %+v", address, got)
		}
	}
}

func TestCurlResumes(t *testing.T) {
	t.Parallel()
	address, copied := harness.Serve(t, newStore(t, grid)).URL+"a/data.raw", filepath.Join(t.TempDir(), "copy")
	// The start is marked, to show that it is not fetched again.
	start := []byte(strings.Repeat("x", 1_234_567))
	harness.WriteFile(t, copied, start)
	curl(t, "--continue-at", "-", "--output", copied, address)
	harness.WantBytes(t, "the copy", harness.ReadFile(t, copied), append(start, grid.Raw()[len(start):]...))
}

func TestGDAL(t *testing.T) {
	t.Parallel()
	root := "/vsicurl/" + harness.Serve(t, newStore(t, grid)).URL
	// No page lists the selection, so GDAL must not go by the pages.
	for name, want := range map[string]string{"a/data.tif": valueAt(700, 30), "a/data@y=100..900+x=600..700.tif": valueAt(800, 630)} {
		if got := strings.TrimSpace(harness.Run(t, "gdallocationinfo", "-valonly", root+name, "30", "700")); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestNetCDF(t *testing.T) {
	t.Parallel()
	// Debian's netCDF-C is built without byte ranges.
	address := harness.Serve(t, newStore(t, grid)).URL + "data@y=700..701+x=30..32.nc#mode=bytes"
	if got := harness.Run(t, harness.Tool("python", "bin", "ncdump"), address); !strings.Contains(got, valueAt(700, 30)+", "+valueAt(700, 31)+" ;") {
		t.Errorf("ncdump printed:\n%s", got)
	}
}

func TestPythonReaders(t *testing.T) {
	t.Parallel()
	store := filepath.Join(t.TempDir(), "store.zarr")
	harness.Python(t, "testdata/readers.py", store)
	if got := harness.Python(t, "testdata/readers.py", store, harness.Serve(t, store).URL, harness.Serve(t, "--zarr-format", "2", store).URL); got != "passed\n" {
		t.Errorf("the check printed %q", got)
	}
}

func TestManyClientsStayWithinTheMemory(t *testing.T) {
	t.Parallel()
	const clients, memoryMiB = 64, 32
	array := harness.Array{Rows: 12288, Columns: 2048, ChunkRows: 128, ChunkColumns: 1024}
	s, raw := harness.Serve(t, "--memory", fmt.Sprint(memoryMiB, "MiB"), newStore(t, array)), array.Raw()
	var begun, readers sync.WaitGroup
	begun.Add(clients)
	for i := range clients {
		readers.Go(func() {
			start, length := i*1_300_001, 12<<20
			request, _ := http.NewRequest(http.MethodGet, s.URL+"a/data.raw", nil)
			request.Header.Set("Range", fmt.Sprintf("bytes=%d-", start))
			response, err := http.DefaultClient.Do(request)
			// All replies are under way, and stalled, before any is read.
			begun.Done()
			begun.Wait()
			if err != nil {
				t.Error(err)
				return
			}
			defer response.Body.Close()
			sum := crc32.NewIEEE()
			if _, err := io.CopyN(sum, response.Body, int64(length)); err != nil || sum.Sum32() != crc32.ChecksumIEEE(raw[start:start+length]) {
				t.Errorf("client %d got wrong bytes, or the error %v", i, err)
			}
		})
	}
	readers.Wait()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.PID))
	if err != nil {
		harness.Unavailable(t, "the peak of memory is known only on Linux")
	}
	var peakKiB int
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	if _, err := fmt.Sscan(rest, &peakKiB); err != nil || peakKiB>>10 > memoryMiB+128 {
		t.Errorf("the server took %d MiB (%v)", peakKiB>>10, err)
	}
	t.Logf("the peak was %d MiB", peakKiB>>10)
}
