package view_test

import (
	"fmt"
	"testing"

	"github.com/zarrfs/zarrfs/store/storetest"
)

func TestTextInManyChunksOrWideElementsIsNotListed(t *testing.T) {
	const variable = `"|O","filters":[{"id":"vlen-utf8"}]`
	for _, c := range []struct {
		dataType      string
		length, chunk int
		listed        bool
	}{{variable, 10_000, 1, true}, {variable, 10_001, 1, false}, {`"<U1000"`, 1000, 1000, true}, {`"<U1000"`, 100_000, 1000, false}} {
		m := storetest.NewMemory()
		m.Put(".zgroup", []byte(`{"zarr_format":2}`))
		m.Put("a/.zarray", fmt.Appendf(nil, `{"zarr_format":2,"shape":[%d],"chunks":[%d],"dtype":%s}`, c.length, c.chunk, c.dataType))
		for _, folder := range []string{"", "a"} {
			listed := false
			for name, err := range smallView(m).List(t.Context(), folder) {
				listed = listed || err != nil || name.Name == "data.nc" || name.Name == "data.jsonl"
			}
			if listed != c.listed {
				t.Errorf("%+v in %q: listed is %t", c, folder, listed)
			}
		}
	}
}
