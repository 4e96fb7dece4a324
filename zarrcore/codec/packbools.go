package codec

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/zarrcore/dtype"
)

// The packbits of numcodecs stores the number of padding bits, then the booleans from the highest bit down.

func packedBoolsSize(count int64) int64 { return 1 + (count+7)/8 }

func newPackedBoolsBytes() *byteStage {
	return &byteStage{
		encodedSize: func(decoded bound) bound { return bound{packedBoolsSize(decoded.bytes), decoded.exact} },
		decode:      unpackBools,
	}
}

func newPackedBoolsArray(_ jsondoc.Object, in input) (*arrayStage, error) {
	if in.element.Kind != dtype.Bool {
		return nil, fmt.Errorf("it packs booleans, not elements of type %s", in.element)
	}
	return &arrayStage{
		encoded: dtype.Named("uint8"), rank: 1, sequential: true,
		reshape: func(encoded, shape []int64) error {
			encoded[0] = packedBoolsSize(count(shape))
			return nil
		},
		convert: func(dst, src []byte) error {
			n, err := unpackBools(dst, src)
			if err != nil {
				return err
			}
			return checkCount(int64(n), int64(len(dst)))
		},
	}, nil
}

func unpackBools(dst, src []byte) (int, error) {
	if len(src) == 0 || src[0] > 7 || len(src) == 1 && src[0] != 0 {
		return 0, errors.New("the count of padding bits is missing or wrong")
	}
	n := 8*(len(src)-1) - int(src[0])
	if err := roomFor(dst, n); err != nil {
		return 0, err
	}
	spreadBits(dst[:n], src[1:], true)
	return n, nil
}

// spreadBits makes a byte of dst from each bit of src.
func spreadBits(dst, src []byte, highestFirst bool) {
	for i := 0; i < len(dst); i += 8 {
		// The product holds a copy of the byte every nine bits, so bit 7 of each byte is the next lower bit.
		eight := uint64(src[i/8]) * 0x8040201008040201 >> 7 & 0x0101010101010101
		if !highestFirst {
			eight = bits.ReverseBytes64(eight)
		}
		if len(dst)-i >= 8 {
			binary.LittleEndian.PutUint64(dst[i:], eight)
		} else {
			putLittleEndian(dst[i:], eight)
		}
	}
}
