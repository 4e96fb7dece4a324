package stores

import (
	"bytes"
	"encoding/binary"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zarrfs/zarrfs/integration/harness"
)

func TestXarrayReadsAMountAsItReadsTheSource(t *testing.T) {
	const script = "testdata/xarray_dataset.py"
	harness.NeedFUSE(t)
	folder := t.TempDir()
	harness.Python(t, script, "write", folder)
	args := []string{"compare"}
	for _, name := range []string{"v2.zarr", "v3.zarr"} {
		for _, version := range shownVersions {
			source := filepath.Join(folder, name)
			args = append(args, source, harness.Mount(t, "--zarr-format", version, source).Dir)
		}
	}
	harness.Python(t, script, args...)
}

// wantText ignores how the text is spaced.
func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func wantNumbers(t *testing.T, got []byte, numbers any) {
	t.Helper()
	if want, err := binary.Append(nil, binary.LittleEndian, numbers); err != nil || !bytes.Equal(got, want) {
		t.Errorf("got %x, want %x (%v)", got, want, err)
	}
}

func TestNcdumpReadsAShardedV3StoreThroughAV2Mount(t *testing.T) {
	mount := harness.Mount(t, "--zarr-format", "2", "../../examples/weather.zarr")
	wantText(t, harness.Run(t, "ncdump", "file://"+mount.Dir+"#mode=zarr,file"),
		"float temperature(time, lat, lon) ;", `temperature:units = "degC" ;`, "time = 0, 31, 60, 91,", "temperature = -2, -2, -2,")
}

func TestWrittenByNetCDF(t *testing.T) {
	source := filepath.Join(t.TempDir(), "station.zarr")
	harness.Run(t, "ncgen", "-4", "-lb", "-o", "file://"+source+"#mode=nczarr,file", "testdata/station.cdl")
	mount := harness.Mount(t, source)
	wantNumbers(t, mount.Read(t, "wind/data.raw"), []int16{1, 2, -99, 4, 5, 6})
	wantNumbers(t, mount.Read(t, "height/data.raw"), 2.5)
	wantNumbers(t, mount.Read(t, "code/data.raw"), []byte("ab"))
	wantText(t, string(mount.Read(t, "wind/zarr.json")), `"dimension_names": ["time", "level"]`, `"attributes": { "units": "m/s", "_FillValue": -99 }`)
	wantText(t, harness.Run(t, "ncdump", mount.Path("data.nc")), "double height ;", "wind = 1, 2, _, 4, 5, 6 ;")
}

func TestWrittenByGDAL(t *testing.T) {
	folder := t.TempDir()
	grid := filepath.Join(folder, "grid.asc")
	harness.WriteFile(t, grid, []byte("ncols 3\nnrows 2\nxllcorner 0\nyllcorner 0\ncellsize 1\nNODATA_value -9\n1 2 -9\n4 5 6\n"))
	for _, compressor := range []string{"NONE", "BLOSC", "ZLIB", "GZIP", "LZMA", "ZSTD", "LZ4"} {
		harness.Run(t, "gdal_translate", "-q", "-of", "Zarr", "-ot", "Int16", "-co", "COMPRESS="+compressor, "-co", "BLOCKSIZE=2,2",
			"-co", "CHUNK_MEMORY_LAYOUT=F", "-co", "FILTER=DELTA", "-co", "ARRAY_NAME=band", grid, filepath.Join(folder, compressor))
		mount := harness.Mount(t, filepath.Join(folder, compressor))
		wantNumbers(t, mount.Read(t, "band/data.raw"), []int16{1, 2, -9, 4, 5, 6})
		wantText(t, string(mount.Read(t, "band/zarr.json")), `"dimension_names": ["Y", "X"]`, `"_FillValue": -9`)
	}
}
