package strided

import (
	"encoding/binary"
	"slices"
)

// Swap copies src to dst, reversing the bytes of each unit of `width`. The two are the same memory or
// do not overlap, and src is a whole number of units.
func Swap(dst, src []byte, width int) {
	dst = dst[:len(src)]
	done := swapVectors(dst, src, width)
	swapPortable(dst[done:], src[done:], width)
}

func swapPortable(dst, src []byte, width int) {
	switch width {
	case 2:
		for i := 0; i+2 <= len(src); i += 2 {
			binary.LittleEndian.PutUint16(dst[i:], binary.BigEndian.Uint16(src[i:]))
		}
	case 4:
		for i := 0; i+4 <= len(src); i += 4 {
			binary.LittleEndian.PutUint32(dst[i:], binary.BigEndian.Uint32(src[i:]))
		}
	case 8:
		for i := 0; i+8 <= len(src); i += 8 {
			binary.LittleEndian.PutUint64(dst[i:], binary.BigEndian.Uint64(src[i:]))
		}
	default:
		copy(dst, src)
		for i := 0; i+width <= len(src); i += width {
			slices.Reverse(dst[i : i+width])
		}
	}
}
