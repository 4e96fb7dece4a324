package decompress

import (
	"errors"
	"strings"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/zarrfs/zarrfs/zarrcore/codec/internal/scratch"
)

// The output buffer is the window, so a frame that asks for a huge one costs nothing.
const anyWindow = 1 << 41

var (
	zstdDecoders sync.Pool
	anyFrame     = []zstd.DOption{zstd.WithDecodeAllCapLimit(true), zstd.WithDecoderMaxWindow(anyWindow), zstd.WithDecoderMaxMemory(anyWindow)}
)

const maxBlockBytes = 128 << 10

// Zstd writes the frames of src to dst and returns their size. It may spoil the rest of dst's capacity.
func Zstd(dst, src []byte) (int, error) {
	// Without spare capacity the library takes a slower loop for the last block, which is all of a small chunk.
	if cap(dst)-len(dst) >= scratch.Slack || len(dst) > 2*maxBlockBytes {
		return decodeFrames(dst, src)
	}
	roomy := scratch.Get(len(dst))
	defer roomy.Release()
	n, err := decodeFrames(roomy.Bytes, src)
	return copy(dst, roomy.Bytes[:n]), err
}

func decodeFrames(dst, src []byte) (int, error) {
	if len(src) == 0 {
		return 0, errors.New("the stream is empty")
	}
	decoder, err := pooledDecoder(&zstdDecoders, anyFrame...)
	if err != nil {
		return 0, err
	}
	defer zstdDecoders.Put(decoder)
	out, err := decoder.DecodeAll(src, dst[:0])
	if len(out) > len(dst) || err != nil && outOfRoom(err, len(dst)-len(out)) {
		return 0, scratch.OverflowError{}
	}
	if err != nil {
		return 0, err
	}
	if len(out) > 0 && &out[0] != &dst[0] {
		copy(dst, out)
	}
	return len(out), nil
}

func pooledDecoder(pool *sync.Pool, limits ...zstd.DOption) (*zstd.Decoder, error) {
	if decoder, ok := pool.Get().(*zstd.Decoder); ok {
		return decoder, nil
	}
	return zstd.NewReader(nil, append([]zstd.DOption{zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(false)}, limits...)...)
}

// outOfRoom recognises the library's ways of saying so. It blames the block if room runs out within one.
func outOfRoom(err error, room int) bool {
	return errors.Is(err, zstd.ErrDecoderSizeExceeded) ||
		room < maxBlockBytes && strings.Contains(err.Error(), "bigger than max block size")
}
