//go:build linux

package stress

import (
	"context"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"

	"github.com/zarrfs/zarrfs/fs"
	"github.com/zarrfs/zarrfs/integration/harness"
	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/store/local"
	"github.com/zarrfs/zarrfs/view"
	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/tree"
)

// trappedStore panics in the load of one chunk, as a faulty decoder would.
type trappedStore struct{ store.Store }

func (s trappedStore) Get(ctx context.Context, key string, request store.Request) ([]byte, store.Info, error) {
	if key == "c/2/1" {
		panic("sprung")
	}
	return s.Store.Get(ctx, key, request)
}

// No known input panics, so this process is the daemon, and the readers are other programs.
func TestAPanicFailsOnlyItsRead(t *testing.T) {
	folder, directory := t.TempDir(), harness.Mountpoint(t)
	array := harness.Array{Rows: 400, Columns: 300, ChunkRows: 100, ChunkColumns: 100}
	array.Write(t, folder)
	files, err := local.Open(folder, new(store.Counters))
	if err != nil {
		t.Fatal(err)
	}
	defer files.Close()
	engine := zarrcore.NewEngine(zarrcore.Options{Memory: 16 << 20, TTL: func(bool) time.Duration { return time.Second }})
	shown := view.New(tree.New(trappedStore{files}, engine), engine,
		view.Options{ZarrFormat: 3, Log: zap.NewNop(), StoreCounters: new(store.Counters)})
	if _, err := fs.Mount(shown, directory, fs.Options{Log: zap.NewNop()}); err != nil {
		t.Fatal(err)
	}

	for _, path := range []string{"c/2/1", "data.raw"} {
		if result := harness.Capture(t, exec.Command("cat", filepath.Join(directory, path))); result.Status == 0 {
			t.Errorf("%s was read", path)
		}
	}
	harness.WantBytes(t, "another chunk", []byte(harness.Run(t, "cat", filepath.Join(directory, "c/2/2"))), array.Chunk(2, 2))
	if log := harness.Run(t, "cat", filepath.Join(directory, ".zarrfs/errors.log")); !strings.Contains(log, "sprung") {
		t.Errorf("the log does not name the panic:\n%s", log)
	}
}
