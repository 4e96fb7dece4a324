//go:build linux

package stress

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/zarrfs/zarrfs/integration/harness"
)

const readerCount = 64

var errWrongBytes = errors.New("wrong bytes")

// workload is a store larger than the memory budget, and what its files must hold.
type workload struct {
	store string
	files []expectedFile
	seed  uint64
}

type expectedFile struct {
	path    string
	content []byte
}

func newWorkload(t *testing.T) *workload {
	t.Helper()
	w := &workload{store: t.TempDir(), seed: seed(t)}
	harness.WriteGroup(t, w.store)
	for i, array := range []harness.Array{
		{Rows: 2100, Columns: 1900, ChunkRows: 256, ChunkColumns: 500, Seed: 1},
		{Rows: 1500, Columns: 1100, ChunkRows: 1500, ChunkColumns: 90, Seed: 2},
		{Rows: 700, Columns: 610, ChunkRows: 33, ChunkColumns: 31, Seed: 3},
	} {
		name := fmt.Sprintf("a%d", i)
		array.Write(t, filepath.Join(w.store, name))
		raw := array.Raw()
		w.files = append(w.files,
			expectedFile{name + "/data.raw", raw},
			expectedFile{name + "/data.F.raw", array.RawColumnMajor()},
			expectedFile{name + "/data@100:.raw", raw[100*4*array.Columns:]},
			expectedFile{name + "/c/0/3", array.Chunk(0, 3)})
	}
	// Other tests hold these formats to their readers. Here they may not depend on load or cache size.
	for _, path := range []string{"a0/data.tif", "a1/data.nc", "a2/data.npy", "a2/data.csv"} {
		w.files = append(w.files, expectedFile{path, []byte(harness.Run(t, harness.Binary(t), "cat", w.store, path))})
	}
	return w
}

// load is a set of running readers.
type load struct {
	reads  atomic.Int64
	errors chan error // room for one from each reader, which then stops
	stop   func()
}

// start sets the readers going until stop is called or the test ends.
func (w *workload) start(t *testing.T, directory string) *load {
	ctx, cancel := context.WithCancel(t.Context())
	var readers sync.WaitGroup
	l := &load{errors: make(chan error, readerCount), stop: func() { cancel(); readers.Wait() }}
	t.Cleanup(l.stop)
	for i := range uint64(readerCount) {
		random := rand.New(rand.NewPCG(w.seed, i))
		readers.Go(func() {
			for ctx.Err() == nil {
				file := w.files[random.IntN(len(w.files))]
				if err := file.read(directory, random); err != nil {
					l.errors <- fmt.Errorf("%s: %w", file.path, err)
					return
				}
				l.reads.Add(1)
			}
		})
	}
	return l
}

// finish stops the readers, and reports those of their errors that are of a kind.
func (l *load) finish(t *testing.T, matters func(error) bool) {
	t.Helper()
	l.stop()
	close(l.errors)
	for err := range l.errors {
		if matters(err) {
			t.Error(err)
		}
	}
}

func anyError(error) bool { return true }

// read checks part of the file in one of several ways.
func (e expectedFile) read(directory string, random *rand.Rand) error {
	file, err := os.Open(filepath.Join(directory, e.path))
	if err != nil {
		return err
	}
	defer file.Close()
	offset := random.IntN(len(e.content))
	length := min(len(e.content)-offset, 1+random.IntN(3<<20))
	// Otherwise the kernel's pages would soon answer every read.
	if err := unix.Fadvise(int(file.Fd()), int64(offset), int64(length), unix.FADV_DONTNEED); err != nil {
		return err
	}
	switch random.IntN(10) {
	case 0:
		return killReader(file.Name(), time.Duration(random.IntN(20))*time.Millisecond)
	case 1, 2, 3:
		return e.compareMapped(file, offset, length)
	case 4, 5, 6:
		return e.compareRead(file, offset, length, 512<<random.IntN(12))
	default:
		return e.compareRead(file, offset, min(length, 1+random.IntN(8192)), 8192)
	}
}

func (e expectedFile) compareRead(file *os.File, offset, length, step int) error {
	buffer := make([]byte, step)
	for end := offset + length; offset < end; offset += step {
		part := buffer[:min(step, end-offset)]
		if _, err := file.ReadAt(part, int64(offset)); errors.Is(err, io.EOF) {
			return fmt.Errorf("%w: the file ends near %d", errWrongBytes, offset)
		} else if err != nil {
			return err
		}
		if !bytes.Equal(part, e.content[offset:][:len(part)]) {
			return fmt.Errorf("%w in %d bytes read at %d", errWrongBytes, len(part), offset)
		}
	}
	return nil
}

func (e expectedFile) compareMapped(file *os.File, offset, length int) (err error) {
	mapped, err := unix.Mmap(int(file.Fd()), 0, len(e.content), unix.PROT_READ, unix.MAP_SHARED)
	if err != nil {
		return err
	}
	debug.SetPanicOnFault(true)
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("a fault in the mapping: %v", fault)
		}
		err = errors.Join(err, unix.Munmap(mapped))
	}()
	// A fault would hold up this process's scheduler, so the pages come in by a system call first.
	// Older kernels refuse that, and a page that cannot be read faults below.
	_ = unix.Madvise(mapped[offset&^(os.Getpagesize()-1):offset+length], unix.MADV_POPULATE_READ)
	if !bytes.Equal(mapped[offset:offset+length], e.content[offset:offset+length]) {
		return fmt.Errorf("%w in %d bytes mapped at %d", errWrongBytes, length, offset)
	}
	return nil
}

func killReader(path string, after time.Duration) error {
	reader := exec.Command("cat", path)
	if err := reader.Start(); err != nil {
		return err
	}
	time.Sleep(after)
	err := reader.Process.Kill()
	_ = reader.Wait() // killed, or done before that
	return err
}
