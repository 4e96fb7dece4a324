package codec

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
)

// framedStrings is vlen-utf8 and vlen-bytes: a count, then each element's length and content.
type framedStrings struct{ stringItems }

const prefixBytes = 4

func newFramedStrings(_ jsondoc.Object, in input) (serializer, error) {
	items, err := newStringItems(in.element)
	return framedStrings{items}, err
}

func (f framedStrings) size(w *work, shape []int64) (bound, error) {
	return atMost(f.limit(w, shape) + prefixBytes), nil
}

func (f framedStrings) decode(w *work, dst, src []byte, shape []int64) ([]byte, error) {
	if len(src) < prefixBytes {
		return nil, errors.New("the chunk ends before its count of strings")
	}
	stored, expected := int(binary.LittleEndian.Uint32(src)), count(shape)
	if int64(stored) > expected {
		return nil, checkCount(int64(stored), expected)
	}
	src = src[prefixBytes:]
	if f.variable() {
		w.contents.reserve(int64(max(0, len(src)-stored*prefixBytes)))
	}
	for i := range stored {
		if len(src) < prefixBytes || int(binary.LittleEndian.Uint32(src)) > len(src)-prefixBytes {
			return nil, fmt.Errorf("the chunk ends within string %d of %d", i, stored)
		}
		end := prefixBytes + int(binary.LittleEndian.Uint32(src))
		if err := f.put(w, dst, i, src[prefixBytes:end]); err != nil {
			return nil, err
		}
		src = src[end:]
	}
	if len(src) > 0 {
		return nil, fmt.Errorf("%d stray bytes follow the chunk's last string", len(src))
	}
	return dst, checkCount(int64(stored), expected)
}
