package harness

import (
	"path/filepath"
	"testing"

	"github.com/zarrfs/zarrfs/zarrcore/zarrtest"
)

// Array is the zarrtest.Array that most tests through a mount need: a table with the dimensions y and x,
// compressed with zstd, whose values count from 1 and whose fill value is 0.
type Array struct {
	Rows, Columns           int
	ChunkRows, ChunkColumns int
	// Seed makes other values.
	Seed uint32
}

func (a Array) stored() zarrtest.Array {
	return zarrtest.Array{
		Shape: []int64{int64(a.Rows), int64(a.Columns)}, Chunk: []int64{int64(a.ChunkRows), int64(a.ChunkColumns)},
		Dimensions: []string{"y", "x"}, Zstd: true, ZeroFill: true, Salt: a.Seed<<24 + 1 - zarrtest.FirstValue,
	}
}

// WriteGroup makes a folder a Zarr v3 group.
func WriteGroup(t testing.TB, folder string) {
	t.Helper()
	WriteFile(t, filepath.Join(folder, "zarr.json"), zarrtest.Group())
}

// Write stores the array in a folder, the metadata last.
func (a Array) Write(t testing.TB, folder string) {
	t.Helper()
	a.stored().WriteChunks(func(key string, data []byte) { WriteFile(t, key, data) }, folder)
	a.WriteMetadata(t, folder)
}

// WriteMetadata stores the array without chunks, so that it reads as zeros.
func (a Array) WriteMetadata(t testing.TB, folder string) {
	t.Helper()
	WriteFile(t, filepath.Join(folder, "zarr.json"), a.stored().Metadata())
}

// Raw returns the values in row-major order.
func (a Array) Raw() []byte { return a.stored().Raw() }

// RawColumnMajor returns the values in column-major order.
func (a Array) RawColumnMajor() []byte {
	stored := a.stored()
	return stored.Box([]int64{0, 0}, stored.Shape, 1, 0)
}

// Chunk returns the values of one chunk, padded.
func (a Array) Chunk(i, j int) []byte {
	stored := a.stored()
	return stored.Box([]int64{int64(i * a.ChunkRows), int64(j * a.ChunkColumns)}, stored.Chunk)
}
