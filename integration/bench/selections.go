package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
)

const selectionsScript = "selections.py"

func pointsMonth(b *bench) {
	t := b.table("One point's month as a table, of 1.3 million hourly steps on a server with 30 ms of latency",
		"Seconds", "Chunks of time", "Chunks of data")
	t.row("selections/month", func() ([]string, error) {
		const hours, holding = 31 * 24, 2 // The month lies in two chunks of the data.
		store, err := b.generated(selectionsScript, "hourly")
		if err != nil {
			return nil, err
		}
		var times, data atomic.Int64
		files := bucket(store)
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if strings.HasPrefix(r.URL.Path, "/time/c/") {
				times.Add(1)
			} else if strings.HasPrefix(r.URL.Path, "/t2m/c/") {
				data.Add(1)
			}
			files.ServeHTTP(w, r)
		}))
		defer server.Close()
		var text bytes.Buffer
		seconds, err := b.execute(&text, b.binary, "cat", server.URL, "table@time~2020-07+lat~12+lon~3.csv")
		if lines := bytes.Count(text.Bytes(), []byte("\n")); err == nil && lines != 1+hours {
			err = fmt.Errorf("the table has %d lines", lines)
		}
		return []string{number(seconds), atMost(float64(times.Load()), 4), atMost(float64(data.Load()), holding)}, err
	})
}

func largeTables(b *bench) {
	t := b.table("Copying table.csv, against xarray's `to_dataframe().to_csv()`", "zarrfs", "xarray", "Ratio", "Peak MiB")
	for _, name := range []string{"grid", "stations"} {
		t.row("selections/table/"+name, func() ([]string, error) {
			store, err := b.generated(selectionsScript, "table-"+name)
			if err != nil {
				return nil, err
			}
			copied, written := filepath.Join(b.scratch, "ours.csv"), filepath.Join(b.scratch, "theirs.csv")
			defer os.Remove(copied)
			defer os.Remove(written)
			ours, err := b.measure(job{args: []string{store}, read: func(mountpoint string) (float64, error) {
				return b.execute(nil, "cp", "--force", filepath.Join(mountpoint, "table.csv"), copied)
			}})
			theirs, peerErr := b.median(func() (float64, error) {
				seconds, err := b.python(zarrPython, selectionsScript, store, written)
				if err != nil {
					return 0, err
				}
				return strconv.ParseFloat(strings.TrimSpace(seconds), 64)
			})
			cells := []string{number(ours.seconds), number(theirs), atLeast(theirs/ours.seconds, 5), number(ours.peakMiB)}
			return cells, errors.Join(err, peerErr, sameLineCount(copied, written))
		})
	}
}

func sameLineCount(ours, theirs string) error {
	a, errA := os.ReadFile(ours)
	b, errB := os.ReadFile(theirs)
	if got, want := bytes.Count(a, []byte("\n")), bytes.Count(b, []byte("\n")); errA == nil && errB == nil && got != want {
		return fmt.Errorf("the table has %d lines, and xarray's has %d", got, want)
	}
	return errors.Join(errA, errB)
}

func foldersOfFiles(b *bench) {
	t := b.table("Reading the files of an `each` folder in order, against the same selections by name",
		"Folder", "By name", "Ratio", "Decodes a chunk")
	for _, name := range []string{"maps", "volume"} {
		for _, where := range []string{"local", "remote"} {
			t.workloadRow("selections/each/"+name+"/"+where, name, func(w *workload) ([]string, error) {
				source := w.store
				if where == "remote" {
					server := httptest.NewServer(bucket(w.store))
					defer server.Close()
					source = server.URL
				}
				inFolder := func(out io.Writer, mountpoint string) error {
					folder := filepath.Join(mountpoint, "data/each.raw")
					entries, err := os.ReadDir(folder)
					for i := 0; i < len(entries) && err == nil; i++ {
						err = copyFile(out, filepath.Join(folder, entries[i].Name()), 0)
					}
					return err
				}
				byName := func(out io.Writer, mountpoint string) (err error) {
					for i := int64(0); i < w.Shape[0] && err == nil; i++ {
						err = copyFile(out, filepath.Join(mountpoint, fmt.Sprintf("data/data@%d.raw", i)), 0)
					}
					return err
				}
				var results [2]result
				for i, extract := range []extractor{inFolder, byName} {
					j := w.extractorJob(extract, "whole")
					j.args = []string{source}
					var err error
					if results[i], err = b.measure(j); err != nil {
						return nil, err
					}
				}
				folder, named := results[0], results[1]
				return []string{number(folder.seconds), number(named.seconds), atLeast(named.seconds/folder.seconds, 1), number(w.decodes(folder))}, nil
			})
		}
	}
}
