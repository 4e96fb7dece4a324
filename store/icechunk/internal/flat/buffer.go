// Package flat reads FlatBuffers in place, and FlexBuffers, checking every offset. Google's Go
// runtime checks none, and needs the whole buffer in one piece of memory.
//
// An accessor that meets a bad offset panics, so that callers need not test each field. Every caller
// defers Catch, which turns that into an error.
package flat

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/klauspost/compress/zstd"
)

const (
	// MaxBytes is the limit that the format sets for one buffer.
	MaxBytes = 1 << 31
	// pageBytes is small enough that a search decompresses little, and large enough to compress well.
	pageBytes = 16 << 10
	// pageOverhead is about what a page takes besides its bytes.
	pageOverhead = 96
	// recentPages is how many compressed pages, of all buffers together, are also kept decompressed.
	// One search in ten million references visits about forty.
	recentPages = 128
)

// Buffer is a flatbuffer, held in pages. So it is never copied while it grows, and when memory is
// short its pages can stay compressed until a search visits them. It is safe for concurrent use.
type Buffer struct {
	pages []*page
	size  int64
}

type page struct {
	// plain is nil while a compressed page is not among the recent ones.
	plain      atomic.Pointer[[]byte]
	compressed []byte
}

// Meter is told of the memory that a Buffer takes while it is read.
type Meter interface {
	// Tight reports whether further pages should be compressed.
	Tight() bool
	// Charge counts bytes as held. An error ends the reading.
	Charge(bytes int64) error
}

var (
	// The options are constant and valid, so neither constructor can fail.
	compressor = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderCRC(false),
			zstd.WithWindowSize(pageBytes), zstd.WithEncoderConcurrency(2))
		return encoder
	})
	decompressor = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil)
		return decoder
	})
	recent struct {
		sync.Mutex
		pages [recentPages]*page
		next  int
	}
)

// Read takes in a whole stream.
func Read(from io.Reader, meter Meter) (*Buffer, error) {
	b := &Buffer{}
	plain, compressed := make([]byte, pageBytes), []byte(nil)
	for {
		n, err := fill(from, plain)
		if err != nil || n == 0 {
			return b, err
		}
		if b.size += int64(n); b.size > MaxBytes {
			return nil, errors.New("it passes the format's limit of 2 GiB")
		}
		p := &page{}
		var kept []byte
		if meter.Tight() {
			compressed = compressor().EncodeAll(plain[:n], compressed[:0])
			kept = slices.Clone(compressed)
			p.compressed = kept
		} else {
			kept = slices.Clone(plain[:n])
			p.plain.Store(&kept)
		}
		b.pages = append(b.pages, p)
		if err := meter.Charge(int64(cap(kept)) + pageOverhead); err != nil {
			return nil, err
		}
	}
}

// fill is io.ReadFull, except that it tells the end of a stream from a stream that is cut short.
func fill(from io.Reader, dst []byte) (n int, err error) {
	for n < len(dst) && err == nil {
		var more int
		more, err = from.Read(dst[n:])
		n += more
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return n, err
}

// Size is the length of the flatbuffer.
func (b *Buffer) Size() int64 { return b.size }

func (p *page) bytes() []byte {
	if plain := p.plain.Load(); plain != nil {
		return *plain
	}
	plain, err := decompressor().DecodeAll(p.compressed, make([]byte, 0, pageBytes))
	if err != nil {
		Fail("a page in memory: %v", err)
	}
	recent.Lock()
	defer recent.Unlock()
	if p.plain.CompareAndSwap(nil, &plain) {
		if oldest := recent.pages[recent.next]; oldest != nil {
			oldest.plain.Store(nil)
		}
		recent.pages[recent.next], recent.next = p, (recent.next+1)%recentPages
	}
	return plain
}

func (b *Buffer) check(at, n int64) {
	if at < 0 || n > b.size-at {
		Fail("%d bytes at offset %d lie outside its %d", n, at, b.size)
	}
}

// view returns bytes that the caller must not change.
func (b *Buffer) view(at, n int64) []byte {
	b.check(at, n)
	if n == 0 {
		return []byte{}
	}
	first := b.pages[at/pageBytes].bytes()[at%pageBytes:]
	if n <= int64(len(first)) {
		return first[:n:n]
	}
	joined := append(make([]byte, 0, n), first...)
	for next := at/pageBytes + 1; int64(len(joined)) < n; next++ {
		more := b.pages[next].bytes()
		joined = append(joined, more[:min(int64(len(more)), n-int64(len(joined)))]...)
	}
	return joined
}

func (b *Buffer) uint16(at int64) int64 { return int64(binary.LittleEndian.Uint16(b.view(at, 2))) }

func (b *Buffer) uint32(at int64) uint32 { return binary.LittleEndian.Uint32(b.view(at, 4)) }

// ErrDamaged marks content that does not follow its format.
var ErrDamaged = errors.New("the file is damaged")

type damage struct{ error }

// Fail abandons the reading of a buffer. Catch turns it into an ErrDamaged.
func Fail(format string, arguments ...any) {
	panic(damage{fmt.Errorf("%w: %s", ErrDamaged, fmt.Sprintf(format, arguments...))})
}

// Catch stores the error of a Fail. It must be deferred.
func Catch(err *error) {
	switch cause := recover().(type) {
	case nil:
	case damage:
		*err = cause.error
	default:
		panic(cause)
	}
}
