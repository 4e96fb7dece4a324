package commands

import (
	"errors"
	"io"
	iofs "io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/zarrfs/zarrfs/integration/harness"
)

// readAll reads an open file from its start.
func readAll(t *testing.T, file *os.File) []byte {
	t.Helper()
	data, err := io.ReadAll(io.NewSectionReader(file, 0, math.MaxInt64))
	must(t, err)
	return data
}

func TestAttributesAreThoseOfOrdinaryFiles(t *testing.T) {
	t.Parallel()
	store, before := newStore(t), time.Now()
	first, second := harness.Mount(t, store), harness.Mount(t, store)
	paths := map[uint64]string{}
	must(t, iofs.WalkDir(os.DirFS(first.Dir), ".", func(path string, _ iofs.DirEntry, err error) error {
		must(t, err)
		info, err := os.Stat(first.Path(path))
		must(t, err)
		var again syscall.Stat_t
		must(t, syscall.Stat(second.Path(path), &again))
		stat := info.Sys().(*syscall.Stat_t)
		if other, taken := paths[stat.Ino]; taken || stat.Ino != again.Ino {
			t.Errorf("%s: inode %d, which is %q's too, and %d in a second mount", path, stat.Ino, other, again.Ino)
		}
		paths[stat.Ino] = path
		if stat.Blocks != (stat.Size+511)/512 || info.ModTime().Before(before) {
			t.Errorf("%s: %d bytes in %d blocks, modified %v", path, stat.Size, stat.Blocks, info.ModTime())
		}
		if !info.IsDir() && !strings.HasPrefix(path, ".zarrfs") && int64(len(first.Read(t, path))) != stat.Size {
			t.Errorf("%s is not %d bytes long", path, stat.Size)
		}
		return nil
	}))
	if len(paths) < 12 {
		t.Errorf("the walk found only %v", paths)
	}
	wantWords(t, harness.Run(t, "df", "-t", "fuse.zarrfs", "--output=source,target", first.Dir), store, first.Dir)
}

func TestMmapAndFlock(t *testing.T) {
	t.Parallel()
	m := harness.Mount(t, newStore(t))
	file, rival := harness.Open(t, m.Path("a/data.raw")), harness.Open(t, m.Path("a/data.raw"))
	mapped, err := syscall.Mmap(int(file.Fd()), 0, len(grid.Raw()), syscall.PROT_READ, syscall.MAP_SHARED)
	must(t, err)
	harness.WantBytes(t, "the mapping", mapped, grid.Raw())
	must(t, syscall.Munmap(mapped))

	must(t, syscall.Flock(int(file.Fd()), syscall.LOCK_EX))
	if err := syscall.Flock(int(rival.Fd()), syscall.LOCK_SH|syscall.LOCK_NB); !errors.Is(err, syscall.EWOULDBLOCK) {
		t.Errorf("a second lock: %v", err)
	}
}

func TestCopiesHoldTheData(t *testing.T) {
	t.Parallel()
	m, work := harness.Mount(t, newStore(t)), t.TempDir()
	harness.Run(t, "cp", "-a", m.Path("a"), filepath.Join(work, "copy"))
	harness.Run(t, "tar", "-C", m.Dir, "-cSf", filepath.Join(work, "a.tar"), "a")
	harness.Run(t, "tar", "-C", work, "-xf", filepath.Join(work, "a.tar"))
	for _, folder := range []string{"copy", "a"} {
		harness.WantBytes(t, folder, harness.ReadFile(t, filepath.Join(work, folder, "data.raw")), grid.Raw())
		harness.WantBytes(t, folder, harness.ReadFile(t, filepath.Join(work, folder, "c/3/2")), grid.Chunk(3, 2))
	}
}

func TestChangesAreRefused(t *testing.T) {
	t.Parallel()
	m := harness.Mount(t, newStore(t))
	raw := m.Path("a/data.raw")
	for what, err := range map[string]error{
		"write":    os.WriteFile(raw, nil, 0o644),
		"create":   os.WriteFile(m.Path("new"), nil, 0o644),
		"mkdir":    os.Mkdir(m.Path("new"), 0o755),
		"remove":   os.Remove(raw),
		"rename":   os.Rename(raw, m.Path("new")),
		"truncate": os.Truncate(raw, 0),
		"chmod":    os.Chmod(raw, 0o600),
	} {
		if !errors.Is(err, syscall.EROFS) {
			t.Errorf("%s: %v", what, err)
		}
	}
}

func TestDirectoriesRewind(t *testing.T) {
	t.Parallel()
	store := t.TempDir()
	harness.Array{Rows: 1, Columns: 5000, ChunkRows: 1, ChunkColumns: 1}.WriteMetadata(t, store)
	directory := harness.Open(t, harness.Mount(t, store).Path("c/0"))
	start, err := directory.Readdirnames(700)
	must(t, err)
	_, err = directory.Seek(0, io.SeekStart)
	must(t, err)
	all, err := directory.Readdirnames(0)
	must(t, err)
	if !slices.Equal(start, all[:len(start)]) || len(all) != 5000 || len(slices.Compact(slices.Sorted(slices.Values(all)))) != 5000 {
		t.Errorf("a second listing has %d names, or repeats some, or begins otherwise", len(all))
	}
}

func TestADamagedChunkIsAnErrorAndNoShortFile(t *testing.T) {
	t.Parallel()
	store := newStore(t)
	harness.WriteFile(t, filepath.Join(store, "a/c/2/1"), []byte("damaged"))
	m := harness.Mount(t, store)
	if _, err := os.ReadFile(m.Path("a/data.raw")); !errors.Is(err, syscall.EIO) {
		t.Errorf("reading across the damage: %v", err)
	}
	harness.WantBytes(t, "a sound chunk", m.Read(t, "a/c/2/0"), grid.Chunk(2, 0))
	wantWords(t, m.Log(t), "c/2/1")

	grid.Write(t, filepath.Join(store, "a"))
	harness.Eventually(t, "the repaired file to read", func() bool {
		data, err := os.ReadFile(m.Path("a/data.raw"))
		return err == nil && slices.Equal(data, grid.Raw())
	})
}
