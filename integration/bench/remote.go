package main

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"time"

	"github.com/zarrfs/zarrfs/integration/slowstore"
)

// bucket serves a folder as a bucket feels: 30 ms to the first byte, then 80 MB/s a reply.
func bucket(folder string) http.Handler {
	return slowstore.Handler(folder, slowstore.Options{Latency: 30 * time.Millisecond, Rate: 80e6})
}

func remoteRead(b *bench) {
	t := b.table("data.raw from a server with 30 ms of latency and 80 MB/s a reply, against `whole`", comparisonColumns...)
	r := ratios{name: "against tensorstore", eachBar: 0.9, meanBar: 1.1}
	for _, name := range []string{"maps", "series", "volume"} {
		t.workloadRow("remote/"+name, name, func(w *workload) ([]string, error) {
			server := httptest.NewServer(bucket(b.stores))
			defer server.Close()
			url := server.URL + "/" + filepath.Base(w.store)
			return w.compare(w.rawJob(url), &r, url+"/data", "whole")
		})
	}
	r.printMean()

	t = b.table("The same under `--memory 64MiB`", "zarrfs", "With the default", "Times as long", "Peak MiB")
	t.workloadRow("remote/maps/64MiB", "maps", func(w *workload) ([]string, error) {
		server := httptest.NewServer(bucket(b.stores))
		defer server.Close()
		url := server.URL + "/" + filepath.Base(w.store)
		small, smallErr := b.measure(w.rawJob("--memory", "64MiB", url))
		usual, usualErr := b.measure(w.rawJob(url))
		return []string{
			number(small.seconds), number(usual.seconds), atMost(small.seconds/usual.seconds, 4), atMost(small.peakMiB, 64+128),
		}, errors.Join(smallErr, usualErr)
	})
}
