package blosc

import (
	"errors"

	"github.com/zarrfs/zarrfs/zarrcore/strided"
)

// fillSpecial fills dst with the bytes of a special chunk from an offset on. The body is what follows its header.
func (h *header) fillSpecial(dst []byte, offset int, body []byte) error {
	var item []byte
	switch {
	case h.special == specialZeros:
		clear(dst)
		return nil
	case h.special == specialValue:
		item = body
	case h.special == specialNaNs && h.itemSize == 4:
		item = []byte{0, 0, 0xc0, 0x7f}
	case h.special == specialNaNs && h.itemSize == 8:
		item = []byte{0, 0, 0, 0, 0, 0, 0xf8, 0x7f}
	}
	if len(item) == 0 || h.size%len(item) != 0 {
		return errors.New("the repeated value does not suit the chunk's size")
	}
	dst = dst[copy(dst, item[offset%len(item):]):]
	whole := len(dst) - len(dst)%len(item)
	strided.Repeat(dst[:whole], item)
	copy(dst[whole:], item)
	return nil
}
