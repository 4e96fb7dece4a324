package icechunk

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/store/icechunk/internal/flat"
)

// The header of the repo file, of a snapshot and of a manifest.
const (
	magic           = "ICE🧊CHUNK"
	formatAt        = 36
	fileTypeAt      = 37
	compressionAt   = 38
	headerBytes     = 39
	newestFormat    = 2
	compressionZstd = 1
)

type fileType byte

const (
	snapshotFile fileType = 1
	manifestFile fileType = 2
	repoFile     fileType = 6
)

const (
	// Most files end within the first piece. It is fetched before a file's size, and so its cost, is known.
	firstPieceBytes  = 256 << 10
	localPieceBytes  = 1 << 20
	remotePieceBytes = 16 << 20
	// maxWindowBytes is what zstd's highest level uses.
	maxWindowBytes = 128 << 20
)

var errNoMagic = errors.New("it does not begin as an Icechunk file does")

// contentError marks the failures of a file that has Icechunk's header.
type contentError struct{ error }

func (e contentError) Unwrap() error { return e.error }

// key returns the key of a snapshot or a manifest.
func (t fileType) key(id objectID) string {
	if t == snapshotFile {
		return "snapshots/" + id.String()
	}
	return "manifests/" + id.String()
}

// blame names the snapshot or manifest in which damage was found after it had been loaded.
func (t fileType) blame(id objectID, err error) error {
	if err == nil {
		return nil
	}
	return lost(fmt.Errorf("%s: %w", t.key(id), err))
}

// lost is for the error of one of the repository's own files, which must never pass for an absent chunk.
func lost(err error) error {
	return fmt.Errorf("in the Icechunk repository: %w", store.NotAbsence(err))
}

// loadFile returns a snapshot or a manifest from the cache. parse charges what it builds beside the file.
func loadFile[T any](ctx context.Context, r *repository, from *lru, kind fileType, id objectID, parse func(*flat.Buffer, objectID, func(int64)) T) (T, error) {
	return cached(ctx, from, fileKey{r, id}, func(e *entry) (T, error) {
		value, _, err := readFile(r.alive, r, kind.key(id), kind, e, func(b *flat.Buffer) T { return parse(b, id, e.add) })
		if err != nil {
			err = lost(err)
		}
		return value, err
	})
}

// readFile decodes a file, whose pages it charges to an entry, and parses it. It reads the file again
// if it was replaced meanwhile, or if a cache on the way may have damaged it.
func readFile[T any](ctx context.Context, r *repository, key string, kind fileType, e *entry, parse func(*flat.Buffer) T) (value T, info store.Info, err error) {
	const attempts = 4
	reload := false
	for range attempts {
		e.release()
		stream := &pieceReader{ctx: ctx, holder: r.holder, key: key, reload: reload}
		var buffer *flat.Buffer
		if buffer, err = r.Cache.decode(stream, kind, e); err == nil {
			err = catch(func() { value = parse(buffer) })
		}
		switch {
		case errors.Is(stream.err, store.ErrChanged):
			err = stream.err
		case stream.err != nil:
			return value, info, stream.err
		case err == nil:
			return value, stream.info, nil
		case errors.Is(err, errNoMagic) && kind == repoFile:
			return value, info, fmt.Errorf("%s: %w", key, err)
		case reload || !r.holder.Remote():
			return value, info, contentError{fmt.Errorf("%s: %w", key, err)}
		default:
			reload = true
		}
	}
	return value, info, err
}

// catch runs code that reads a flatbuffer.
func catch(read func()) (err error) {
	defer flat.Catch(&err)
	read()
	return nil
}

// decode waits until there is memory for a file, and decompresses it into pages.
func (c *Cache) decode(stream *pieceReader, kind fileType, e *entry) (*flat.Buffer, error) {
	if err := c.opening.Acquire(stream.ctx, 1); err != nil {
		return nil, stream.fail(err)
	}
	defer c.opening.Release(1)
	if err := stream.fetch(firstPieceBytes); err != nil {
		return nil, err
	}
	compressed, err := checkHeader(stream.unread, kind)
	if err != nil {
		return nil, err
	}
	stream.unread = stream.unread[headerBytes:]

	stream.pieceBytes = localPieceBytes
	if stream.holder.Remote() {
		stream.pieceBytes = min(remotePieceBytes, c.decodingBytes/2)
	}
	meter := pageMeter{entry: e, storedBytes: stream.info.Size, workingBytes: min(stream.info.Size, stream.pieceBytes)}
	if frame := new(zstd.Header); compressed && frame.Decode(stream.unread) == nil {
		meter.workingBytes += int64(min(max(frame.WindowSize, frame.FrameContentSize), maxWindowBytes))
	}
	// Even the largest file leaves room for small ones to pass it.
	weight := min(meter.workingBytes+2*meter.storedBytes, c.decodingBytes/4*3)
	if err := c.decoding.Acquire(stream.ctx, weight); err != nil {
		return nil, stream.fail(err)
	}
	defer c.decoding.Release(weight)
	e.add(meter.workingBytes)
	defer e.add(-meter.workingBytes)
	if !compressed {
		return flat.Read(stream, meter)
	}
	return inflate(stream, meter)
}

func checkHeader(start []byte, kind fileType) (compressed bool, err error) {
	switch {
	case !bytes.HasPrefix(start, []byte(magic)):
		return false, errNoMagic
	case len(start) <= headerBytes:
		return false, fmt.Errorf("%w: it ends after %d bytes", flat.ErrDamaged, len(start))
	case start[formatAt] == 0 || start[formatAt] > newestFormat:
		return false, fmt.Errorf("it is in Icechunk's format %d, and zarrfs reads formats 1 and 2", start[formatAt])
	case fileType(start[fileTypeAt]) != kind:
		return false, fmt.Errorf("%w: its header gives the file type %d, not %d", flat.ErrDamaged, start[fileTypeAt], kind)
	case start[compressionAt] > compressionZstd:
		return false, fmt.Errorf("its compression, number %d, is unknown", start[compressionAt])
	}
	return start[compressionAt] == compressionZstd, nil
}

// decoders are reused because each allocates its window, which is far larger than most files.
var decoders = sync.Pool{New: func() any {
	decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindowBytes)) // the options are valid
	return decoder
}}

func inflate(from io.Reader, meter flat.Meter) (*flat.Buffer, error) {
	decoder := decoders.Get().(*zstd.Decoder)
	defer func() {
		_ = decoder.Reset(nil) // lets go of the stream
		decoders.Put(decoder)
	}()
	if err := decoder.Reset(from); err != nil {
		return nil, err
	}
	buffer, err := flat.Read(decoder, meter)
	if err != nil {
		return nil, fmt.Errorf("it cannot be decompressed: %w", err)
	}
	return buffer, nil
}

// pieceReader streams one version of an object. It keeps the store's error apart from the decoder's.
type pieceReader struct {
	ctx        context.Context
	holder     store.Store
	key        string
	reload     bool
	pieceBytes int64

	info          store.Info
	next          int64
	piece, unread []byte
	err           error
}

func (p *pieceReader) fail(err error) error {
	p.err = err
	return err
}

func (p *pieceReader) fetch(length int64) (err error) {
	request := store.Request{Offset: p.next, Length: length, IfVersion: p.info.Version, Reload: p.reload}
	if int64(cap(p.piece)) >= length {
		request.Allocate = func(n int) []byte { return p.piece[:n] }
	}
	p.piece, p.info, err = p.holder.Get(p.ctx, p.key, request)
	p.unread, p.next = p.piece, p.next+int64(len(p.piece))
	return p.fail(err)
}

func (p *pieceReader) Read(dst []byte) (int, error) {
	if len(p.unread) == 0 && p.next < p.info.Size {
		if err := p.fetch(p.pieceBytes); err != nil {
			return 0, err
		}
	}
	if len(p.unread) == 0 {
		return 0, io.EOF
	}
	n := copy(dst, p.unread)
	p.unread = p.unread[n:]
	return n, nil
}
