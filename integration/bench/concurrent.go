package main

import (
	"fmt"

	"golang.org/x/sync/errgroup"
)

const readerCount = 8

func manyReaders(b *bench) {
	t := b.table("8 readers of all of data.raw at once, against one read by tensorstore", comparisonColumns...)
	for _, name := range sixStores {
		t.workloadRow("readers/"+name, name, func(w *workload) ([]string, error) {
			j := w.rawJob(w.store)
			j.read = w.together(false)
			return w.compare(j, &ratios{}, w.array(), "whole", "stream")
		})
	}
}

func (w *workload) together(split bool) reader {
	blocks := w.bytes()/mebibyte/readerCount + 1
	return func(mountpoint string) (float64, error) {
		return clock(func() error {
			var group errgroup.Group
			for i := range int64(readerCount) {
				operands := []string{"bs=1M"}
				if split {
					operands = append(operands, fmt.Sprint("skip=", min(i*blocks, w.bytes()/mebibyte)), fmt.Sprint("count=", blocks))
				}
				group.Go(func() error {
					_, err := w.bench.dd(rawFile, operands...)(mountpoint)
					return err
				})
			}
			return group.Wait()
		})
	}
}
