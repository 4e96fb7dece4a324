package remote

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/sync/semaphore"

	"github.com/zarrfs/zarrfs/store"
)

// largestUnsized bounds a reply of unknown size to a request that has no limit of its own.
const largestUnsized = 4 << 30

var gzipMagic = []byte{0x1f, 0x8b, 8}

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
func (r *reply) collect(ctx context.Context, request store.Request) ([]byte, error) {
	if len(r.encodings) == 1 && strings.HasSuffix(r.encodings[0], "gzip") {
		start, err := r.peek(peekLength)
		if err != nil {
			return nil, err
		}
		if gzipIsJustALabel(start, request) {
			r.encodings = nil
		}
	}
	kept := window{request: request}
	defer kept.spool.close()
	source := &faultRecorder{Reader: r}
	switch err := r.decodeWithinBudget(ctx, &kept, source); {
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
	data, err := r.body.transfer.allocate(request, length)
	if err != nil {
		return nil, err
	}
	return data, kept.transfer(data, offset, kept.spool.ReadAt)
}

// largeDecoders admits the decoders whose windows take up to 16 MiB each.
var largeDecoders = semaphore.NewWeighted(2)

// decodeWithinBudget receives all of a reply before it takes a large decoder, so that a stalled host holds none.
func (r *reply) decodeWithinBudget(ctx context.Context, dst io.Writer, source io.Reader) error {
	if !slices.Contains(r.encodings, "br") && !slices.Contains(r.encodings, "zstd") {
		return r.decodeTo(dst, source)
	}
	var encoded window
	defer encoded.spool.close()
	if _, err := io.Copy(&encoded, source); err != nil {
		return err
	}
	r.body.transfer.timeout.Pause()
	defer r.body.transfer.timeout.Resume()
	if err := largeDecoders.Acquire(ctx, 1); err != nil {
		return err
	}
	defer largeDecoders.Release(1)
	return r.decodeTo(dst, io.NewSectionReader(&encoded.spool, 0, encoded.size))
}

// gzipIsJustALabel reports whether a body that starts so is the object itself. Buckets repeat
// whatever Content-Encoding the uploader gave, and some give it for the chunks of a gzip codec.
func gzipIsJustALabel(start []byte, request store.Request) bool {
	if !bytes.HasPrefix(start, gzipMagic) {
		return true
	}
	inner := make([]byte, len(gzipMagic))
	if decoded, err := gzip.NewReader(bytes.NewReader(start)); err == nil {
		_, _ = io.ReadFull(decoded, inner)
	}
	return request.Gzip && !bytes.Equal(inner, gzipMagic)
}

// decode undoes the reply's encodings. Unless it fails, the caller must call release.
func (r *reply) decode(source io.Reader) (decoded io.Reader, release func(), err error) {
	var decoders []io.Closer
	release = func() {
		for _, each := range decoders {
			_ = each.Close()
		}
	}
	for _, encoding := range r.encodings {
		next, err := decoder(encoding, source)
		if err != nil {
			release()
			return nil, nil, err
		}
		source, decoders = next, append(decoders, next)
	}
	return source, release, nil
}

func (r *reply) decodeTo(dst io.Writer, source io.Reader) error {
	decoded, release, err := r.decode(source)
	if err != nil {
		return err
	}
	defer release()
	_, err = io.Copy(dst, decoded)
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
	request store.Request
	spool   spool
	size    int64 // of the stream so far
}

func (w *window) Write(p []byte) (int, error) {
	from := w.size
	w.size += int64(len(p))
	offset, length := w.request.Clip(w.size)
	if limit := cmp.Or(w.request.Limit, largestUnsized); length > limit {
		return 0, fmt.Errorf("%w: over %d bytes", store.ErrTooLarge, limit)
	}
	end := offset + length
	if w.request.Offset < 0 {
		end = w.size // Any byte may yet turn out to be in the suffix.
	}
	if low, high := max(offset, from), min(end, w.size); low < high {
		return len(p), w.transfer(p[low-from:high-from], low, w.spool.WriteAt)
	}
	return len(p), nil
}

// transfer reads or writes the bytes at an offset of the stream. For a suffix, the spool is a ring of its length.
func (w *window) transfer(data []byte, offset int64, move func([]byte, int64) (int, error)) error {
	for len(data) > 0 {
		at, n := offset-w.request.Offset, int64(len(data))
		if ring := -w.request.Offset; ring > 0 {
			at = offset % ring
			n = min(n, ring-at)
		}
		if _, err := move(data[:n], at); err != nil {
			return Final("keeping a reply of unknown length in a temporary file: %w; set TMPDIR", err)
		}
		data, offset = data[n:], offset+n
	}
	return nil
}
