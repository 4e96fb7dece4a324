package main

import "time"

func secondRead(b *bench) {
	t := b.table("A second read of data.raw, at once and after the ttl, against `stream`", comparisonColumns...)
	moments := []struct {
		name  string
		pause time.Duration
		ratios
	}{
		{"at-once", 0, ratios{name: "at once", eachBar: 2, meanBar: 4}},
		{"after-ttl", 1500 * time.Millisecond, ratios{name: "after the ttl", eachBar: 2, meanBar: 4}},
	}
	for _, name := range sixStores {
		for i := range moments {
			moment := &moments[i]
			t.workloadRow("second/"+name+"/"+moment.name, name, func(w *workload) ([]string, error) {
				j := w.rawJob(w.store)
				j.prepare = func(mountpoint string) (float64, error) {
					defer time.Sleep(moment.pause)
					return j.read(mountpoint)
				}
				return w.compare(j, &moment.ratios, w.array(), "stream")
			})
		}
	}
	for _, moment := range moments {
		moment.printMean()
	}
}
