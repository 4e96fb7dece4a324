package main

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
)

// A granule is a swath of bytes in two chunks, a little shorter than the longest by an amount of its own.
const longestSwath, swathWidth, swathChunk = 64, 100, 32

func swathLength(day int) int { return longestSwath - day%16 }

func swathValue(day int) byte { return byte(1 + day%255) }

func granuleName(day int) string { return fmt.Sprintf("day%05d.zarr", day) }

func (b *bench) scaled(count, least int) int { return max(least, int(float64(count)*b.scale)) }

func (b *bench) granules(count int) (string, error) {
	return b.kept(fmt.Sprint("granules-", count), func(folder string) error {
		for day := range count {
			chunk := string(bytes.Repeat([]byte{swathValue(day)}, swathChunk*swathWidth))
			err := writeFiles(filepath.Join(folder, granuleName(day)), map[string]string{
				".zgroup":      `{"zarr_format":2}`,
				"data/.zattrs": `{"_ARRAY_DIMENSIONS":["line","pixel"]}`,
				"data/.zarray": byteArrayDocument(swathLength(day), swathWidth, swathChunk, swathWidth),
				"data/0.0":     chunk, "data/1.0": chunk,
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func byteArrayDocument(rows, columns, chunkRows, chunkColumns int) string {
	return fmt.Sprintf(`{"zarr_format":2,"shape":[%d,%d],"chunks":[%d,%d],"dtype":"|u1","order":"C",`+
		`"fill_value":0,"compressor":null,"filters":null}`, rows, columns, chunkRows, chunkColumns)
}

func writeFiles(folder string, files map[string]string) error {
	for name, content := range files {
		path := filepath.Join(folder, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
			return err
		}
	}
	return nil
}

// stackArguments stack the first count granules under a folder or URL.
func (b *bench) stackArguments(location string, count int) ([]string, error) {
	var list strings.Builder
	for day := range count {
		fmt.Fprintf(&list, "%s/%s\n", location, granuleName(day))
	}
	path := filepath.Join(b.scratch, "sources.txt")
	return []string{"--stack", "day", "--sources-from", path}, os.WriteFile(path, []byte(list.String()), 0o644)
}

// expectFile compares a small file of the mount with what it must hold.
func expectFile(path string, want []byte) error {
	got, err := os.ReadFile(path)
	if err == nil && !bytes.Equal(got, want) {
		return fmt.Errorf("wrong bytes in %s", path)
	}
	return err
}

func expectDay(mountpoint string, day int) error {
	want := make([]byte, longestSwath*swathWidth)
	copy(want, bytes.Repeat([]byte{swathValue(day)}, swathLength(day)*swathWidth))
	return expectFile(fmt.Sprintf("%s/data/data@%d.raw", mountpoint, day), want)
}

func granuleMounts(b *bench) {
	t := b.table("Stacking granules: mounting, then `stat` of data.raw, which needs the shape of each", growthColumns...)
	for _, place := range []struct {
		name string
		bar  float64
	}{{"disk", 2}, {"30ms", 5}} {
		var g growth
		for _, nominal := range []int{100, 1000, 10_000} {
			t.row(fmt.Sprint("granules/", place.name, "/", nominal), func() ([]string, error) {
				count := b.scaled(nominal, 2)
				location, err := b.granules(count)
				if err != nil {
					return nil, err
				}
				if place.name != "disk" {
					server := httptest.NewServer(bucket(location))
					defer server.Close()
					location = server.URL
				}
				args, err := b.stackArguments(location, count)
				if err != nil {
					return nil, err
				}
				r, err := b.measureOpening(args, func(mountpoint string) error { return expectDay(mountpoint, count-1) })
				times := max(1, float64(nominal)/1000)
				return g.cells(count, r, place.bar*times, 0), err
			})
		}
	}
}

func granuleDay(b *bench) {
	t := b.table("Reading one day of a stack at 30 ms", "zarrfs", "Chunks fetched of that day", "Of other days")
	t.row("granules/one-day", func() ([]string, error) {
		count := b.scaled(1000, 3)
		folder, err := b.granules(count)
		if err != nil {
			return nil, err
		}
		day, granules := count/2, bucket(folder)
		var own, others atomic.Int64
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			switch {
			case !strings.HasSuffix(r.URL.Path, "0"): // metadata
			case strings.Contains(r.URL.Path, granuleName(day)):
				own.Add(1)
			default:
				others.Add(1)
			}
			granules.ServeHTTP(w, r)
		}))
		defer server.Close()
		args, err := b.stackArguments(server.URL, count)
		if err != nil {
			return nil, err
		}
		r, err := b.measure(job{args: args, prepare: statRaw, read: func(mountpoint string) (float64, error) {
			return clock(func() error { return expectDay(mountpoint, day) })
		}})
		runs := float64(b.runs)
		return []string{number(r.seconds), number(float64(own.Load()) / runs), atMost(float64(others.Load())/runs, 0)}, err
	})
}
