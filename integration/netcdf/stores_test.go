// Package netcdf_test reads data.nc and tree.nc through real mounts, with the programs that people use.
package netcdf_test

import (
	"log"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/zarrfs/zarrfs/integration/harness"
)

// The stores are written once, by the first test that needs them.
var fixtures struct {
	sync.Mutex
	folder  string
	written bool
}

func TestMain(m *testing.M) {
	var err error
	if fixtures.folder, err = os.MkdirTemp("", "zarrfs-netcdf"); err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(fixtures.folder)
	m.Run()
}

// stores returns the folder that testdata/write_stores.py fills, or a store in it.
func stores(t *testing.T, name ...string) string {
	t.Helper()
	fixtures.Lock()
	defer fixtures.Unlock()
	if !fixtures.written {
		harness.Python(t, "testdata/write_stores.py", fixtures.folder)
		fixtures.written = true
	}
	return filepath.Join(fixtures.folder, filepath.Join(name...))
}

// numbered is the value that write_stores.py puts at a position.
func numbered(time, y, x int) float64 { return float64(time*100_000 + y*1000 + x) }
