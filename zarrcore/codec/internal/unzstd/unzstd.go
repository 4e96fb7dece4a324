// Package unzstd decodes Zstandard frames into a buffer of bounded size.
package unzstd

import (
	"errors"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/zarrfs/zarrfs/zarrcore/codec/internal/scratch"
)

// The output buffer is the window, so a frame that asks for a huge one costs nothing.
const anyWindow = 1 << 41

var decoders sync.Pool

// Decode writes the frames of src to dst and returns their size. It may use dst's spare capacity as scratch.
func Decode(dst, src []byte) (int, error) {
	decoder, ok := decoders.Get().(*zstd.Decoder)
	if !ok {
		var err error
		decoder, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(false),
			zstd.WithDecodeAllCapLimit(true), zstd.WithDecoderMaxWindow(anyWindow), zstd.WithDecoderMaxMemory(anyWindow))
		if err != nil {
			return 0, err
		}
	}
	defer decoders.Put(decoder)
	if len(src) == 0 {
		return 0, errors.New("the stream is empty")
	}
	out, err := decoder.DecodeAll(src, dst[:0])
	if errors.Is(err, zstd.ErrDecoderSizeExceeded) || len(out) > len(dst) {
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
