package netcdf_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zarrfs/zarrfs/integration/harness"
)

// check runs one function of testdata/check.py on a mounted folder of stores.
func check(t *testing.T, name, folder string, args ...string) *harness.Mounted {
	t.Helper()
	m := harness.Mount(t, folder)
	harness.Python(t, "testdata/check.py", append([]string{name, folder, m.Dir}, args...)...)
	return m
}

func TestXarraySeesTheSource(t *testing.T) {
	t.Parallel()
	check(t, "identical", stores(t), "climate2.zarr", "climate3.zarr", "varied2.zarr", "varied3.zarr", "grids.zarr")
}

func TestXarraySeesRealClimateData(t *testing.T) {
	corpus := os.Getenv("ZARRFS_CORPUS")
	if corpus == "" {
		t.Skip("ZARRFS_CORPUS names no folder of other people's data")
	}
	t.Parallel()
	folder := t.TempDir()
	harness.Python(t, "testdata/convert.py", filepath.Join(corpus, "_netcdf"), folder)
	entries, err := os.ReadDir(folder)
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	check(t, "identical", folder, names...)
}

func TestPythonReaders(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"selections", "tree", "markers", "attribute_types", "awkward"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			check(t, name, stores(t))
		})
	}
}

func TestTypesAreShownOrNamedInTheLog(t *testing.T) {
	t.Parallel()
	if log := check(t, "types", stores(t)).Log(t); !strings.Contains(log, "record") {
		t.Errorf("the log does not name the variable that was left out:\n%s", log)
	}
}
