package main

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
)

func netCDFReads(b *bench) {
	t := b.table("Small questions to data.nc", "zarrfs", "Chunks needed", "Chunks decoded")
	t.workloadRow("netcdf/series/open", "series", func(w *workload) ([]string, error) {
		r, err := b.measure(job{args: []string{w.store}, read: func(mountpoint string) (float64, error) {
			return b.execute(nil, "ncdump", "-h", filepath.Join(mountpoint, "data.nc"))
		}})
		return []string{number(r.seconds), "0", atMost(float64(r.decoded), 0)}, err
	})
	t.workloadRow("netcdf/series/time-series", "series", func(w *workload) ([]string, error) {
		r, err := b.measure(w.libraryJob("netcdf-point", "data.nc", "middle-point"))
		needed := float64(w.grid()[0])
		return []string{number(r.seconds), number(needed), atMost(float64(r.decoded), 3*needed)}, err
	})
}

func netCDFTimeMean(b *bench) {
	t := b.table("`cdo timmean` on data.nc, against converting with xarray first",
		"zarrfs", "xarray, then cdo", "Ratio", "Decodes a chunk", "Peak MiB")
	for _, name := range []string{"series", "maps"} {
		t.workloadRow("cdo/"+name, name, func(w *workload) ([]string, error) {
			store, err := b.kept(name+"-in-time.zarr", func(path string) error {
				_, err := b.python(zarrPython, "in_time.py", w.store, path)
				return err
			})
			if err != nil {
				return nil, err
			}
			return w.compareTimeMean(store)
		})
	}
}

func (w *workload) compareTimeMean(store string) ([]string, error) {
	b := w.bench
	converted := filepath.Join(b.scratch, "converted.nc")
	ourMean, theirMean := filepath.Join(b.scratch, "ours.ext"), filepath.Join(b.scratch, "theirs.ext")
	// The format EXTRA holds the values and no history, so equal results are equal files.
	timeMean := func(in, out string) (float64, error) {
		return b.execute(nil, "cdo", "-s", "-f", "ext", "timmean", in, out)
	}

	theirs, err := b.median(func() (float64, error) {
		converting, _, err := b.consume("convert", store, converted)
		if err != nil {
			return 0, err
		}
		averaging, err := timeMean(converted, theirMean)
		// Left in place, it would be written to disk while the next run is timed.
		return converting + averaging, errors.Join(err, os.Remove(converted))
	})
	if err != nil {
		return nil, err
	}
	r, err := b.measure(job{
		args: []string{store},
		read: func(mountpoint string) (float64, error) {
			return timeMean(filepath.Join(mountpoint, "data.nc"), ourMean)
		},
		check: func(string) error { return sameFiles(ourMean, theirMean) },
	})
	r.decoded-- // the one chunk of the time coordinate
	return []string{number(r.seconds), number(theirs), atLeast(theirs/r.seconds, 2), atMost(w.decodes(r), 1), number(r.peakMiB)}, err
}

func sameFiles(first, second string) error {
	a, firstErr := os.ReadFile(first)
	b, secondErr := os.ReadFile(second)
	if err := errors.Join(firstErr, secondErr); err != nil || bytes.Equal(a, b) {
		return err
	}
	return errors.New("cdo gives another result on the mount than on the converted file")
}
