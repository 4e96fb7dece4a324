package codec

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/pierrec/lz4/v4"
)

// decodeLZ4 reads the framing of numcodecs: the decoded size, then one LZ4 block.
func decodeLZ4(dst, src []byte) (int, error) {
	if len(src) < 4 {
		return 0, errors.New("the data ends before its size")
	}
	size := int(binary.LittleEndian.Uint32(src))
	if err := roomFor(dst, size); err != nil || size == 0 {
		return 0, err
	}
	n, err := lz4.UncompressBlock(src[4:], dst[:size:size])
	if err == nil && n != size {
		err = fmt.Errorf("the data decodes to %d bytes, but claims %d", n, size)
	}
	return n, err
}
