//go:build linux

package stress

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/zarrfs/zarrfs/integration/harness"
)

func TestManyReaders(t *testing.T) {
	w := newWorkload(t)
	t.Run("plain", func(t *testing.T) {
		t.Parallel()
		wantBoundedMemory(t, w.endure(t, harness.Binary(t)))
	})
	if binary := harness.RaceBinary(t); binary != harness.Binary(t) {
		t.Run("race", func(t *testing.T) { // whose memory is mostly the detector's
			t.Parallel()
			w.endure(t, binary)
		})
	}
}

// endure runs the readers in rounds, after each of which the daemon must come back to its idle state.
func (w *workload) endure(t *testing.T, binary string) *harness.Mounted {
	const rounds, slack = 3, 16 // workers and pools may settle a little above where they began
	m := harness.MountWith(t, binary, nil, memoryFlag, "--ttl=300ms", w.store)
	idle := measure(t, m)
	if idle.goroutines == 0 {
		t.Fatal("stats.json counts no goroutines")
	}
	for round := range rounds {
		l := w.start(t, m.Dir)
		time.Sleep(duration(t) / rounds)
		l.finish(t, anyError)
		var now resources
		harness.Eventually(t, fmt.Sprintf("the daemon to return to %+v", idle), func() bool {
			now = measure(t, m)
			return now.goroutines <= idle.goroutines+slack && now.descriptors <= idle.descriptors+slack
		})
		t.Logf("round %d, seed %d: %d reads, then %+v and %d MiB", round, w.seed, l.reads.Load(), now, memory(t, m, "VmRSS")>>20)
	}
	if m.Stats(t)["chunks_decoded"] == 0 {
		t.Error("no read reached the daemon")
	}
	return m
}

// Such reads bypass the readahead, whose limit on requests bounds the buffers of all others.
func TestHundredsOfDirectReaders(t *testing.T) {
	const readers, length = 400, 1 << 20
	store := t.TempDir()
	array := harness.Array{Rows: 6000, Columns: 4096, ChunkRows: 128, ChunkColumns: 256}
	array.Write(t, store)
	m, want := harness.Mount(t, memoryFlag, store), expectedFile{content: array.Raw()}
	file, err := os.OpenFile(filepath.Join(m.Dir, "data.raw"), os.O_RDONLY|syscall.O_DIRECT, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	var group errgroup.Group
	for i := range readers {
		group.Go(func() error { return want.compareRead(file, i*(len(want.content)-length)/readers, length, length) })
	}
	if err := group.Wait(); err != nil {
		t.Error(err)
	}
	wantBoundedMemory(t, m)
}

type resources struct{ goroutines, descriptors int64 }

func measure(t *testing.T, m *harness.Mounted) resources {
	t.Helper()
	descriptors, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", m.PID))
	if err != nil {
		t.Fatal(err)
	}
	return resources{goroutines: m.Stats(t)["goroutines"], descriptors: int64(len(descriptors))}
}

// However a mount ends, its readers get right bytes or an error, and the place can be mounted again.
func TestEndingUnderLoad(t *testing.T) {
	w := newWorkload(t)
	for name, ending := range map[string]struct {
		end    func(*testing.T, *harness.Mounted)
		status int
	}{
		"unmount": {func(t *testing.T, m *harness.Mounted) { harness.Run(t, harness.Binary(t), "unmount", "--lazy", m.Dir) }, 0},
		"SIGTERM": {func(t *testing.T, m *harness.Mounted) { m.Signal(t, syscall.SIGTERM) }, 0},
		"SIGKILL": {func(t *testing.T, m *harness.Mounted) { m.Signal(t, syscall.SIGKILL) }, -1},
	} {
		t.Run(name, func(t *testing.T) {
			m := harness.MountWith(t, harness.RaceBinary(t), nil, memoryFlag, w.store)
			l := w.start(t, m.Dir)
			harness.Eventually(t, "the readers to get going", func() bool { return l.reads.Load() >= readerCount/4 })
			ending.end(t, m)
			l.finish(t, func(err error) bool { return errors.Is(err, errWrongBytes) })
			if status := m.Wait(t); status != ending.status {
				t.Errorf("the daemon ended with status %d", status)
			}
			if ending.status != 0 {
				harness.Run(t, harness.Binary(t), "unmount", m.Dir)
			}
			harness.Run(t, harness.Binary(t), "mount", w.store, m.Dir)
			harness.WantBytes(t, "after a new mount", m.Read(t, w.files[0].path), w.files[0].content)
		})
	}
}
