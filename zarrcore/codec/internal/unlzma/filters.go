// Package unlzma decodes xz, .lzma and raw LZMA data into a buffer of bounded size.
//
// It reads the containers itself, because the library's readers know no delta filter and allocate whatever
// dictionary a header asks for. No dictionary need be larger than the output.
package unlzma

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/ulikunitz/xz/lzma"

	"github.com/zarrfs/zarrfs/zarrcore/codec/internal/scratch"
)

// The identifiers of filters.
const (
	Delta = 0x03
	LZMA2 = 0x21
	LZMA1 = 0x4000000000000001
)

// Filter is one step of an encoding.
type Filter struct {
	ID         uint64
	Distance   int  // of Delta
	Properties byte // of LZMA1: lc + 9*lp + 45*pb
}

// Filters are in encoding order.
type Filters []Filter

// Check fails unless the filters are any number of deltas and then one compressor.
func (filters Filters) Check() error {
	if len(filters) == 0 {
		return errors.New("the raw format needs a list of filters")
	}
	for i, f := range filters {
		if last := i == len(filters)-1; last && f.ID != LZMA1 && f.ID != LZMA2 || !last && f.ID != Delta {
			return fmt.Errorf("filter %#x is not supported in that place; only delta filters before LZMA1 or LZMA2 are", f.ID)
		}
	}
	return nil
}

// Decode writes raw data to dst and returns the size. The filters must have passed Check.
func (filters Filters) Decode(dst, src []byte) (int, error) {
	return filters.decode(dst, bytes.NewReader(src))
}

// decode leaves src just past the data.
func (filters Filters) decode(dst []byte, src *bytes.Reader) (n int, err error) {
	var r io.Reader
	if last := filters[len(filters)-1]; last.ID == LZMA1 {
		r, err = newReader1(last.Properties, math.MaxUint64, src, dictionaryFor(dst))
	} else {
		r, err = lzma.Reader2Config{DictCap: dictionaryFor(dst)}.NewReader2(src)
	}
	if err != nil {
		return 0, err
	}
	n, err = scratch.ReadAll(dst, r)
	for _, delta := range slices.Backward(filters[:len(filters)-1]) {
		for i := delta.Distance; i < n; i++ {
			dst[i] += dst[i-delta.Distance]
		}
	}
	return n, err
}

// dictionaryFor exceeds the output, so that too much data is met as an overflow and not as a distant match.
func dictionaryFor(dst []byte) int {
	return min(len(dst)+lzma.MinDictCap, math.MaxInt32)
}

// newReader1 reads an LZMA1 stream of a size that is all ones if unknown.
func newReader1(properties byte, size uint64, src io.Reader, dictionary int) (io.Reader, error) {
	header := binary.LittleEndian.AppendUint32([]byte{properties}, uint32(dictionary))
	header = binary.LittleEndian.AppendUint64(header, size)
	return lzma.ReaderConfig{DictCap: dictionary}.NewReader(io.MultiReader(bytes.NewReader(header), src))
}

// Decode writes xz or .lzma data to dst and returns the size.
func Decode(dst, src []byte) (int, error) {
	if bytes.HasPrefix(src, []byte(xzMagic)) {
		return decodeXZ(dst, src)
	}
	if len(src) < lzma.HeaderLen {
		return 0, io.ErrUnexpectedEOF
	}
	r, err := newReader1(src[0], binary.LittleEndian.Uint64(src[5:]), bytes.NewReader(src[lzma.HeaderLen:]), dictionaryFor(dst))
	if err != nil {
		return 0, err
	}
	return scratch.ReadAll(dst, r)
}
