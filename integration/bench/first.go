package main

import "errors"

func firstRead(b *bench) {
	t := b.table("First read: `dd bs=1M` of data.raw, against the better of `whole` and `stream`",
		append([]string{"zarrfs", "tensorstore", "Ratio", "zarr-python", "Ratio"}, costColumns...)...)
	fastest := ratios{name: "against tensorstore", eachBar: 0.75, meanBar: 1.15}
	usual := ratios{name: "against zarr-python"}
	for _, name := range sixStores {
		t.workloadRow("first/"+name, name, func(w *workload) ([]string, error) { return compareFirstRead(w, &fastest, &usual) })
	}
	fastest.printMean()
	usual.printMean()
}

func directRead(b *bench) {
	t := b.table("First read with `--direct-io`: `dd bs=1M` of data.raw", comparisonColumns...)
	r := ratios{name: "against tensorstore", eachBar: 1.1, meanBar: 1.6}
	for _, name := range sixStores {
		t.workloadRow("direct/"+name, name, func(w *workload) ([]string, error) {
			return w.compare(w.rawJob("--direct-io", w.store), &r, w.array(), "whole", "stream")
		})
	}
	r.printMean()
}

func otherShapes(b *bench) {
	t := b.table("First read of a 1 MB array, of 4 KiB chunks and of 256 MB chunks",
		append([]string{"zarrfs", "tensorstore", "Ratio", "zarr-python", "Ratio"}, costColumns...)...)
	for _, name := range []string{"tiny", "small-chunks", "huge-chunks"} {
		t.workloadRow("shapes/"+name, name, func(w *workload) ([]string, error) { return compareFirstRead(w, &ratios{}, &ratios{}) })
	}
}

func compareFirstRead(w *workload, fastest, usual *ratios) ([]string, error) {
	ours, ourErr := w.baseline()
	fast, fastErr := w.tensorstoreBest()
	slow, slowErr := w.bench.peerSeconds(zarrPython, w.array(), "whole", "stream")
	if err := errors.Join(ourErr, fastErr, slowErr); err != nil {
		return nil, err
	}
	return append([]string{
		number(ours.seconds), number(fast), fastest.add(fast, ours.seconds), number(slow), usual.add(slow, ours.seconds),
	}, w.costs(ours)...), nil
}

// comparisonColumns are the titles of what compare returns.
var comparisonColumns = append([]string{"zarrfs", "tensorstore", "Ratio"}, costColumns...)

// compare times a job beside tensorstore's best of some patterns on the array at a location.
func (w *workload) compare(j job, r *ratios, location string, patterns ...string) ([]string, error) {
	theirs, err := w.bench.peerSeconds(tensorstore, location, patterns...)
	if err != nil {
		return nil, err
	}
	ours, err := w.bench.measure(j)
	if err != nil {
		return nil, err
	}
	return append([]string{number(ours.seconds), number(theirs), r.add(theirs, ours.seconds)}, w.costs(ours)...), nil
}
