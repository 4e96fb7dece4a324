//go:build linux

package stress

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/zarrfs/zarrfs/integration/harness"
)

// countLines runs a program, and logs its time for each line so that runs of two sizes can be compared.
func countLines(t *testing.T, want int, program string, args ...string) {
	t.Helper()
	start := time.Now()
	lines := strings.Count(harness.Run(t, program, args...), "\n")
	t.Logf("%s: %d lines, %v each", program, lines, time.Since(start)/time.Duration(max(lines, 1)))
	if lines != want {
		t.Errorf("%s printed %d lines, want %d", program, lines, want)
	}
}

// atTwoSizes runs a job at a tenth of its size, then in full.
func atTwoSizes(t *testing.T, size int, job func(t *testing.T, size int)) {
	for _, size := range []int{size / 10, size} {
		t.Run(fmt.Sprint(size), func(t *testing.T) { job(t, size) })
	}
}

func TestABillionChunks(t *testing.T) {
	store := t.TempDir()
	array := harness.Array{Rows: 4, Columns: 6, ChunkRows: 2, ChunkColumns: 3}
	array.Write(t, store)
	corner := array.Chunk(1, 1)
	array.Columns = 3 * 500_000_000
	array.WriteMetadata(t, store)
	m := harness.Mount(t, memoryFlag, store)

	harness.WantBytes(t, "a stored chunk", m.Read(t, "c/1/1"), corner)
	harness.WantBytes(t, "the last chunk", m.Read(t, "c/1/499999999"), make([]byte, len(corner)))
	if names, err := harness.Open(t, m.Path("c/1")).Readdirnames(1000); len(names) != 1000 {
		t.Errorf("the listing begins with %d names: %v", len(names), err)
	}
	for _, name := range []string{"data.raw", "data.npy", "data.nc"} {
		if info, err := os.Stat(m.Path(name)); err != nil || info.Size() < int64(4*array.Rows*array.Columns) {
			t.Errorf("%s: %v, %v", name, info, err)
		}
	}
	harness.WantBytes(t, "the end of data.raw", []byte(harness.Run(t, "tail", "-c", "5000", m.Path("data.raw"))), make([]byte, 5000))
	wantBoundedMemory(t, m)
}

func TestADirectoryOfManyChunks(t *testing.T) {
	atTwoSizes(t, scaled(40_000, 1_000_000), func(t *testing.T, chunks int) {
		store := t.TempDir()
		harness.Array{Rows: 1, Columns: chunks, ChunkRows: 1, ChunkColumns: 1}.WriteMetadata(t, store)
		m := harness.Mount(t, memoryFlag, store)
		held := harness.Open(t, m.Path("c/0/0"))
		countLines(t, chunks+2, "ls", "-f", m.Path("c/0"))
		countLines(t, chunks, "find", m.Path("c"), "-type", "f", "-size", "4c")
		wantFewInodes(t, m, 30_000)
		if n, err := held.Read(make([]byte, 8)); n != 4 {
			t.Errorf("a file that stayed open: %d bytes, %v", n, err)
		}
		wantBoundedMemory(t, m)
	})
}

func TestManyDirectoriesOfChunks(t *testing.T) {
	store, rows := t.TempDir(), scaled(40_000, 500_000)
	harness.Array{Rows: rows, Columns: 1, ChunkRows: 1, ChunkColumns: 1}.WriteMetadata(t, store)
	m := harness.Mount(t, memoryFlag, store)
	countLines(t, rows, "find", m.Path("c"), "-mindepth", "1", "-maxdepth", "1", "-size", "0")
	wantFewInodes(t, m, 35_000)
	wantBoundedMemory(t, m)
}

func wantFewInodes(t *testing.T, m *harness.Mounted, limit uint64) {
	t.Helper()
	harness.Eventually(t, "the kernel to forget inodes", func() bool {
		var volume syscall.Statfs_t
		return syscall.Statfs(m.Dir, &volume) == nil && volume.Files <= limit
	})
}

func TestAGroupOfManyArrays(t *testing.T) {
	atTwoSizes(t, scaled(2_000, 100_000), func(t *testing.T, arrays int) {
		store := t.TempDir()
		harness.WriteGroup(t, store)
		for i := range arrays {
			harness.Array{Rows: 3, Columns: 5, ChunkRows: 3, ChunkColumns: 5}.WriteMetadata(t, filepath.Join(store, fmt.Sprint("a", i)))
		}
		m := harness.Mount(t, memoryFlag, store)
		countLines(t, arrays, "find", m.Dir, "-maxdepth", "1", "-name", "a*")
		countLines(t, arrays, "find", m.Dir, "-maxdepth", "2", "-name", "data.raw", "-size", "60c")
		wantBoundedMemory(t, m)
	})
}

// Two links make the tree grow by powers of two for a walk that only stops at the kernel's limit.
func TestASymlinkCycle(t *testing.T) {
	store := t.TempDir()
	array := harness.Array{Rows: 3, Columns: 5, ChunkRows: 2, ChunkColumns: 2}
	harness.WriteGroup(t, store)
	harness.WriteGroup(t, filepath.Join(store, "g"))
	array.Write(t, filepath.Join(store, "g/a"))
	for link, target := range map[string]string{"g/up": "..", "g/here": "."} {
		if err := os.Symlink(target, filepath.Join(store, link)); err != nil {
			t.Fatal(err)
		}
	}
	m := harness.Mount(t, memoryFlag, store)
	const timedOut = "124"
	for _, walk := range [][]string{
		{"find", m.Dir, "-size", "+0"},
		{"stat", m.Path("tree.nc")},
		{harness.Binary(t), "info", store},
		{harness.Binary(t), "verify", store},
	} {
		// Whether a walk skips the cycle or reports it, it ends.
		status := harness.Run(t, "sh", append([]string{"-c", `timeout 30 "$@" > /dev/null; printf $?`, "sh"}, walk...)...)
		if status != "0" && status != "1" {
			t.Errorf("%v: status %s (%s is a timeout)", walk, status, timedOut)
		}
	}
	harness.WantBytes(t, "the array", m.Read(t, "g/a/data.raw"), array.Raw())
	wantBoundedMemory(t, m)
}
