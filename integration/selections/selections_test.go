// Package selections_test asks xarray, pandas and the programs of the field what selections, tables and folders hold.
package selections_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/zarrfs/zarrfs/integration/harness"
)

func TestSelectionsAgreeWithXarray(t *testing.T) {
	t.Parallel()
	harness.WriteAndCheck(t, "testdata/check_sel.py")
}

func TestNearMissesAndSeveralPositions(t *testing.T) {
	t.Parallel()
	harness.WriteAndCheck(t, "testdata/check_edges.py")
}

func TestTablesAgreeWithPandas(t *testing.T) {
	t.Parallel()
	harness.WriteAndCheck(t, "testdata/check_tables.py")
}

func TestProgramsTakeTheNamesAndTheFolders(t *testing.T) {
	t.Parallel()
	harness.WriteAndCheck(t, "testdata/check_programs.py", "gdalinfo", "ncks", "cdo", "gmt", "ffmpeg")
}

func TestCatPrintsTheReason(t *testing.T) {
	t.Parallel()
	weather := filepath.Join(harness.Root(), "examples/weather.zarr")
	for name, reasons := range map[string][]string{
		"data@lat=72..35.nc":      {"lat~72..35", "from -85 to 85 degrees_north"},
		"data@lat=52.5.nc":        {"lat~52.5"},
		"table@time~2030.csv":     {"matches nothing", "from 2024-01-01 to 2024-12-01"},
		"data@time~2024-02-30.nc": {"calendar has no 2024-02-30"},
		"data@lat~90.1.nc":        {"from -85 to 85"},
		"data@latitude~0.nc":      {`["lat" "lon" "time"]`},
		"data@rain.nc":            {`no variable is named "rain"`, "temperature"},
		"data@time=0.tif":         {"data@NAME.tif"},
		"temperature/data.png":    {"PNG takes one plane", "time=0", "each.png", "data.tif", "table.csv"},
		"time/data.tif":           {"on 2 to 5 axes", "data.csv"},
	} {
		result := harness.Zarrfs(t, "cat", weather, name)
		for _, reason := range reasons {
			if result.Status == 0 || result.Stdout != "" || !strings.Contains(result.Stderr, reason) {
				t.Errorf("%s: status %d and %q, want %q", name, result.Status, result.Stderr, reason)
			}
		}
	}
}

func TestOnePointsMonthFetchesFewChunks(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	harness.Python(t, "testdata/write_hourly.py", folder)
	var mutex sync.Mutex
	fetched := map[string]int{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if array, _, isChunk := strings.Cut(r.URL.Path, "/c/"); isChunk {
			mutex.Lock()
			fetched[array]++
			mutex.Unlock()
		}
		http.FileServerFS(os.DirFS(folder)).ServeHTTP(w, r)
	}))
	defer server.Close()
	result := harness.Zarrfs(t, "cat", server.URL, "table@time~2020-07+lat~2+lon~3.csv")
	lines := strings.Split(strings.TrimSpace(result.Stdout), "\n")
	if len(lines) != 1+31*24 || lines[1] != "2020-07-01T00:00:00,2,3,7" || lines[len(lines)-1] != "2020-07-31T23:00:00,2,3,7" {
		t.Fatalf("%d lines: %.200s %s", len(lines), result.Stdout, result.Stderr)
	}
	server.Close()
	// The month lies in two chunks along time.
	if fetched["/time"] > 4 || fetched["/t2m"] != 2 {
		t.Errorf("fetched %v", fetched)
	}
}
