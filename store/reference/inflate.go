package reference

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/zarrfs/zarrfs/internal/allowance"
)

const (
	gzipMagic = "\x1f\x8b"
	// maxZstdWindow is the largest that the zstd program accepts unless it is told otherwise.
	maxZstdWindow = 128 << 20
)

// IsCompressed reports whether a file's first bytes are those of gzip or zstd.
func IsCompressed(start []byte) bool {
	return bytes.HasPrefix(start, []byte(gzipMagic)) || new(zstd.Header).Decode(start) == nil
}

// inflating lets a parser take files that are compressed, as long as they inflate to no more than `limit` bytes.
func inflating[T any](budget *allowance.Budget, limit int64, parse func(io.Reader) (T, error)) func(io.Reader) (T, error) {
	return func(file io.Reader) (content T, err error) {
		stored := bufio.NewReader(file)
		start, _ := stored.Peek(zstd.HeaderMaxSize) // a failure to read shows again in the parser
		var frame zstd.Header
		switch {
		case bytes.HasPrefix(start, []byte(gzipMagic)):
			stream, err := gzip.NewReader(stored)
			if err != nil {
				return content, fmt.Errorf("gzip: %w", err)
			}
			return parse(&inflated{stream, "gzip", limit})
		case frame.Decode(start) == nil:
			window := int64(min(maxZstdWindow, frame.WindowSize))
			if frame.SingleSegment {
				window = int64(min(maxZstdWindow, frame.FrameContentSize))
			}
			budget.Borrow(window)
			defer budget.Borrow(-window)
			stream, err := zstd.NewReader(stored, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
			if err != nil {
				return content, err
			}
			defer stream.Close()
			return parse(&inflated{stream, "zstd", limit})
		}
		return parse(stored)
	}
}

// inflated is a decompressed stream that names its format in errors, and fails instead of passing a limit.
type inflated struct {
	stream io.Reader
	format string
	room   int64
}

func (f *inflated) Read(dst []byte) (int, error) {
	n, err := f.stream.Read(dst)
	if f.room -= int64(n); f.room < 0 {
		return 0, errors.New("once inflated, it passes the limit of 2 GiB for a reference file")
	}
	if err != nil && !errors.Is(err, io.EOF) {
		err = fmt.Errorf("inflating it as %s: %w", f.format, err)
	}
	return n, err
}
