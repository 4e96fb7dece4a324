package netcdf

import (
	"math"
	"slices"

	"github.com/zarrfs/zarrfs/internal/intmath"
	"github.com/zarrfs/zarrfs/view/netcdf/hdf5"
)

// HDF5 reads whole chunks, and spends kilobytes of memory on each. So its chunks
// are thin slices of Zarr's: a reader of one time step or of one point moves
// little else.
const (
	idealSlice    = 48 << 10
	smallestSlice = 4 << 10
	largestSlice  = 1 << 20 // what the library's default chunk cache holds
	// Zarr chunks below this size are gathered into larger blocks.
	smallestBlock = 16 << 10
	// A variable up to this size is read at once, however it is chunked.
	smallVariable = 256 << 10
)

// isRowMajor tells whether an array is as well served without chunks: it is
// small, or each of its Zarr chunks is one run of the row-major order.
func isRowMajor(shape, chunk []int64, elementSize int) bool {
	if hdf5.Bytes(shape, elementSize) <= smallVariable {
		return true
	}
	thick := false
	for axis, length := range shape {
		if thick && chunk[axis] < length {
			return false
		}
		thick = thick || min(chunk[axis], length) > 1
	}
	return true
}

// planChunks cuts an array that is not empty into blocks, which are its Zarr chunks where possible, and those into slices.
func planChunks(shape, chunk []int64, elementSize int) hdf5.Chunks {
	block := gather(shape, chunk, elementSize)
	// Slices are 1 thick up to the first axis whose rows are small enough.
	axis := 0
	for axis < len(block)-1 && hdf5.Bytes(block[axis+1:], elementSize) > 2*idealSlice {
		axis++
	}
	row := hdf5.Bytes(block[axis+1:], elementSize)
	thickness := evenThickness(block[axis], row)
	if block[axis] < shape[axis] {
		if divisor, ok := dividingThickness(block[axis], row); ok {
			thickness = divisor
		}
	}
	c := sliceBlock(block, axis, thickness)
	// A block that is deep as well as one of many in a map was chunked for series. Going through a small one would set off the
	// kernel's readahead across many neighbours. So its slices lie in the order of the maps: a reader of one point jumps from
	// slice to slice, and a reader of steps goes straight through.
	deep := slices.ContainsFunc(block[:max(len(block)-2, 1)], func(edge int64) bool { return edge > 1 })
	if deep && !isRowMajor(shape, block, elementSize) && hdf5.Bytes(block, elementSize) < hdf5.KernelReadahead {
		c.Block = slices.Clone(c.Shape)
	}
	return c
}

// planRows cuts an array along its first axis only, so that its elements stay in row-major order.
func planRows(shape []int64, elementSize int) hdf5.Chunks {
	return sliceBlock(shape, 0, evenThickness(shape[0], hdf5.Bytes(shape[1:], elementSize)))
}

// gather returns the Zarr chunk within the array, grown from the last axis if it is tiny.
func gather(shape, chunk []int64, elementSize int) []int64 {
	block := make([]int64, len(shape))
	for axis, length := range shape {
		block[axis] = min(chunk[axis], length)
	}
	for axis := range slices.Backward(block) {
		if size := hdf5.Bytes(block, elementSize); size < smallestBlock {
			block[axis] = min(block[axis]*intmath.CeilDiv(smallestBlock, size), shape[axis])
		}
	}
	return block
}

// sliceBlock pads a block to a whole number of slices.
func sliceBlock(block []int64, axis int, thickness int64) hdf5.Chunks {
	c := hdf5.Chunks{Shape: slices.Clone(block), Block: slices.Clone(block)}
	for leading := range axis {
		c.Shape[leading] = 1
	}
	c.Shape[axis] = thickness
	c.Block[axis] = intmath.RoundUp(block[axis], thickness)
	return c
}

// evenThickness cuts an edge into slices near the ideal size, with little padding.
func evenThickness(edge, row int64) int64 {
	return intmath.CeilDiv(edge, intmath.CeilDiv(edge, max(idealSlice/row, 1)))
}

// dividingThickness finds the divisor of an edge whose slices are nearest the
// ideal size. With one, blocks keep in step with Zarr's chunks.
func dividingThickness(edge, row int64) (thickness int64, ok bool) {
	best := math.MaxFloat64
	for n := intmath.CeilDiv(smallestSlice, row); n <= min(edge, largestSlice/row); n++ {
		if edge%n != 0 {
			continue
		}
		size := float64(n * row)
		if distance := max(size/idealSlice, idealSlice/size); distance < best {
			thickness, best = n, distance
		}
	}
	return thickness, thickness > 0
}
