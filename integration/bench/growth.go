package main

import (
	"cmp"
	"math"
	"os"
	"path/filepath"
	"strconv"
)

var growthColumns = []string{"Count", "Until usable", "Peak MB", "Time over the row above", "Memory over the row above"}

// growth compares each size of a job with the one before, which is a tenth of it.
type growth struct {
	previous *result
}

// cells reports one size. A bar of 0 is none.
func (g *growth) cells(count int, r result, secondsBar, megabytesBar float64) []string {
	const aboutTen = 12
	cells := []string{
		strconv.Itoa(count), atMost(r.seconds, secondsBar), atMost(r.peakMiB*mebibyte/1e6, cmp.Or(megabytesBar, math.Inf(1))),
	}
	if g.previous != nil {
		cells = append(cells, atMost(r.seconds/g.previous.seconds, aboutTen), atMost(r.peakMiB/g.previous.peakMiB, aboutTen))
	}
	g.previous = &r
	return cells
}

// measureOpening times mounting together with the first look at the array, so that deferring work gains nothing.
func (b *bench) measureOpening(args []string, check func(string) error) (result, error) {
	return b.measure(job{args: args, countMounting: true, read: statRaw, check: check})
}

func statRaw(mountpoint string) (float64, error) {
	return clock(func() error {
		_, err := os.Stat(filepath.Join(mountpoint, rawFile))
		return err
	})
}
