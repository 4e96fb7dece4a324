package commands

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/zarrfs/zarrfs/integration/harness"
)

const ttl = 200 * time.Millisecond

func mountFresh(t *testing.T) (array string, m *harness.Mounted) {
	t.Helper()
	store := newStore(t)
	return filepath.Join(store, "a"), harness.Mount(t, "--ttl", ttl.String(), store)
}

func TestRewrittenChunksShowAfterTheTTL(t *testing.T) {
	t.Parallel()
	array, m := mountFresh(t)
	harness.WantBytes(t, "before", m.Read(t, "a/data.raw"), grid.Raw())
	harness.WantBytes(t, "a chunk before", m.Read(t, "a/c/1/1"), grid.Chunk(1, 1))
	rewritten := grid
	rewritten.Seed = 7
	rewritten.Write(t, array)
	time.Sleep(ttl)
	harness.WantBytes(t, "after", m.Read(t, "a/data.raw"), rewritten.Raw())
	harness.WantBytes(t, "a chunk after", m.Read(t, "a/c/1/1"), rewritten.Chunk(1, 1))
}

func TestAnUnchangedFileStaysInTheKernel(t *testing.T) {
	t.Parallel()
	_, m := mountFresh(t)
	m.Read(t, "a/data.raw")
	before := m.Stats(t)["bytes_served"]
	time.Sleep(ttl)
	m.Read(t, "a/data.raw")
	if served := m.Stats(t)["bytes_served"] - before; served >= int64(len(grid.Raw()))/2 {
		t.Errorf("a second read took %d bytes from the daemon", served)
	}
}

func TestAnOpenFileKeepsItsSizeThroughAnAppend(t *testing.T) {
	t.Parallel()
	array, m := mountFresh(t)
	file := harness.Open(t, m.Path("a/data.raw"))
	longer := grid
	longer.Rows = 777
	longer.Write(t, array)
	time.Sleep(ttl)
	harness.WantBytes(t, "a new descriptor", m.Read(t, "a/data.raw"), longer.Raw())
	harness.WantBytes(t, "the old descriptor", readAll(t, file), grid.Raw())

	old, err := file.Stat()
	must(t, err)
	current, err := os.Stat(file.Name())
	must(t, err)
	if old.Size() != int64(len(grid.Raw())) || os.SameFile(old, current) || !current.ModTime().After(old.ModTime()) {
		t.Errorf("want the old size, another inode number and a later mtime; got %+v, then %+v", old.Sys(), current.Sys())
	}
}

func TestAnOpenFileGoesStaleWhenItsGridChanges(t *testing.T) {
	t.Parallel()
	array, m := mountFresh(t)
	file := harness.Open(t, m.Path("a/data.raw"))
	rechunked := grid
	rechunked.ChunkRows, rechunked.ChunkColumns = grid.ChunkColumns, grid.ChunkRows // chunks of the same size
	must(t, os.RemoveAll(array))
	rechunked.Write(t, array)
	time.Sleep(ttl)
	if _, err := file.Read(make([]byte, 100)); !errors.Is(err, syscall.ESTALE) {
		t.Errorf("the old descriptor: %v", err)
	}
	harness.WantBytes(t, "a new descriptor", m.Read(t, "a/data.raw"), grid.Raw())
}

func TestArraysComeAndGo(t *testing.T) {
	t.Parallel()
	array, m := mountFresh(t)
	m.Read(t, "a/data.raw")
	if _, err := os.Stat(m.Path("b")); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("before it is there: %v", err)
	}
	must(t, os.Rename(array, filepath.Join(array, "../b")))
	time.Sleep(ttl)
	harness.WantBytes(t, "the new name", m.Read(t, "b/data.raw"), grid.Raw())
	if _, err := os.Stat(m.Path("a/data.raw")); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the old name: %v", err)
	}
}
