package decompress

import (
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/zarrfs/zarrfs/zarrcore/codec/internal/scratch"
)

var runDecoders sync.Pool

// ZstdOfRuns is Zstd for data with long runs of one byte, such as the unused bit planes of shuffled integers.
//
// The library's assembly repeats a short pattern byte by byte, where its Go loop doubles it. It takes that loop for
// a frame that names no size and has less than a block of room, so a small frame is given such a header.
func ZstdOfRuns(dst, src []byte) (int, error) {
	var header zstd.Header
	blocks, err := header.DecodeAndStrip(src)
	if err != nil || header.Skippable || header.FrameContentSize != uint64(len(dst)) || len(dst) == 0 || len(dst) >= maxBlockBytes {
		return Zstd(dst, src)
	}
	frame := scratch.Get(zstd.HeaderMaxSize + len(blocks))
	defer frame.Release()
	unsized := zstd.Header{WindowSize: maxBlockBytes, HasCheckSum: header.HasCheckSum, DictionaryID: header.DictionaryID}
	start, err := unsized.AppendTo(frame.Bytes[:0])
	if err != nil {
		return 0, err
	}
	decoder, err := pooledDecoder(&runDecoders, zstd.WithDecoderMaxMemory(maxBlockBytes))
	if err != nil {
		return 0, err
	}
	defer runDecoders.Put(decoder)
	out, err := decoder.DecodeAll(append(start, blocks...), dst[:0:min(cap(dst), maxBlockBytes-1)])
	if err != nil || len(out) != len(dst) || &out[0] != &dst[0] {
		return Zstd(dst, src) // which says what is wrong
	}
	return len(dst), nil
}
