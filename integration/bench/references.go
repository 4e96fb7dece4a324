package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// The referenced array is of bytes, and its chunks are ranges of one target that each repeat one value.
const chunksAcross, referencedBytes, distinctChunks = 1000, 256, 251

func referenceMounts(b *bench) {
	t := b.table("A kerchunk reference file: mounting, then `stat` of data.raw", growthColumns...)
	var g growth
	for _, nominal := range []int{100_000, 1_000_000, 10_000_000} {
		t.row(fmt.Sprint("references/", nominal), func() ([]string, error) {
			rows := b.scaled(nominal/chunksAcross, 1)
			count := rows * chunksAcross
			folder, err := b.kept(fmt.Sprint("references-", count), func(folder string) error { return writeReferences(folder, rows) })
			if err == nil {
				err = pullIntoPageCache(folder)
			}
			if err != nil {
				return nil, err
			}
			r, err := b.measureOpening([]string{filepath.Join(folder, "references.json")}, func(mountpoint string) error {
				return expectFile(fmt.Sprintf("%s/data/c/%d/%d", mountpoint, rows-1, chunksAcross-1), referencedChunk(count-1))
			})
			millions := max(1, float64(nominal)/1e6)
			return g.cells(count, r, 5*millions, 400*millions), err
		})
	}
}

func referencedChunk(i int) []byte {
	return bytes.Repeat([]byte{byte(1 + i%distinctChunks)}, referencedBytes)
}

func referencedTarget() (target []byte) {
	for i := range distinctChunks {
		target = append(target, referencedChunk(i)...)
	}
	return target
}

func writeReferences(folder string, rows int) error {
	if err := writeFiles(folder, map[string]string{"granule.bin": string(referencedTarget())}); err != nil {
		return err
	}
	file, err := os.Create(filepath.Join(folder, "references.json"))
	if err != nil {
		return err
	}
	out := bufio.NewWriter(file)
	fmt.Fprintf(out, `{"version":1,"refs":{".zgroup":{"zarr_format":2},"data/.zarray":%q`,
		byteArrayDocument(rows, chunksAcross*referencedBytes, 1, referencedBytes))
	for i := range rows * chunksAcross {
		fmt.Fprintf(out, `,"data/%d.%d":["granule.bin",%d,%d]`, i/chunksAcross, i%chunksAcross, i%distinctChunks*referencedBytes, referencedBytes)
	}
	fmt.Fprintln(out, "}}")
	return errors.Join(out.Flush(), file.Close())
}
