package main

import (
	"os"
	"path/filepath"
)

// A format is checked by a task of consumers.py, or else must end in the array's bytes.
type format struct {
	file, task string
	bar        float64
}

var streamedFormats = []format{
	{"data.npy", "", 0.7}, {"data.nc", "netcdf", 0.7}, {"data.tif", "", 0.7}, {"data.ome.tif", "tiff", 0.7},
	{"data.nii", "", 0.7}, {"data.mrc", "", 0.7}, {"data.nrrd", "", 0.7},
}

func formatSpeeds(b *bench) {
	t := b.table("`dd bs=1M` of each format; CSV and PNG are of one plane, and the PNG is not checked",
		append([]string{"zarrfs", "File MB", "MB/s", "Share of data.raw's"}, costColumns...)...)
	for _, name := range []string{"series", "maps", "volume"} {
		for _, f := range streamedFormats {
			t.workloadRow("formats/"+name+"/"+f.file, name, func(w *workload) ([]string, error) {
				return w.streamFormat(f, w.checkFormat(f, "whole"))
			})
		}
	}
	imageRows(t)
	mapRows(t)
	t.workloadRow("formats/maps/data.csv", "maps", func(w *workload) ([]string, error) {
		f := format{file: "data@0.csv", task: "csv"}
		return w.streamFormat(f, w.checkWithLibrary(f, "first-plane"))
	})
	t.workloadRow("formats/maps/data.png", "maps", func(w *workload) ([]string, error) {
		return w.streamFormat(format{file: "data@0.png"}, nil)
	})
	sparseImageOpens(b)
	sparseMapOpens(b)
}

func (w *workload) checkFormat(f format, order string) func(string) error {
	if f.task != "" {
		return w.checkWithLibrary(f, order)
	}
	return w.checkTail("data/"+f.file, order)
}

func (w *workload) checkWithLibrary(f format, order string) func(string) error {
	return func(mountpoint string) error {
		_, sum, err := w.bench.consume(f.task, filepath.Join(mountpoint, "data", f.file))
		if err != nil {
			return err
		}
		return w.expect(order, sum)
	}
}

func (w *workload) streamFormat(f format, check func(string) error) ([]string, error) {
	baseline, err := w.baseline()
	if err != nil {
		return nil, err
	}
	var size int64
	r, err := w.bench.measure(job{args: []string{w.store}, read: w.bench.dd("data/"+f.file, "bs=1M"), check: func(mountpoint string) error {
		info, err := os.Stat(filepath.Join(mountpoint, "data", f.file))
		if err != nil {
			return err
		}
		if size = info.Size(); check == nil {
			return nil
		}
		return check(mountpoint)
	}})
	share := float64(size) / r.seconds / (float64(w.bytes()) / baseline.seconds)
	return append([]string{
		number(r.seconds), number(float64(size) / 1e6), megabytesASecond(size, r.seconds), atLeast(share, f.bar),
	}, w.costs(r)...), err
}
