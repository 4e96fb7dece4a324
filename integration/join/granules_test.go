package join

import (
	"bytes"
	"fmt"
	"math"
	"net/http/httptest"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/zarrfs/zarrfs/integration/harness"
	"github.com/zarrfs/zarrfs/integration/slowstore"
)

// days names three parts, in a folder or under a URL.
func days(place, extension string) []string {
	var names []string
	for day := range 3 {
		names = append(names, fmt.Sprintf("%s/day%d.%s", place, day, extension))
	}
	return names
}

func mountJoin(t *testing.T, flag, dimension string, sources []string) *harness.Mounted {
	t.Helper()
	return harness.Mount(t, append([]string{flag, dimension}, sources...)...)
}

// printed gives the values of a variable as ncks reads them, with NaN for the missing ones.
func printed(t *testing.T, file, variable string) []float64 {
	t.Helper()
	var values []float64
	for word := range strings.FieldsSeq(harness.Run(t, "ncks", "--trd", "-H", "-C", "-s", `%.9g\n`, "-v", variable, file)) {
		value, err := strconv.ParseFloat(strings.Replace(word, "_", "nan", 1), 64)
		if err != nil {
			t.Fatal(err)
		}
		values = append(values, value)
	}
	return values
}

func TestKerchunkGranules(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	harness.Python(t, "testdata/granules.py", "write", folder)
	server := httptest.NewServer(slowstore.Handler(folder, slowstore.Options{}))
	t.Cleanup(server.Close)
	stacked := mountJoin(t, "--stack", "day", days(folder, "json"))

	t.Run("equal xarray's pad and concat", func(t *testing.T) {
		concatenated := mountJoin(t, "--concat", "line", days(folder, "json"))
		harness.Python(t, "testdata/granules.py", "check", folder, stacked.Path("data.nc"), concatenated.Path("data.nc"))
	})
	t.Run("read the same in ncks", func(t *testing.T) {
		got, want := printed(t, stacked.Path("data.nc"), "height"), printed(t, filepath.Join(folder, "stacked.nc"), "height")
		if len(got) != 3*41*23 || len(want) != len(got) {
			t.Fatalf("got %d values, and %d from xarray", len(got), len(want))
		}
		for i := range got {
			if got[i] != want[i] && (!math.IsNaN(got[i]) || !math.IsNaN(want[i])) {
				t.Fatalf("element %d is %v, want %v", i, got[i], want[i])
			}
		}
	})
	for name, sources := range map[string][]string{
		"Parquet":           days(folder, "parq"),
		"JSON over HTTP":    days(server.URL, "json"),
		"Parquet over HTTP": days(server.URL, "parq"),
	} {
		t.Run(name, func(t *testing.T) {
			mount := mountJoin(t, "--stack", "day", sources)
			for _, array := range []string{"band", "height", "quality", "sst"} {
				if !bytes.Equal(mount.Read(t, array, "data.npy"), stacked.Read(t, array, "data.npy")) {
					t.Errorf("%s differs from the stack of local JSON", array)
				}
			}
			// Releases of parquet-go after 0.26 print a warning for each page that fastparquet writes.
			if log := mount.Log(t); log != "" {
				t.Errorf("the log holds %s", log)
			}
		})
	}
}

func TestSelectionsOfPlainAndJoinedStores(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	harness.Python(t, "testdata/swaths.py", "write", folder)
	sources := days(folder, "zarr")
	harness.Python(t, "testdata/swaths.py", "check", harness.Mount(t, sources[1]).Dir, mountJoin(t, "--stack", "day", sources).Dir)
}
