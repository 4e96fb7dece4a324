package main

import (
	"fmt"
	"math"
)

func smallMemory(b *bench) {
	const budgetMiB, allowanceMiB = 128, 128
	t := b.table("A layer of chunks that exceeds `--memory 128MiB`", "zarrfs", "ceil(layer / budget)", "Decodes a chunk", "Peak MiB")
	for _, c := range []struct {
		workload, file, order string
		slowestAxis           int
	}{
		{"series", "data.raw", "whole", 0},
		{"maps", "data.F.raw", "column-major", 2},
	} {
		t.workloadRow("memory/"+c.workload+"/"+c.file, c.workload, func(w *workload) ([]string, error) {
			file := "data/" + c.file
			r, err := b.measure(job{
				args: []string{"--memory", fmt.Sprint(budgetMiB, "MiB"), w.store},
				read: b.dd(file, "bs=1M"), check: w.checkTail(file, c.order),
			})
			layerBytes := product(w.grid()) / w.grid()[c.slowestAxis] * product(w.Chunks) * w.ItemSize
			passes := math.Ceil(float64(layerBytes) / (budgetMiB * mebibyte))
			// Twice the passes, since not all of the budget can hold the layer: 6 for `series`.
			return []string{
				number(r.seconds), number(passes), atMost(w.decodes(r), 2*passes), atMost(r.peakMiB, budgetMiB+allowanceMiB),
			}, err
		})
	}
}
