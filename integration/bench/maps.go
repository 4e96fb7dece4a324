package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing/fstest"
)

// mapGroup places its arrays, whose rows run south if the step is negative.
func mapGroup(step int) []byte {
	return fmt.Appendf(nil, `{"zarr_format":3,"node_type":"group","attributes":{"proj:code":"EPSG:3857","spatial:transform":[10,0,0,0,%d,0]}}`, step)
}

// mapRows time data.geo.tif, for rows that are stored from the north and for rows that have to be turned over.
func mapRows(t *table) {
	for _, name := range []string{"series", "maps", "fortran"} {
		for _, rows := range []struct {
			name, task string
			step       int
		}{{"north-up", "tiff", -10}, {"south-up", "tiff-flipped", 10}} {
			t.workloadRow("formats/"+name+"/data.geo.tif/"+rows.name, name, func(w *workload) ([]string, error) {
				store, err := w.bench.kept(name+"-"+rows.name+".zarr", func(path string) error {
					return errors.Join(os.CopyFS(path, fstest.MapFS{"zarr.json": {Data: mapGroup(rows.step)}}),
						os.Symlink(filepath.Join("..", filepath.Base(w.store), "data"), filepath.Join(path, "data")))
				})
				if err != nil {
					return nil, err
				}
				placed, f := *w, format{"data.geo.tif", rows.task, 0.7}
				placed.store = store
				return placed.streamFormat(f, w.checkWithLibrary(f, "whole"))
			})
		}
	}
}

func sparseMapOpens(b *bench) {
	t := b.table("Opening a map of 10 TB without chunks, and reading its first and last MiB", "Seconds")
	for _, file := range []string{"data.geo.tif", "data.tif", "data.nc"} {
		for _, m := range [][3]string{{"wide", "1,1600000,1600000", "1,512,512"}, {"long", "60000,4600,9200", "1,512,512"}} {
			t.row("sparse/"+m[0]+"/"+file, func() ([]string, error) {
				store, err := b.kept("sparse-"+m[0]+".zarr", func(path string) error {
					array := fmt.Appendf(nil, `{"zarr_format":3,"node_type":"array","shape":[%s],"dimension_names":["time","y","x"],
						"data_type":"float32","fill_value":0,"chunk_key_encoding":"default","attributes":{"units":"K"},
						"chunk_grid":{"name":"regular","configuration":{"chunk_shape":[%s]}},
						"codecs":[{"name":"bytes","configuration":{"endian":"little"}}]}`, m[1], m[2])
					return os.CopyFS(path, fstest.MapFS{"zarr.json": {Data: mapGroup(10)}, "data/zarr.json": {Data: array}})
				})
				if err != nil {
					return nil, err
				}
				r, err := b.measure(job{args: []string{store}, read: func(mountpoint string) (float64, error) {
					return clock(func() error { return readEnds(filepath.Join(mountpoint, "data", file)) })
				}})
				return []string{atMost(r.seconds, 1)}, err
			})
		}
	}
}
