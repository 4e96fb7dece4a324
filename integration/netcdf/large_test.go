package netcdf_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zarrfs/zarrfs/integration/harness"
)

// series.zarr has data of shape (64, 290, 390) in chunks of (32, 100, 100), and time in one chunk.
const (
	seriesSteps  = 64
	seriesChunks = 2 * 3 * 4
	timeChunks   = 1
)

func wantDecodes(t *testing.T, m *harness.Mounted, least, most int64) {
	t.Helper()
	if got := m.Stats(t)["chunks_decoded"]; got < least || got > most {
		t.Errorf("%d chunks were decoded, want %d to %d", got, least, most)
	}
}

func TestOpeningDecodesOnlyCoordinates(t *testing.T) {
	t.Parallel()
	m := harness.Mount(t, stores(t, "series.zarr"))
	harness.Run(t, "ncdump", "-h", m.Path("data.nc"))
	wantDecodes(t, m, 0, 0)
	wantNumbers(t, harness.Python(t, "testdata/read_point.py", m.Path("data.nc")), seriesSteps)
	wantDecodes(t, m, timeChunks, timeChunks)
}

func TestOnePointDecodesFewChunks(t *testing.T) {
	t.Parallel()
	m := harness.Mount(t, stores(t, "series.zarr"))
	want := []float64{seriesSteps}
	for time := range seriesSteps {
		want = append(want, numbered(time, 150, 120))
	}
	wantNumbers(t, harness.Python(t, "testdata/read_point.py", m.Path("data.nc"), "150", "120"), want...)
	const holding = 2
	wantDecodes(t, m, holding+timeChunks, 3*holding)
}

func TestTimeMeanDecodesEachChunkOnce(t *testing.T) {
	t.Parallel()
	m := harness.Mount(t, stores(t, "series.zarr"))
	out := filepath.Join(t.TempDir(), "mean.nc")
	harness.Run(t, "cdo", "-s", "timmean", m.Path("data.nc"), out)
	mean := (numbered(0, 289, 389) + numbered(seriesSteps-1, 289, 389)) / 2
	wantNumbers(t, ncksValues(t, out, "-v", "data", "-d", "y,-1", "-d", "x,-1"), mean)
	wantDecodes(t, m, seriesChunks+timeChunks, seriesChunks+timeChunks)
}

func TestTenTerabytes(t *testing.T) {
	t.Parallel()
	m := harness.Mount(t, stores(t, "sparse.zarr"))
	file := m.Path("data", "data.nc")
	if info, err := os.Stat(file); err != nil || info.Size() < 10e12 {
		t.Fatalf("stat gives %v, %v", info, err)
	}
	if header := harness.Run(t, "ncdump", "-h", file); !strings.Contains(header, "time = UNLIMITED ; // (2500000 currently)") {
		t.Errorf("ncdump -h:\n%s", header)
	}
	wantDecodes(t, m, 0, 0)
	wantNumbers(t, ncksValues(t, file, "-v", "data", "-d", "time,-1", "-d", "y,-1", "-d", "x,1438,1439"), 0, 42.5)
}
