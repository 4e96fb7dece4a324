// Package maps_test asks GDAL, cdo and xarray what the files of a mount mean: the value at a place or a date, and
// which values are missing.
package maps_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/zarrfs/zarrfs/integration/harness"
)

func TestEveryConventionPutsItsPixelsOnTheEarth(t *testing.T) {
	t.Parallel()
	_, m := harness.WriteAndCheck(t, "testdata/check_places.py", "gdalinfo", "cdo")
	if log := m.Log(t); !strings.Contains(log, "give it data.geo.tif") {
		t.Errorf("the log does not warn of a map that is stored as (lon, lat):\n%s", log)
	}
}

func TestEveryFormatAgreesOnWhereAnElementLies(t *testing.T) {
	t.Parallel()
	harness.WriteAndCheck(t, "testdata/check_orders.py", "gdalinfo", "cdo")
}

func TestBandsAndOverviews(t *testing.T) {
	t.Parallel()
	harness.WriteAndCheck(t, "testdata/check_bands.py", "gdalinfo", "cdo")
}

func TestValuesAndCompanionsMeanWhatXarraySays(t *testing.T) {
	t.Parallel()
	folder, m := harness.WriteAndCheck(t, "testdata/check_values.py", "gdalinfo", "cdo")
	const reason = "EPSG:none"
	if log := m.Log(t); !strings.Contains(log, reason) {
		t.Errorf("the log does not name the unusable CRS:\n%s", log)
	}
	if out := harness.Zarrfs(t, "info", filepath.Join(folder, "unusable")).Stdout; !strings.Contains(out, reason) {
		t.Errorf("info does not name the unusable CRS:\n%s", out)
	}

	out := harness.Zarrfs(t, "info", filepath.Join(folder, "hybrid")).Stdout
	for _, want := range []string{"time (time): 2001-02-29 to 2001-02-30 in the 360_day calendar", "lat (y): -30 to 30 degrees_north", "lev (z)", "EPSG:4326"} {
		if !strings.Contains(out, want) {
			t.Errorf("info lacks %q:\n%s", want, out)
		}
	}
	var described struct {
		Nodes []struct {
			Path       string
			Companions []string
			Transform  []float64
		}
	}
	if err := json.Unmarshal([]byte(harness.Zarrfs(t, "info", "--json", filepath.Join(folder, "hybrid")).Stdout), &described); err != nil {
		t.Fatal(err)
	}
	ta := described.Nodes[len(described.Nodes)-2]
	if ta.Path != "/ta" || !slices.Contains(ta.Companions, "ps") || !slices.Equal(ta.Transform, []float64{-45, 90, 0, -45, 0, 30}) {
		t.Errorf("info --json says %+v", ta)
	}
}

func TestJoinsKeepDatesPlacesAndGaps(t *testing.T) {
	t.Parallel()
	harness.NeedFUSE(t)
	harness.Python(t, "testdata/check_joins.py", t.TempDir(), harness.Binary(t), harness.Mountpoint(t))
}

func TestAHugeMapOpensWithoutItsChunks(t *testing.T) {
	t.Parallel()
	const side = 1_600_000 // 10 TB
	folder := t.TempDir()
	harness.Array{Rows: side, Columns: side, ChunkRows: 512, ChunkColumns: 512}.WriteMetadata(t, filepath.Join(folder, "map"))
	harness.WriteFile(t, filepath.Join(folder, "zarr.json"), []byte(`{"zarr_format": 3, "node_type": "group",
		"attributes": {"proj:code": "EPSG:3857", "spatial:transform": [10, 0, -8000000, 0, 10, -8000000]}}`))
	corner := harness.Array{Rows: 512, Columns: 512, ChunkRows: 512, ChunkColumns: 512}
	corner.Write(t, filepath.Join(folder, "corner"))
	last := fmt.Sprintf("map/c/%d/%d", side/512-1, side/512-1)
	harness.WriteFile(t, filepath.Join(folder, last), harness.ReadFile(t, filepath.Join(folder, "corner/c/0/0")))
	m := harness.Mount(t, folder)
	for _, file := range []string{"data.geo.tif", "data.nc"} {
		if _, err := os.Stat(m.Path("map", file)); err != nil || m.Stats(t)["chunks_decoded"] > 0 {
			t.Fatalf("opening %s: %v, after %d chunks", file, err, m.Stats(t)["chunks_decoded"])
		}
	}
	if got := harness.Run(t, "gdallocationinfo", "-valonly", "-geoloc", m.Path("map/data.geo.tif"), "7999995", "7999995"); got != "262144\n" {
		t.Errorf("the north-east pixel is %q, want the last of the chunk", got)
	}
}

func TestMovedCoordinatesMoveTheFiles(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	harness.WriteGroup(t, folder)
	harness.Array{Rows: 2, Columns: 2, ChunkRows: 2, ChunkColumns: 2}.Write(t, filepath.Join(folder, "inner/map"))
	harness.WriteGroup(t, filepath.Join(folder, "inner"))
	coordinate := func(name string, values ...byte) {
		harness.WriteFile(t, filepath.Join(folder, name, "c/0"), values)
		harness.WriteFile(t, filepath.Join(folder, name, "zarr.json"), fmt.Appendf(nil, `{"zarr_format": 3, "node_type": "array",
			"shape": [2], "dimension_names": [%q], "data_type": "uint8", "fill_value": 0, "codecs": [{"name": "bytes"}],
			"chunk_grid": {"name": "regular", "configuration": {"chunk_shape": [2]}}, "chunk_key_encoding": {"name": "default"},
			"attributes": {"standard_name": "projection_%[1]s_coordinate"}}`, name))
	}
	coordinate("y", 9, 7)
	m := harness.Mount(t, "--ttl", "10ms", folder)
	origin := func(want string) {
		t.Helper()
		harness.Eventually(t, "the origin "+want, func() bool {
			_, err := os.Stat(m.Path("inner/map/data.geo.tif"))
			return err == nil && strings.Contains(harness.Run(t, "gdalinfo", m.Path("inner/map/data.geo.tif")), "Origin = ("+want)
		})
	}
	if _, err := os.Stat(m.Path("inner/map/data.geo.tif")); err == nil {
		t.Error("an array without x has a place")
	}
	coordinate("x", 11, 13)
	origin("10.0")
	harness.WriteFile(t, filepath.Join(folder, "x/c/0"), []byte{21, 23})
	origin("20.0")
}
