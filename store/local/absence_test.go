package local

import (
	"errors"
	"testing"

	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/store/storetest"
)

// The folder came back between the miss and the second look.
func TestAKeyThatIsBackWasNotAbsent(t *testing.T) {
	dir := t.TempDir()
	put := storetest.Writer(t, dir)
	put("zarr.json", nil)
	put("c/0", nil)
	d := &directory{root: store.Prefix(dir)}
	if err := d.missBeside("c/0", "zarr.json"); !errors.Is(err, store.ErrMoved) {
		t.Errorf("got %v, want %v", err, store.ErrMoved)
	}
}
