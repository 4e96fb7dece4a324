package main

import (
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"github.com/zarrfs/zarrfs/internal/intmath"
)

// sixStores are the workloads to which the bars apply; workloads.py describes them.
var sixStores = []string{"maps", "series", "volume", "labels", "fortran", "plain"}

const rawFile = "data/data.raw"

// A workload is a store with one array, `data`.
type workload struct {
	bench       *bench
	name, store string

	Shape, Chunks []int64 // the innermost chunks
	ItemSize      int64
	Points        []int64 // where each run of the pattern `points` starts, in elements
}

// kept returns the path of a store that outlives the run. If it is not there yet, write makes it under
// another name, so that an interrupted run leaves nothing half-written to be reused.
func (b *bench) kept(name string, write func(path string) error) (string, error) {
	path := filepath.Join(b.stores, name)
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	partial := path + ".partial"
	if err := os.RemoveAll(partial); err != nil {
		return "", err
	}
	if err := write(partial); err != nil {
		return "", err
	}
	return path, os.Rename(partial, path)
}

// generated is kept, for the stores of a script that takes PATH NAME SEED SCALE.
func (b *bench) generated(script, name string) (string, error) {
	path, err := b.kept(name+".zarr", func(path string) error {
		_, err := b.python(zarrPython, script, path, name, strconv.Itoa(b.seed), fmt.Sprint(b.scale))
		return err
	})
	if err != nil {
		return "", err
	}
	return path, pullIntoPageCache(path)
}

func (b *bench) workload(name string) (*workload, error) {
	store, err := b.generated("workloads.py", name)
	if err != nil {
		return nil, err
	}
	w := &workload{bench: b, name: name, store: store}
	description, err := b.ask(tensorstore, w.array(), "describe")
	if err != nil {
		return nil, err
	}
	return w, json.Unmarshal([]byte(description), w)
}

// pullIntoPageCache keeps the disk out of the comparison, whoever reads first.
func pullIntoPageCache(folder string) error {
	return filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		return copyFile(io.Discard, path, 0)
	})
}

func (w *workload) array() string { return filepath.Join(w.store, "data") }

func (w *workload) bytes() int64 { return product(w.Shape) * w.ItemSize }

// grid is the number of chunks along each axis.
func (w *workload) grid() []int64 {
	grid := make([]int64, len(w.Shape))
	for axis, edge := range w.Chunks {
		grid[axis] = intmath.CeilDiv(w.Shape[axis], edge)
	}
	return grid
}

// decodes is how many times over a run decoded the array's chunks.
func (w *workload) decodes(r result) float64 { return float64(r.decoded) / float64(product(w.grid())) }

// costColumns are the titles of what costs returns.
var costColumns = []string{"Decodes a chunk", "Peak MiB"}

func (w *workload) costs(r result) []string { return []string{number(w.decodes(r)), number(r.peakMiB)} }

// tensorstoreBest is the better of tensorstore's two ways to read the whole array.
func (w *workload) tensorstoreBest() (float64, error) {
	return w.bench.peerSeconds(tensorstore, w.array(), "whole", "stream")
}

// expect compares a CRC-32 with that of the bytes that tensorstore reads in an order that peer.py knows.
func (w *workload) expect(order string, sum uint32) error {
	want, err := w.bench.ask(tensorstore, w.array(), "checksum", order)
	if err == nil && want != fmt.Sprint(sum) {
		return fmt.Errorf("wrong bytes: the CRC-32 of %s is %d, and tensorstore's is %s", order, sum, want)
	}
	return err
}

// checkTail checks a file that ends in the whole array.
func (w *workload) checkTail(file, order string) func(string) error {
	return func(mountpoint string) error {
		path := filepath.Join(mountpoint, file)
		info, err := os.Stat(path)
		if err != nil {
			return err
		}
		sum, err := checksum(func(out io.Writer) error { return copyFile(out, path, info.Size()-w.bytes()) })
		if err != nil {
			return err
		}
		return w.expect(order, sum)
	}
}

// rawJob streams data.raw from a source that holds the workload.
func (w *workload) rawJob(args ...string) job {
	return job{args: args, read: w.bench.dd(rawFile, "bs=1M"), check: w.checkTail(rawFile, "whole")}
}

// baseline is the first read of data.raw, with which other ways to read are compared.
func (w *workload) baseline() (result, error) {
	if r, ok := w.bench.baselines[w.name]; ok {
		return r, nil
	}
	r, err := w.bench.measure(w.rawJob(w.store))
	if err == nil {
		w.bench.baselines[w.name] = r
	}
	return r, err
}

func product(lengths []int64) int64 {
	n := int64(1)
	for _, length := range lengths {
		n *= length
	}
	return n
}
