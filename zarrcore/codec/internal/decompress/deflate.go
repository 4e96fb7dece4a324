// Package decompress runs the library's deflate and Zstandard decoders on data that is wholly in memory, into a
// buffer of bounded size, and reuses their state.
package decompress

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"sync"

	"github.com/klauspost/compress/flate"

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
// The headers and checksums are handled here, since the library's readers allocate and sum Adler-32 slowly.
func Deflate(dst, src []byte) (int, error) {
	if !bytes.HasPrefix(src, []byte(gzipMagic)) {
		return decodeZlib(dst, src)
	}
	size := 0
	for len(src) > 0 {
		n, rest, err := decodeMember(dst[size:], src)
		if err != nil {
			return 0, err
		}
		size, src = size+n, bytes.TrimLeft(rest, "\x00")
	}
	return size, nil
}

// decodeZlib ignores what follows the stream, as zlib itself does.
func decodeZlib(dst, src []byte) (int, error) {
	const presetDictionary = 0x20
	if len(src) < 2 || src[0]&0x8f != methodDeflate || binary.BigEndian.Uint16(src)%31 != 0 || src[1]&presetDictionary != 0 {
		return 0, errHeader
	}
	n, trailer, err := inflate(dst, src[2:])
	switch {
	case err != nil:
		return 0, err
	case len(trailer) < 4:
		return 0, errTruncated
	case binary.BigEndian.Uint32(trailer) != Adler32(dst[:n]):
		return 0, errChecksum
	}
	return n, nil
}

func decodeMember(dst, src []byte) (n int, rest []byte, err error) {
	if src, err = skipGzipHeader(src); err != nil {
		return 0, nil, err
	}
	n, trailer, err := inflate(dst, src)
	switch {
	case err != nil:
		return 0, nil, err
	case len(trailer) < 8:
		return 0, nil, errTruncated
	case binary.LittleEndian.Uint32(trailer) != crc32.ChecksumIEEE(dst[:n]) || binary.LittleEndian.Uint32(trailer[4:]) != uint32(n):
		return 0, nil, errChecksum
	}
	return n, trailer[8:], nil
}

// skipGzipHeader returns nothing if the header's optional fields are cut short.
func skipGzipHeader(src []byte) ([]byte, error) {
	const (
		fixedBytes                            = 10
		hasCRC, hasExtra, hasName, hasComment = 2, 4, 8, 16
	)
	if len(src) < fixedBytes || string(src[:2]) != gzipMagic || src[2] != methodDeflate {
		return nil, errHeader
	}
	flags, src := src[3], src[fixedBytes:]
	if flags&hasExtra != 0 && len(src) >= 2 {
		src = src[min(len(src), 2+int(binary.LittleEndian.Uint16(src))):]
	}
	for _, text := range []byte{hasName, hasComment} {
		if flags&text != 0 {
			_, src, _ = bytes.Cut(src, []byte{0})
		}
	}
	if flags&hasCRC != 0 {
		src = src[min(len(src), 2):]
	}
	return src, nil
}

// inflater has a bytes.Reader, for which the library has a specialised loop that reads no byte too many.
type inflater struct {
	source bytes.Reader
	stream resettable
}

type resettable interface {
	io.Reader
	flate.Resetter
}

var inflaters sync.Pool

// inflate decodes a raw deflate stream, and returns what follows it.
func inflate(dst, src []byte) (n int, rest []byte, err error) {
	f, ok := inflaters.Get().(*inflater)
	if !ok {
		f = new(inflater)
		f.stream, _ = flate.NewReader(&f.source).(resettable)
	}
	defer inflaters.Put(f)
	defer f.source.Reset(nil)
	f.source.Reset(src)
	if err = f.stream.Reset(&f.source, nil); err == nil {
		n, err = scratch.ReadAll(dst, f.stream)
	}
	return n, src[len(src)-f.source.Len():], err
}
