package netcdf

import (
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/zarrfs/zarrfs/view/netcdf/hdf5"
)

func TestPlanChunks(t *testing.T) {
	type edges = []int64
	for name, c := range map[string]struct{ shape, zarr, slice, block edges }{
		"time series":       {edges{256, 721, 1440}, edges{64, 100, 100}, edges{1, 100, 100}, edges{64, 100, 100}},
		"maps":              {edges{256, 721, 1440}, edges{1, 721, 1440}, edges{1, 8, 1440}, edges{1, 728, 1440}},
		"small cubes":       {edges{512, 512, 512}, edges{32, 32, 32}, edges{16, 32, 32}, edges{16, 32, 32}},
		"appended times":    {edges{100000}, edges{1}, edges{4096}, edges{4096}},
		"a prime edge":      {edges{1e8}, edges{1000003}, edges{12196}, edges{1000072}},
		"a chunk too large": {edges{3, 5}, edges{100, 100}, edges{3, 5}, edges{3, 5}},
	} {
		want := hdf5.Chunks{Shape: c.slice, Block: c.block}
		if got := planChunks(c.shape, c.zarr, 4); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

func TestSlicesAreThinRunsOfTheirBlock(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	edge := func() int64 { return 1 + random.Int64N(1<<random.IntN(14)) }
	for range 20000 {
		var shape, chunk []int64
		for range 1 + random.IntN(4) {
			shape, chunk = append(shape, edge()), append(chunk, edge())
		}
		size := 1 << random.IntN(5)
		c := planChunks(shape, chunk, size)
		thick := false
		for axis, slice := range c.Shape {
			if slice > shape[axis] || c.Block[axis]%slice != 0 || thick && slice != c.Block[axis] {
				t.Fatalf("shape %v in chunks of %v gives %v", shape, chunk, c)
			}
			thick = thick || slice > 1
		}
		if bytes := hdf5.Bytes(c.Shape, size); bytes > largestSlice || bytes < min(smallestSlice, hdf5.Bytes(shape, size)) {
			t.Fatalf("shape %v in chunks of %v gives slices of %d bytes", shape, chunk, bytes)
		}
	}
}
