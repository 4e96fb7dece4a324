package harness

import (
	"encoding/binary"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/klauspost/compress/zstd"
)

// Array is a Zarr v3 array of uint32 with the dimensions y and x, whose values follow from their places.
type Array struct {
	Rows, Columns           int
	ChunkRows, ChunkColumns int
	// Seed makes other values.
	Seed uint32
}

// WriteGroup makes a folder a Zarr v3 group.
func WriteGroup(t testing.TB, folder string) {
	t.Helper()
	WriteFile(t, filepath.Join(folder, "zarr.json"), []byte(`{"zarr_format": 3, "node_type": "group"}`))
}

// Write stores the array in a folder, the metadata last.
func (a Array) Write(t testing.TB, folder string) {
	t.Helper()
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1))
	if err != nil {
		t.Fatal(err)
	}
	for i := 0; i*a.ChunkRows < a.Rows; i++ {
		for j := 0; j*a.ChunkColumns < a.Columns; j++ {
			WriteFile(t, filepath.Join(folder, fmt.Sprintf("c/%d/%d", i, j)), encoder.EncodeAll(a.Chunk(i, j), nil))
		}
	}
	a.WriteMetadata(t, folder)
}

// WriteMetadata stores the array without chunks, so that it reads as zeros.
func (a Array) WriteMetadata(t testing.TB, folder string) {
	t.Helper()
	WriteFile(t, filepath.Join(folder, "zarr.json"), fmt.Appendf(nil, `{
  "zarr_format": 3, "node_type": "array", "shape": [%d, %d], "dimension_names": ["y", "x"],
  "data_type": "uint32", "fill_value": 0, "chunk_key_encoding": {"name": "default"},
  "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": [%d, %d]}},
  "codecs": [{"name": "bytes", "configuration": {"endian": "little"}}, {"name": "zstd", "configuration": {"level": 1}}]
}`, a.Rows, a.Columns, a.ChunkRows, a.ChunkColumns))
}

// Raw returns the values in row-major order.
func (a Array) Raw() []byte { return table(a.Rows, a.Columns, a.value) }

// RawColumnMajor returns the values in column-major order.
func (a Array) RawColumnMajor() []byte {
	return table(a.Columns, a.Rows, func(x, y int) uint32 { return a.value(y, x) })
}

// Chunk returns the values of one chunk, padded.
func (a Array) Chunk(i, j int) []byte {
	return table(a.ChunkRows, a.ChunkColumns, func(y, x int) uint32 { return a.value(i*a.ChunkRows+y, j*a.ChunkColumns+x) })
}

func (a Array) value(y, x int) uint32 {
	if y >= a.Rows || x >= a.Columns {
		return 0
	}
	return uint32(y*a.Columns+x+1) ^ a.Seed<<24
}

func table(rows, columns int, value func(y, x int) uint32) []byte {
	data := make([]byte, 0, 4*rows*columns)
	for y := range rows {
		for x := range columns {
			data = binary.LittleEndian.AppendUint32(data, value(y, x))
		}
	}
	return data
}
