package codec

import (
	"fmt"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/zarrcore/dtype"
)

// newCategorize maps the numbers from 1 on to fixed-length labels, and every other number to the empty string.
func newCategorize(config jsondoc.Object, in input) (filter, error) {
	s := settings{Object: config}
	f := filter{decoded: s.numPyType("dtype", in.element), encoded: s.numPyType("astype", dtype.Named("uint8"))}
	if f.decoded.Kind != dtype.FixedString || f.decoded.Size == 0 || f.encoded.Kind != dtype.Uint && f.encoded.Kind != dtype.Int {
		return f, fmt.Errorf("it is read for strings of fixed length stored as integers, not for %s stored as %s", f.decoded, f.encoded)
	}
	labels := [][]rune{nil}
	for _, label := range s.list("labels") {
		text, ok := label.(string)
		if !ok {
			s.reject("labels", "a list of strings")
		}
		labels = append(labels, []rune(text))
	}
	itemSize, codeSize := f.decoded.Size, f.encoded.Size
	f.convert = func(dst, src []byte) error {
		clear(dst)
		for ; len(src) > 0; dst, src = dst[itemSize:], src[codeSize:] {
			if code := littleEndian(src[:codeSize]); code < uint64(len(labels)) {
				for i, r := range labels[code][:min(len(labels[code]), itemSize/4)] {
					putLittleEndian(dst[4*i:4*i+4], uint64(r))
				}
			}
		}
		return nil
	}
	return f, s.err
}

func littleEndian(item []byte) (x uint64) {
	for i, b := range item {
		x |= uint64(b) << (8 * i)
	}
	return x
}

func putLittleEndian(item []byte, x uint64) {
	for i := range item {
		item[i] = byte(x >> (8 * i))
	}
}
