// Package shuffle undoes the byte and bit shuffles of Blosc and HDF5.
package shuffle

import (
	"encoding/binary"

	"github.com/zarrfs/zarrfs/zarrcore/codec/internal/scratch"
)

// UndoBytes turns src, which holds the first bytes of all items, then their second bytes and so on, into whole
// items. Bytes after the last whole item are copied.
func UndoBytes(dst, src []byte, itemSize int) {
	count := len(src) / itemSize
	if count > 0 {
		var onStack [16][]byte
		planes := onStack[:0]
		for j := range itemSize {
			planes = append(planes, src[j*count:][:count])
		}
		Interleave(dst, planes)
	}
	copy(dst[count*itemSize:], src[count*itemSize:])
}

// Interleave makes items whose byte j comes from planes[j]. The planes are of one length.
func Interleave(dst []byte, planes [][]byte) {
	dst = dst[:len(planes)*len(planes[0])]
	interleavePortable(dst, planes, interleaveVectors(dst, planes))
}

// interleavePortable makes the items from number `first` on.
func interleavePortable(dst []byte, planes [][]byte, first int) {
	size, count := len(planes), len(planes[0])
	if size == 1 {
		copy(dst[first:], planes[0][first:])
		return
	}
	const tile = 1024 // items whose output stays in cache while each group of planes visits it
	for ; first < count; first += tile {
		end := min(first+tile, count)
		j := 0
		for ; j+4 <= size; j += 4 {
			a, b, c, d := planes[j][first:end], planes[j+1][first:end], planes[j+2][first:end], planes[j+3][first:end]
			out := dst[first*size+j:]
			for i := range a {
				binary.LittleEndian.PutUint32(out[i*size:], uint32(a[i])|uint32(b[i])<<8|uint32(c[i])<<16|uint32(d[i])<<24)
			}
		}
		for ; j < size; j++ {
			out := dst[first*size+j:]
			for i, b := range planes[j][first:end] {
				out[i*size] = b
			}
		}
	}
}

// UndoBits turns src, which holds the lowest bits of all items, then their next bits and so on, into whole items.
// The number of items must be a multiple of eight. Bytes after the last whole item are copied.
func UndoBits(dst, src []byte, itemSize int) {
	count := len(src) / itemSize
	rowBytes := count / 8
	// Bits become planes of bytes a tile at a time, and the planes are interleaved while they are in cache.
	tile := max(256, 16<<10/itemSize&^255)
	buffer := scratch.Get(tile * itemSize)
	defer buffer.Release()
	for first := 0; first < count; first += tile {
		n := min(tile, count-first)
		for j := range itemSize {
			plane, rows := buffer.Bytes[j*n:][:n], src[8*j*rowBytes+first/8:]
			done := gatherBitsVectors(plane, rows, rowBytes)
			gatherBitsPortable(plane[done:], rows[done/8:], rowBytes)
		}
		UndoBytes(dst[first*itemSize:], buffer.Bytes[:n*itemSize], itemSize)
	}
	copy(dst[count*itemSize:], src[count*itemSize:])
}

// gatherBitsPortable takes bit b of every byte of a plane from row b of eight.
func gatherBitsPortable(plane, rows []byte, rowBytes int) {
	for i := range len(plane) / 8 {
		x := uint64(rows[i]) | uint64(rows[i+rowBytes])<<8 | uint64(rows[i+2*rowBytes])<<16 | uint64(rows[i+3*rowBytes])<<24 |
			uint64(rows[i+4*rowBytes])<<32 | uint64(rows[i+5*rowBytes])<<40 | uint64(rows[i+6*rowBytes])<<48 | uint64(rows[i+7*rowBytes])<<56
		// Transpose the 8x8 matrix of bits by exchanging its 1x1, 2x2 and 4x4 off-diagonal blocks.
		x = exchangeBits(x, 0x00aa00aa00aa00aa, 7)
		x = exchangeBits(x, 0x0000cccc0000cccc, 14)
		x = exchangeBits(x, 0x00000000f0f0f0f0, 28)
		binary.LittleEndian.PutUint64(plane[8*i:], x)
	}
}

func exchangeBits(x, mask uint64, distance uint) uint64 {
	differ := (x ^ x>>distance) & mask
	return x ^ differ ^ differ<<distance
}
