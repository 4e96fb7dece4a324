// Package decompress runs the library's deflate and Zstandard decoders on data that is wholly in memory, into a
// buffer of bounded size, and reuses their state.
package decompress

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"

	"github.com/zarrfs/zarrfs/zarrcore/codec/internal/scratch"
)

const (
	gzipMagic     = "\x1f\x8b"
	methodDeflate = 8
)

var (
	errHeader    = errors.New("the data has neither a gzip nor a zlib header")
	errTruncated = errors.New("the stream is truncated")
	errChecksum  = errors.New("checksum mismatch")
)

// Deflate writes a zlib stream, or a run of gzip members, to dst and returns the size. Writers confuse the two,
// and their headers cannot be mistaken for each other.
func Deflate(dst, src []byte) (int, error) {
	f, ok := inflaters.Get().(*inflater)
	if !ok {
		f = new(inflater)
	}
	defer inflaters.Put(f)
	defer f.source.Reset(nil)
	if bytes.HasPrefix(src, []byte(gzipMagic)) {
		return f.decodeGzip(dst, src)
	}
	return f.decodeZlib(dst, src)
}

// inflater has a bytes.Reader, for which the library has a specialised loop that reads no byte too many.
type inflater struct {
	source bytes.Reader
	gzip   gzip.Reader
	raw    resettable
}

type resettable interface {
	io.Reader
	flate.Resetter
}

var inflaters sync.Pool

// decodeGzip takes one member at a time, because the library refuses the zeros that may pad them.
func (f *inflater) decodeGzip(dst, src []byte) (size int, err error) {
	for len(src) > 0 {
		f.source.Reset(src)
		if err := f.gzip.Reset(&f.source); err != nil {
			return 0, err
		}
		f.gzip.Multistream(false)
		n, err := scratch.ReadAll(dst[size:], &f.gzip)
		if err != nil {
			return 0, err
		}
		size, src = size+n, bytes.TrimLeft(src[len(src)-f.source.Len():], "\x00")
	}
	return size, nil
}

// decodeZlib ignores what follows the stream, as zlib itself does. It checks the header and the sum itself, because
// the library's reader sums Adler-32 slowly.
func (f *inflater) decodeZlib(dst, src []byte) (int, error) {
	const presetDictionary = 0x20
	if len(src) < 2 || src[0]&0x8f != methodDeflate || binary.BigEndian.Uint16(src)%31 != 0 || src[1]&presetDictionary != 0 {
		return 0, errHeader
	}
	f.source.Reset(src[2:])
	if f.raw == nil {
		f.raw, _ = flate.NewReader(&f.source).(resettable)
	} else if err := f.raw.Reset(&f.source, nil); err != nil {
		return 0, err
	}
	n, err := scratch.ReadAll(dst, f.raw)
	switch trailer := src[len(src)-f.source.Len():]; {
	case err != nil:
		return 0, err
	case len(trailer) < 4:
		return 0, errTruncated
	case binary.BigEndian.Uint32(trailer) != Adler32(dst[:n]):
		return 0, errChecksum
	}
	return n, nil
}
