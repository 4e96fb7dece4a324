package codec

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/pierrec/lz4/v4"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/zarrcore/codec/internal/scratch"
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

// newImagecodecsLZ4 reads a bare block, or with "header" the framing of numcodecs.
func newImagecodecsLZ4(config jsondoc.Object, _ input) (*byteStage, error) {
	if config.Value("header") == true {
		return compressor(decodeLZ4), nil
	}
	return compressor(decodeBareLZ4), nil
}

func decodeBareLZ4(dst, src []byte) (int, error) {
	const greatestRatio = 255
	n, err := lz4.UncompressBlock(src, dst[:len(dst):len(dst)])
	// The library has one error for damage and for a lack of room, so more room is asked for as long as it could help.
	if err != nil && len(dst) < greatestRatio*len(src) {
		return 0, scratch.OverflowError{OrDamage: true}
	}
	return n, err
}
