package strided

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

// useAVX2 is a variable so that tests can compare the kernels with the portable code.
var useAVX2 = cpu.X86.HasAVX2

const vectorBytes = 32

//go:noescape
func copyRowsAVX2(dst, src unsafe.Pointer, rows, dstStride, srcStride, run int)

//go:noescape
func swapAVX2(dst, src *byte, length int, pattern *[16]byte)

// Each of these transposes a strip of square blocks that lie side by side in dst, and one below another in src.

//go:noescape
func transpose1AVX2(dst, src unsafe.Pointer, blocks, dstStride, srcStride int)

//go:noescape
func transpose2AVX2(dst, src unsafe.Pointer, blocks, dstStride, srcStride int)

//go:noescape
func transpose4AVX2(dst, src unsafe.Pointer, blocks, dstStride, srcStride int)

//go:noescape
func transpose8AVX2(dst, src unsafe.Pointer, blocks, dstStride, srcStride int)

func copyRows(dst, src unsafe.Pointer, rows axis, run int) {
	const longRow = 2048 // from here on the runtime's copy is as good
	if !useAVX2 || run < vectorBytes/2 || run > longRow {
		copyRowsPortable(dst, src, rows, run)
		return
	}
	copyRowsAVX2(dst, src, rows.count, rows.dst, rows.src, run)
}

// transposeBlocks transposes as much of a plane as whole blocks cover, and says how much that is.
// Items are dense along the outer axis in src, and along the inner axis in dst.
func transposeBlocks(dst, src unsafe.Pointer, outer, inner axis, itemSize int) (rows, columns int) {
	const edge = 8
	rows, columns = outer.count&^(edge-1), inner.count&^(edge-1)
	if !useAVX2 || itemSize > 8 || itemSize&(itemSize-1) != 0 || columns == 0 {
		return 0, 0
	}
	for j := 0; j < columns; j += stripItems {
		blocks := min(stripItems, columns-j) / edge
		for i := 0; i < rows; i += edge {
			to, from := unsafe.Add(dst, i*outer.dst+j*itemSize), unsafe.Add(src, i*itemSize+j*inner.src)
			switch itemSize {
			case 1:
				transpose1AVX2(to, from, blocks, outer.dst, inner.src)
			case 2:
				transpose2AVX2(to, from, blocks, outer.dst, inner.src)
			case 4:
				transpose4AVX2(to, from, blocks, outer.dst, inner.src)
			default:
				transpose8AVX2(to, from, blocks, outer.dst, inner.src)
			}
		}
	}
	return rows, columns
}

// stripItems is how many rows of src are read side by side; a cache line of each should stay in cache.
const stripItems = 128

var swapPatterns = [...][16]byte{
	2: {1, 0, 3, 2, 5, 4, 7, 6, 9, 8, 11, 10, 13, 12, 15, 14},
	4: {3, 2, 1, 0, 7, 6, 5, 4, 11, 10, 9, 8, 15, 14, 13, 12},
	8: {7, 6, 5, 4, 3, 2, 1, 0, 15, 14, 13, 12, 11, 10, 9, 8},
}

// swapVectors swaps as many bytes as whole vectors cover, and says how many that is.
func swapVectors(dst, src []byte, width int) (done int) {
	done = len(src) &^ (vectorBytes - 1)
	if !useAVX2 || done == 0 || width != 2 && width != 4 && width != 8 {
		return 0
	}
	swapAVX2(&dst[0], &src[0], done, &swapPatterns[width])
	return done
}
