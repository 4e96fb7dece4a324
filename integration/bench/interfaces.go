package main

import (
	"errors"
	"path/filepath"
)

// An access is one way to read a whole array, with a bar for its share of the speed of 1 MiB reads.
type access struct {
	name    string
	bar     float64
	measure func(w *workload) (result, error)
}

var accesses = []access{
	{"1MiB", 0, (*workload).baseline},
	{"4KiB", 0.5, func(w *workload) (result, error) { return w.stream(rawFile, "bs=4k", "whole") }},
	{"mmap", 0.5, func(w *workload) (result, error) { return w.bench.measure(w.extractorJob(w.mapped, "whole")) }},
	{"F.raw", 0.5, func(w *workload) (result, error) { return w.stream("data/data.F.raw", "bs=1M", "column-major") }},
	{"netCDF4", 0, func(w *workload) (result, error) { return w.bench.measure(w.libraryJob("netcdf", "data.nc", "whole")) }},
	{"netCDF4-steps", 0.7, func(w *workload) (result, error) {
		return w.bench.measure(w.libraryJob("netcdf-steps", "data.nc", "whole"))
	}},
	{"tifffile", 0, func(w *workload) (result, error) {
		return w.bench.measure(w.libraryJob("tiff", "data/data.tif", "whole"))
	}},
	{"chunk-files", 0.5, func(w *workload) (result, error) {
		j := w.extractorJob(w.chunkFiles(product(w.grid())), "chunks")
		j.read = w.catChunkFiles
		return w.bench.measure(j)
	}},
	{"eighths", 0.8, func(w *workload) (result, error) {
		j := w.rawJob(w.store)
		j.read = w.together(true)
		return w.bench.measure(j)
	}},
}

func interfaces(b *bench) {
	t := b.table("Each way to read a whole array",
		append([]string{"zarrfs", "Share of the speed of 1 MiB reads", "Ratio to tensorstore"}, costColumns...)...)
	for _, name := range sixStores {
		for _, a := range accesses {
			t.workloadRow("interfaces/"+name+"/"+a.name, name, func(w *workload) ([]string, error) {
				r, err := a.measure(w)
				if err != nil {
					return nil, err
				}
				cells, err := w.relativeSpeeds(r.seconds, a.bar)
				return append(cells, w.costs(r)...), err
			})
		}
	}
}

func (w *workload) relativeSpeeds(seconds, bar float64) ([]string, error) {
	baseline, ourErr := w.baseline()
	theirs, theirErr := w.tensorstoreBest()
	return []string{number(seconds), atLeast(baseline.seconds/seconds, bar), number(theirs / seconds)}, errors.Join(ourErr, theirErr)
}

func (w *workload) stream(file, blockSize, order string) (result, error) {
	return w.bench.measure(job{args: []string{w.store}, read: w.bench.dd(file, blockSize), check: w.checkTail(file, order)})
}

// libraryJob times a task of consumers.py, whose values must be tensorstore's in the given order.
func (w *workload) libraryJob(task, file, order string) job {
	var sum uint32
	return job{
		args: []string{w.store},
		read: func(mountpoint string) (seconds float64, err error) {
			seconds, sum, err = w.bench.consume(task, filepath.Join(mountpoint, file))
			return seconds, err
		},
		check: func(string) error { return w.expect(order, sum) },
	}
}
