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
	copy(dst[done:], src[done:])
	SwapEvery(dst[done:], width, width)
}

// SwapEvery reverses, in place, the `width` bytes at each multiple of the stride.
func SwapEvery(data []byte, width, stride int) {
	switch width {
	case 2:
		for i := 0; i+2 <= len(data); i += stride {
			binary.LittleEndian.PutUint16(data[i:], binary.BigEndian.Uint16(data[i:]))
		}
	case 4:
		for i := 0; i+4 <= len(data); i += stride {
			binary.LittleEndian.PutUint32(data[i:], binary.BigEndian.Uint32(data[i:]))
		}
	case 8:
		for i := 0; i+8 <= len(data); i += stride {
			binary.LittleEndian.PutUint64(data[i:], binary.BigEndian.Uint64(data[i:]))
		}
	default:
		for i := 0; i+width <= len(data); i += stride {
			slices.Reverse(data[i : i+width])
		}
	}
}
