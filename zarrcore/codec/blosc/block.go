package blosc

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/klauspost/compress/s2"
	"github.com/pierrec/lz4/v4"

	"github.com/zarrfs/zarrfs/zarrcore/codec/internal/decompress"
	"github.com/zarrfs/zarrfs/zarrcore/codec/shuffle"
	"github.com/zarrfs/zarrfs/zarrcore/strided"
)

var errOutside = errors.New("a block lies outside the chunk")

type compressor struct {
	name   string
	decode func(dst, src []byte) (int, error)
}

// compressors is indexed by the top three bits of the flags.
var compressors = [...]compressor{
	{"blosclz", decodeBloscLZ},
	{"lz4", func(dst, src []byte) (int, error) { return lz4.UncompressBlock(src, dst) }},
	{"snappy", decodeSnappy},
	{"zlib", decompress.Deflate},
	{"zstd", decompress.Zstd},
}

func (h *header) compressor() compressor {
	c := compressors[h.flags>>5]
	// Cameras and scanners leave the high bits of 16 unused, which makes whole planes of zeros. Other data gain nothing.
	if c.name == "zstd" && h.filters.count == 1 && h.filters.steps[0] == (filter{bitShuffle, 2}) {
		c.decode = decompress.ZstdOfRuns
	}
	return c
}

func decodeSnappy(dst, src []byte) (int, error) {
	size, err := s2.DecodedLen(src)
	if err != nil || size != len(dst) {
		return size, err
	}
	_, err = s2.Decode(dst, src)
	return size, err
}

// decodeBlock decodes the block at the start of src, but for the delta filter. The scratch is as long as dst.
func (h *header) decodeBlock(dst, src, filtered []byte) error {
	var onStack [maxStreams][]byte
	streams := append(onStack[:0], make([][]byte, h.streams(len(dst)))...)
	if len(dst)%len(streams) != 0 {
		return errors.New("the block size is not a multiple of the item size")
	}
	if h.filters.count == 0 {
		filtered = dst
	}
	if err := h.decodeStreams(streams, filtered, src); err != nil {
		return err
	}
	if h.filters.count == 1 && h.filters.steps[0] == (filter{byteShuffle, byte(len(streams))}) {
		// Each stream is one plane, and those stored raw are used where they lie.
		shuffle.Interleave(dst, streams)
		return nil
	}
	for i, stream := range streams {
		if place := filtered[i*len(stream):]; &place[0] != &stream[0] {
			copy(place, stream)
		}
	}
	if h.filters.count > 0 {
		h.undoFilters(dst, filtered)
	}
	return nil
}

// decodeStreams sets each stream to its share of dst, decoded, or to its place in src if it is stored raw.
func (h *header) decodeStreams(streams [][]byte, dst, src []byte) (err error) {
	length := len(dst) / len(streams)
	for i := range streams {
		if len(src) < 4 {
			return errOutside
		}
		stored := int(int32(binary.LittleEndian.Uint32(src)))
		streams[i], src = dst[i*length:][:length], src[4:]
		switch {
		case stored <= 0 && h.version > blosc1Version:
			stored, err = decodeRun(streams[i], src, -stored)
		case stored < 0 || stored > len(src):
			err = errOutside
		case stored == length:
			streams[i] = src[:stored]
		default:
			err = h.compressor().decodeExactly(streams[i], src[:stored])
		}
		if err != nil {
			return err
		}
		src = src[stored:]
	}
	return nil
}

// decodeRun fills a stream that Blosc2 stores as one repeated byte, and returns how many bytes of src it takes.
func decodeRun(dst, src []byte, value int) (int, error) {
	const runToken = 1
	if value == 0 {
		clear(dst)
		return 0, nil
	}
	if value > 0xff || len(src) == 0 || src[0]&runToken == 0 {
		return 0, errors.New("a run of one byte is damaged")
	}
	strided.Repeat(dst, []byte{byte(value)})
	return 1, nil
}

func (c compressor) decodeExactly(dst, src []byte) error {
	n, err := c.decode(dst, src)
	if err != nil {
		// Flattened, because a larger buffer would not cure an overflow within a block.
		return errors.New(c.name + ": " + err.Error())
	}
	if n != len(dst) {
		return fmt.Errorf("%s: a stream decodes to %d bytes, not %d", c.name, n, len(dst))
	}
	return nil
}
