package decompress

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/bits"

	"github.com/zarrfs/zarrfs/zarrcore/codec/internal/scratch"
)

const (
	lzwClear     = 256
	lzwEnd       = 257
	lzwFirstFree = 258
	lzwCodes     = 1 << 12
)

var errLZW = errors.New("the stream is damaged")

// LZW writes a stream of TIFF's LZW to dst and returns the size. Some writers leave out the end code, so the end of
// the input ends the stream too. It may spoil the rest of dst.
//
// Every string of the table is a code's output and the byte after it, so the table only points into dst. That makes
// this several times faster than the libraries' streaming readers.
func LZW(dst, src []byte) (int, error) {
	// A stream starts with a clear code. Before TIFF 6 it was packed from the lowest bit, and codes widened later.
	old := len(src) >= 2 && src[0] == 0 && src[1]&1 == 1
	if !old && (len(src) < 2 || src[0] != lzwClear>>1 || src[1]>>7 != 0) {
		return 0, errors.New("the stream does not start with a clear code")
	}
	early := uint(1)
	if old {
		early = 0
	}
	// The string of a code reaches from its own start to the next code's, inclusive.
	var starts [lzwCodes + 1]uint32
	out, free := 0, uint(lzwEnd)
	for position := uint(0); ; {
		width := uint(min(12, bits.Len(free+early)))
		if position+width > 8*uint(len(src)) {
			return out, nil
		}
		code := lzwCode(src, position, width, old)
		position += width
		// After a clear code, `free` starts one short, since the first code adds no string.
		if free < lzwCodes {
			free++
			starts[free] = uint32(out)
		}
		switch {
		case code < lzwClear && out < len(dst):
			dst[out] = byte(code)
			out++
		case code == lzwClear:
			free = lzwEnd
		case code == lzwEnd, code == 0 && len(bytes.TrimLeft(src[(position+7)/8:], "\x00")) == 0:
			return out, nil // zeros after a full output are padding
		case code < lzwClear:
			return 0, scratch.OverflowError{}
		case code >= free:
			return 0, errLZW
		default:
			from, last := int(starts[code]), int(starts[code+1])
			end := out + last - from + 1
			if end > len(dst) {
				return 0, scratch.OverflowError{}
			}
			if last-from <= 16 && out+16 <= len(dst) {
				*(*[16]byte)(dst[out:]) = [16]byte(dst[from:])
			} else {
				copy(dst[out:], dst[from:last])
			}
			dst[end-1] = dst[last] // which may be the first byte just written
			out = end
		}
	}
}

// lzwCode reads the code at a position in bits.
func lzwCode(src []byte, position, width uint, lowestFirst bool) uint {
	var word [4]byte
	if rest := src[position/8:]; len(rest) >= len(word) {
		word = [4]byte(rest)
	} else {
		copy(word[:], rest)
	}
	if lowestFirst {
		return uint(binary.LittleEndian.Uint32(word[:])>>(position%8)) & (1<<width - 1)
	}
	return uint(binary.BigEndian.Uint32(word[:]) << (position % 8) >> ((32 - width) % 32))
}
