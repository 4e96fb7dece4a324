package main

func smallReads(b *bench) {
	t := b.table("2,000 random reads of 512 elements, against `points`", comparisonColumns...)
	r := ratios{name: "against tensorstore", eachBar: 1.25, meanBar: 2.5}
	for _, name := range sixStores {
		t.workloadRow("points/"+name, name, func(w *workload) ([]string, error) {
			return w.compare(w.extractorJob(w.points, "points"), &r, w.array(), "points")
		})
	}
	r.printMean()
}
