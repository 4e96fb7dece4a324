package remote

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"slices"
	"strings"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"

	"github.com/zarrfs/zarrfs/store"
)

// largestUnsized bounds a reply of unknown size to a request that has no limit of its own.
const largestUnsized = 4 << 30

// encodingsOf returns the content encodings to undo, outermost first.
func encodingsOf(header http.Header) []string {
	var encodings []string
	for _, line := range header.Values("Content-Encoding") {
		for name := range strings.SplitSeq(strings.ToLower(line), ",") {
			switch name = strings.TrimSpace(name); name {
			case "", "identity", "aws-chunked", "utf-8", "binary", "none": // labels that uploaders leave on plain bytes
			default:
				encodings = slices.Insert(encodings, 0, name)
			}
		}
	}
	return encodings
}

func decoder(encoding string, source io.Reader) (io.ReadCloser, error) {
	switch encoding {
	case "gzip", "x-gzip":
		return gzip.NewReader(source)
	case "deflate":
		return zlib.NewReader(source)
	case "br":
		return io.NopCloser(brotli.NewReader(source)), nil
	case "zstd":
		reader, err := zstd.NewReader(source, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return nil, err
		}
		return reader.IOReadCloser(), nil
	}
	return nil, Final("the Content-Encoding %q is not supported", encoding)
}

// collect serves a request from a whole object of unknown size, by reading it to the end.
func (r *reply) collect(request store.Request) ([]byte, error) {
	kept := window{request: request}
	source := &faultRecorder{Reader: &r.body}
	buffered := bufio.NewReader(source)
	if len(r.encodings) == 1 && strings.HasSuffix(r.encodings[0], "gzip") {
		if start, _ := buffered.Peek(buffered.Size()); gzipIsJustALabel(start, request) {
			r.encodings = nil
		}
	}
	switch err := r.decodeTo(&kept, buffered); {
	case source.fault != nil:
		return nil, source.fault
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, fmt.Errorf("the encoded reply ends early: %w", err)
	case err != nil:
		return nil, Final("reading the reply with Content-Encoding %v: %w", r.encodings, err)
	}
	r.setSize(kept.size)
	offset, length, err := request.Resolve(r.info)
	if err != nil {
		return nil, finalError{err}
	}
	data := request.Buffer(length)
	copy(data, kept.data[offset-kept.start:])
	return data, nil
}

// gzipIsJustALabel reports whether a body that starts so is the object itself. Buckets repeat
// whatever Content-Encoding the uploader gave, and some give it for the chunks of a gzip codec.
func gzipIsJustALabel(start []byte, request store.Request) bool {
	magic := []byte{0x1f, 0x8b, 8}
	if !bytes.HasPrefix(start, magic) {
		return true
	}
	inner := make([]byte, len(magic))
	if decoded, err := gzip.NewReader(bytes.NewReader(start)); err == nil {
		_, _ = io.ReadFull(decoded, inner)
	}
	return request.Gzip && !bytes.Equal(inner, magic)
}

func (r *reply) decodeTo(dst io.Writer, source io.Reader) error {
	for _, encoding := range r.encodings {
		decoded, err := decoder(encoding, source)
		if err != nil {
			return err
		}
		defer func() { _ = decoded.Close() }()
		source = decoded
	}
	_, err := io.Copy(dst, source)
	return err
}

// faultRecorder tells a failure of the network, which is retried, from one of a decoder behind it.
type faultRecorder struct {
	io.Reader
	fault error
}

func (f *faultRecorder) Read(dst []byte) (int, error) {
	n, err := f.Reader.Read(dst)
	if err != nil && !errors.Is(err, io.EOF) {
		f.fault = err
	}
	return n, err
}

// window keeps what a request selects from a stream, and drops the rest.
type window struct {
	request     store.Request
	data        []byte
	start, size int64 // the offset of data, and of the next byte written
}

func (w *window) Write(p []byte) (int, error) {
	from := w.size
	w.size += int64(len(p))
	offset, length := w.request.Clip(w.size)
	limit := w.request.Limit
	if limit == 0 {
		limit = largestUnsized
	}
	if length > limit {
		return 0, fmt.Errorf("%w: over %d bytes", store.ErrTooLarge, limit)
	}
	end := offset + length
	if w.request.Offset < 0 {
		end = math.MaxInt64 // any byte may yet turn out to be in the suffix
	}
	w.data = w.data[min(offset-w.start, int64(len(w.data))):]
	w.start = offset
	if low, high := max(offset, from), min(end, w.size); low < high {
		w.data = append(w.data, p[low-from:high-from]...)
	}
	return len(p), nil
}
