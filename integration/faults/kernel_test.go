//go:build linux

package faults

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/zarrfs/zarrfs/integration/harness"
)

// The kernel has 24 places for readahead under this --memory, and holds back whoever finds none.
func TestManyStalledReadersLeaveTheKernelPlacesForAHealthyOne(t *testing.T) {
	t.Parallel()
	const readers = 32
	f := newFolder(t)
	f.group("s")
	f.array("s/bad", []int{readers, mib}, []int{1, mib}, gzipped)
	raw := f.line("s/good", 4, 64*kib)
	s := f.serve(func(_ http.ResponseWriter, r *http.Request) bool {
		return strings.Contains(r.URL.Path, "/bad/") && hold(r, nil)
	})
	m := harness.Mount(t, "--memory=64MiB", "--timeout=1h", s.url+"/s")
	for i := range readers {
		cat(t, m.Path("bad", fmt.Sprintf("data@%d.raw", i)))
	}
	harness.Eventually(t, "all readers to stall", func() bool { return s.distinctChunks() == readers })
	harness.WantBytes(t, "the healthy array", cat(t, m.Path("good", "data.raw")).output(), raw)
}

// The kernel does not release a file while readahead for it is under way.
func TestRequestsStopAfterAReaderLeavesItsReadaheadBehind(t *testing.T) {
	t.Parallel()
	l := mountLongLine(t)
	start(t, `head -c "$2" "$1" > /dev/null`, l.path, fmt.Sprint((heldFrom-1)*lineEdge-mib)).output()
	l.awaitQuiet(2 * time.Second)
	begun := l.distinctChunks()
	l.release()
	if l.awaitQuiet(time.Second); l.distinctChunks() > begun+16 {
		t.Errorf("%d further chunks were requested", l.distinctChunks()-begun)
	}
}

func TestACachedChunkFileIsHandedToTheKernelWhenItIsOpened(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	raw := f.line("a", 2, 64*kib)
	m := harness.Mount(t, f.path("a"))
	m.Read(t, "data.raw")
	before := m.Stats(t)["bytes_served"]
	file, err := os.Open(m.Path("c", "1"))
	must(t, err)
	defer file.Close()
	opened := m.Stats(t)["bytes_served"]
	harness.WantBytes(t, "the chunk", m.Read(t, "c/1"), raw[64*kib:])
	if read := m.Stats(t)["bytes_served"]; opened-before != 64*kib || read != opened {
		t.Errorf("%d bytes were served for the open, and %d for the read", opened-before, read-opened)
	}
}

func TestDirectIOBypassesThePageCacheAndStillMaps(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	raw := f.line("a", 4, 64*kib)
	m := harness.Mount(t, "--direct-io", f.path("a"))
	for range 2 {
		harness.WantBytes(t, "the array", m.Read(t, "data.raw"), raw)
	}
	if served := m.Stats(t)["bytes_served"]; served != int64(2*len(raw)) {
		t.Errorf("two reads of %d bytes were served %d", len(raw), served)
	}
	file, err := os.Open(m.Path("data.raw"))
	must(t, err)
	defer file.Close()
	mapped, err := syscall.Mmap(int(file.Fd()), 0, len(raw), syscall.PROT_READ, syscall.MAP_PRIVATE)
	must(t, err)
	harness.WantBytes(t, "the mapping", mapped, raw)
	must(t, syscall.Munmap(mapped))
}

func TestAFileOfUnknownSizeDoesNotEndEarlyForAReaderWhoSeeks(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.line("a", 2, 100)
	harness.WriteFile(t, f.path("a/c/1"), []byte("damaged"))
	m := harness.Mount(t, f.path("a"))
	file, err := os.Open(m.Path("data.csv"))
	if err == nil {
		defer file.Close()
		_, err = file.ReadAt(make([]byte, 10), 50)
	}
	if !errors.Is(err, syscall.EIO) {
		t.Errorf("got %v", err)
	}
}
