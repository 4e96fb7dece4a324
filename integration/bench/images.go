package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing/fstest"
)

// imageRows time the files that reorder an array: colour from planes and from whole pixels, and a volume stored as x, y, z.
func imageRows(t *table) {
	for _, row := range []struct {
		workload, order string
		formats         []format
	}{
		{"slide", "channels-last", []format{{"data.slide.tif", "tiff", 0.7}, {"data.ome.tif", "tiff", 0.7}, {"data.tif", "", 0.7}}},
		{"photo", "whole", []format{{"data.slide.tif", "tiff", 0.7}, {"data.ome.tif", "tiff", 0.7}, {"data.tif", "", 0.7}}},
		{"xyz", "column-major", []format{{"data.nii", "", 0.7}, {"data.tif", "", 0.7}}},
	} {
		for _, f := range row.formats {
			t.workloadRow("formats/"+row.workload+"/"+f.file, row.workload, func(w *workload) ([]string, error) {
				return w.streamFormat(f, w.checkFormat(f, row.order))
			})
		}
	}
}

// sparseImages are OME-Zarr images of 10 TB without a chunk.
var sparseImages = []struct {
	name, axes, shape, chunks, dataType, scale string
	files                                      []string
}{
	{"slide", `"y","x","c"`, "1800000,1900000,3", "512,512,3", "uint8", "0.25,0.25,1", []string{"data.slide.tif", "data.ome.tif", "0/data.tif"}},
	{"volume", `"c","z","y","x"`, "2,2500,32000,32000", "1,64,64,64", "uint16", "1,2,0.5,0.5",
		[]string{"data.ome.tif", "0/data.tif", "0/data.nii", "0/data.nrrd", "0/data.mrc"}},
}

func sparseImageOpens(b *bench) {
	t := b.table("Opening an image of 10 TB without chunks, and reading its first and last MiB", "Seconds")
	for _, image := range sparseImages {
		for _, file := range image.files {
			t.row("sparse/"+image.name+"/"+file, func() ([]string, error) {
				store, err := b.kept("sparse-"+image.name+".zarr", func(path string) error {
					group := fmt.Sprintf(`{"zarr_format":3,"node_type":"group","attributes":{"ome":{"multiscales":[{"axes":[%s],"datasets":[{"path":"0",
						"coordinateTransformations":[{"type":"scale","scale":[%s]},{"type":"translation","translation":[%[2]s]}]}]}]}}}`, image.axes, image.scale)
					array := fmt.Sprintf(`{"zarr_format":3,"node_type":"array","shape":[%s],"data_type":%q,"fill_value":0,"chunk_key_encoding":"default",
						"chunk_grid":{"name":"regular","configuration":{"chunk_shape":[%s]}},
						"codecs":[{"name":"bytes","configuration":{"endian":"little"}}]}`, image.shape, image.dataType, image.chunks)
					return os.CopyFS(path, fstest.MapFS{"zarr.json": {Data: []byte(group)}, "0/zarr.json": {Data: []byte(array)}})
				})
				if err != nil {
					return nil, err
				}
				r, err := b.measure(job{args: []string{store}, read: func(mountpoint string) (float64, error) {
					return clock(func() error { return readEnds(filepath.Join(mountpoint, file)) })
				}})
				return []string{atMost(r.seconds, 1)}, err
			})
		}
	}
}

func readEnds(path string) error {
	const length = 1 << 20
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	buffer := make([]byte, length)
	if _, err := io.ReadFull(file, buffer); err != nil {
		return err
	}
	if end, err := file.Seek(-length, io.SeekEnd); err != nil || end < 1e13 {
		return errors.Join(err, fmt.Errorf("%s ends at %d, short of 10 TB", path, end))
	}
	_, err = io.ReadFull(file, buffer)
	return err
}
