package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/zarrfs/zarrfs/store/icechunk/icechunktest"
)

func icechunkSpeed(b *bench) {
	t := b.table("An Icechunk repository against the same array as plain Zarr: `dd bs=1M` of data.raw",
		append([]string{"Icechunk", "Plain Zarr", "Ratio"}, costColumns...)...)
	for _, name := range []string{"series", "volume", "small-chunks"} {
		t.workloadRow("icechunk/"+name, name, func(w *workload) ([]string, error) {
			folder, err := b.kept(name+".icechunk", func(folder string) error { return importStore(folder, w.store) })
			if err == nil {
				err = pullIntoPageCache(folder)
			}
			if err != nil {
				return nil, err
			}
			plain, plainErr := w.baseline()
			ours, err := b.measure(w.rawJob(folder))
			cells := []string{number(ours.seconds), number(plain.seconds), atLeast(plain.seconds/ours.seconds, 0.9)}
			return append(cells, w.costs(ours)...), errors.Join(plainErr, err)
		})
	}
}

// writeRepository gives write a repository of format 2 in a folder.
func writeRepository(folder string, write func(*icechunktest.Repository) error) error {
	var failure error
	err := write(&icechunktest.Repository{Format: 2, Put: func(key string, data []byte) {
		path := filepath.Join(folder, key)
		failure = cmp.Or(failure, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, data, 0o644))
	}})
	return errors.Join(err, failure)
}

// importStore writes a repository that has the chunks of a Zarr store of version 3 as native ones.
func importStore(folder, store string) error {
	return writeRepository(folder, func(r *icechunktest.Repository) (err error) {
		root := os.DirFS(store)
		nodes := r.Nodes(func(yield func(string, []byte) bool) {
			err = fs.WalkDir(root, ".", func(key string, entry fs.DirEntry, err error) error {
				if err != nil || entry.IsDir() {
					return err
				}
				data, err := fs.ReadFile(root, key)
				yield(key, data)
				return err
			})
		}, r.Native)
		r.Commit("main", nodes...)
		return err
	})
}

func icechunkManifests(b *bench) {
	const memoryMiB, overheadMiB = 256, 128
	t := b.table("Virtual chunks of an Icechunk repository, under `--memory 256MiB`: mounting, then a chunk from each manifest",
		"References", "Manifests", "Seconds", "Peak MiB")
	for _, c := range []struct {
		name                  string
		references, manifests int
	}{{"million", 1e6, 1}, {"ten-million", 1e7, 1}, {"ten-million-split", 1e7, 10}} {
		t.row("icechunk/"+c.name, func() ([]string, error) {
			rowsEach := b.scaled(c.references/c.manifests/chunksAcross, 1)
			folder, err := b.kept("icechunk-"+c.name, func(folder string) error { return writeVirtual(folder, c.manifests, rowsEach) })
			if err == nil {
				err = pullIntoPageCache(folder)
			}
			if err != nil {
				return nil, err
			}
			r, err := b.measure(job{
				args:          []string{"--memory", fmt.Sprint(memoryMiB, "MiB"), "--map-target", virtualPrefix + "=" + folder, folder},
				countMounting: true,
				read: func(mountpoint string) (float64, error) {
					return clock(func() (err error) {
						for row := rowsEach - 1; row < c.manifests*rowsEach && err == nil; row += rowsEach {
							err = expectFile(fmt.Sprintf("%s/data/c/%d/0", mountpoint, row), referencedChunk(row*chunksAcross))
						}
						return err
					})
				},
			})
			return []string{
				fmt.Sprint(c.manifests * rowsEach * chunksAcross), fmt.Sprint(c.manifests),
				atMost(r.seconds, float64(c.references)/1e6), atMost(r.peakMiB, memoryMiB+overheadMiB),
			}, err
		})
	}
}

const virtualPrefix = "s3://granules/"

// writeVirtual writes the array of writeReferences as virtual chunks, with their target in the same folder.
func writeVirtual(folder string, manifests, rowsEach int) error {
	return writeRepository(folder, func(r *icechunktest.Repository) error {
		r.Put("granule.bin", referencedTarget())
		array := icechunktest.Node{Path: "data", Rank: 2, Document: fmt.Appendf(nil,
			`{"zarr_format":3,"node_type":"array","shape":[%d,%d],"data_type":"uint8","fill_value":0,"codecs":[{"name":"bytes"}],`+
				`"chunk_grid":{"name":"regular","configuration":{"chunk_shape":[1,%d]}},"chunk_key_encoding":{"name":"default"}}`,
			manifests*rowsEach, chunksAcross*referencedBytes, referencedBytes)}
		for m := range manifests {
			array.Manifests = append(array.Manifests, r.Manifest("data", func(yield func(icechunktest.Chunk) bool) {
				for i := m * rowsEach * chunksAcross; i < (m+1)*rowsEach*chunksAcross; i++ {
					yield(icechunktest.Chunk{
						Position: []uint32{uint32(i / chunksAcross), uint32(i % chunksAcross)},
						URL:      virtualPrefix + "granule.bin", Offset: uint64(i % distinctChunks * referencedBytes), Length: referencedBytes,
					})
				}
			}))
		}
		r.Commit("main", array)
		return nil
	})
}
