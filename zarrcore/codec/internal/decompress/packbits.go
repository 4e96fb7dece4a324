package decompress

import (
	"github.com/zarrfs/zarrfs/zarrcore/codec/internal/scratch"
	"github.com/zarrfs/zarrfs/zarrcore/strided"
)

// PackBits writes TIFF's run-length encoding to dst and returns the size.
func PackBits(dst, src []byte) (int, error) {
	out := 0
	for len(src) > 0 {
		control := int(int8(src[0]))
		src = src[1:]
		// Writers pad a strip to an even length with a zero.
		if control == -128 || control == 0 && len(src) == 0 {
			continue
		}
		stored, length := control+1, control+1
		if control < 0 {
			stored, length = 1, 1-control
		}
		switch {
		case stored > len(src):
			return 0, errTruncated
		case length > len(dst)-out:
			return 0, scratch.OverflowError{}
		case control < 0:
			strided.Repeat(dst[out:out+length], src[:1])
		default:
			copy(dst[out:], src[:length])
		}
		src, out = src[stored:], out+length
	}
	return out, nil
}
