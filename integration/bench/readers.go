package main

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"syscall"
)

const mebibyte = 1 << 20

// dd reads a file of the mount with the real dd.
func (b *bench) dd(file string, operands ...string) reader {
	return func(mountpoint string) (float64, error) {
		return b.execute(nil, "dd", append([]string{"if=" + filepath.Join(mountpoint, file), "of=" + os.DevNull}, operands...)...)
	}
}

// An extractor passes bytes of the mount on: to nowhere when it is timed, to a checksum when it is checked.
type extractor func(out io.Writer, mountpoint string) error

// extractorJob times an extractor, whose bytes must be tensorstore's in the given order.
func (w *workload) extractorJob(extract extractor, order string) job {
	return job{
		args: []string{w.store},
		read: func(mountpoint string) (float64, error) {
			return clock(func() error { return extract(io.Discard, mountpoint) })
		},
		check: func(mountpoint string) error { return w.checkExtractor(extract, mountpoint, order) },
	}
}

func (w *workload) checkExtractor(extract extractor, mountpoint, order string) error {
	sum, err := checksum(func(out io.Writer) error { return extract(out, mountpoint) })
	if err != nil {
		return err
	}
	return w.expect(order, sum)
}

func checksum(write func(io.Writer) error) (uint32, error) {
	sum := crc32.NewIEEE()
	err := write(sum)
	return sum.Sum32(), err
}

// copyBuffer is shared, since the benchmark reads one thing at a time.
var copyBuffer = make([]byte, mebibyte)

// copyFile reads from an offset to the end, 1 MiB a call.
func copyFile(out io.Writer, path string, offset int64) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := file.Seek(offset, io.SeekStart); err != nil {
		return err
	}
	// The wrappers hide ReadFrom and WriteTo, which would choose their own size of read.
	_, err = io.CopyBuffer(struct{ io.Writer }{out}, struct{ io.Reader }{file}, copyBuffer)
	return err
}

// mapped copies data.raw out of a memory map, from start to end.
func (w *workload) mapped(out io.Writer, mountpoint string) (err error) {
	file, err := os.Open(filepath.Join(mountpoint, rawFile))
	if err != nil {
		return err
	}
	defer file.Close()
	data, err := syscall.Mmap(int(file.Fd()), 0, int(w.bytes()), syscall.PROT_READ, syscall.MAP_SHARED)
	if err != nil {
		return err
	}
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if fault := recover(); fault != nil { // a page that cannot be read arrives as SIGBUS
			err = fmt.Errorf("reading the map: %v", fault)
		}
		err = errors.Join(err, syscall.Munmap(data))
	}()
	for piece := range slices.Chunk(data, mebibyte) {
		if _, err := out.Write(copyBuffer[:copy(copyBuffer, piece)]); err != nil {
			return err
		}
	}
	return nil
}

// points reads the runs of the peers' pattern of that name, a call for each.
func (w *workload) points(out io.Writer, mountpoint string) error {
	const runLength = 512
	file, err := os.Open(filepath.Join(mountpoint, rawFile))
	if err != nil {
		return err
	}
	defer file.Close()
	run := make([]byte, runLength*w.ItemSize)
	for _, start := range w.Points {
		if _, err := file.ReadAt(run, start*w.ItemSize); err != nil {
			return err
		}
		if _, err := out.Write(run); err != nil {
			return err
		}
	}
	return nil
}

// chunkPath names a file under c/ by its row-major number.
func (w *workload) chunkPath(mountpoint string, i int64) string {
	key := ""
	for _, length := range slices.Backward(w.grid()) {
		key, i = fmt.Sprint("/", i%length, key), i/length
	}
	return mountpoint + "/data/c" + key
}

// chunkFiles reads the first count files under c/, in row-major order.
func (w *workload) chunkFiles(count int64) extractor {
	return func(out io.Writer, mountpoint string) error {
		for i := range count {
			if err := copyFile(out, w.chunkPath(mountpoint, i), 0); err != nil {
				return err
			}
		}
		return nil
	}
}

// catChunkFiles reads all of them with the real cat.
func (w *workload) catChunkFiles(mountpoint string) (float64, error) {
	var paths []string
	for i := range product(w.grid()) {
		paths = append(paths, w.chunkPath(mountpoint, i))
	}
	return clock(func() error {
		const perCommand = 4096
		for some := range slices.Chunk(paths, perCommand) {
			if _, err := w.bench.execute(nil, "cat", some...); err != nil {
				return err
			}
		}
		return nil
	})
}
