// Package inflate decodes gzip and zlib streams that are wholly in memory.
package inflate

import (
	"bytes"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"

	"github.com/zarrfs/zarrfs/zarrcore/codec/internal/scratch"
)

// Decode writes a zlib stream, or a run of gzip members, to dst and returns the size.
func Decode(dst, src []byte) (int, error) {
	var r io.Reader
	var err error
	if bytes.HasPrefix(src, []byte{0x1f, 0x8b}) {
		r, err = gzip.NewReader(bytes.NewReader(src))
	} else {
		r, err = zlib.NewReader(bytes.NewReader(src))
	}
	if err != nil {
		return 0, err
	}
	return scratch.ReadAll(dst, r)
}
