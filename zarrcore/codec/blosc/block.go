package blosc

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/klauspost/compress/s2"
	"github.com/pierrec/lz4/v4"

	"github.com/zarrfs/zarrfs/zarrcore/codec/internal/decompress"
	"github.com/zarrfs/zarrfs/zarrcore/codec/shuffle"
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

func (h header) compressor(shuffled bool) compressor {
	c := compressors[h.flags>>5]
	if shuffled && c.name == "zstd" {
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

// decodeBlock decodes the block at the start of src. The scratch is as long as dst.
func (h header) decodeBlock(dst, src, shuffled []byte) error {
	var onStack [maxStreams][]byte
	streams := onStack[:h.streams(len(dst))]
	if len(dst)%len(streams) != 0 {
		return errors.New("the block size is not a multiple of the item size")
	}
	items := len(dst) / h.itemSize
	byBytes := h.flags&flagByteShuffle != 0 && h.itemSize > 1
	byBits := !byBytes && h.flags&flagBitShuffle != 0 && items > 0 && items%8 == 0
	if !byBytes && !byBits {
		shuffled = dst
	}
	if err := h.compressor(byBytes || byBits).decodeStreams(streams, shuffled, src); err != nil {
		return err
	}
	if byBytes && len(streams) > 1 {
		// Each stream is one plane, and those stored raw are used where they lie.
		shuffle.Interleave(dst, streams)
		return nil
	}
	for i, stream := range streams {
		if place := shuffled[i*len(stream):]; &place[0] != &stream[0] {
			copy(place, stream)
		}
	}
	if byBytes {
		shuffle.UndoBytes(dst, shuffled, h.itemSize)
	} else if byBits {
		shuffle.UndoBits(dst, shuffled, h.itemSize)
	}
	return nil
}

// decodeStreams sets each stream to its share of dst, decoded, or to its place in src if it is stored raw.
func (c compressor) decodeStreams(streams [][]byte, dst, src []byte) error {
	length := len(dst) / len(streams)
	for i := range streams {
		if len(src) < 4 || int(binary.LittleEndian.Uint32(src)) > len(src)-4 {
			return errOutside
		}
		stored := src[4:][:binary.LittleEndian.Uint32(src)]
		src = src[4+len(stored):]
		if len(stored) == length {
			streams[i] = stored
			continue
		}
		streams[i] = dst[i*length:][:length]
		n, err := c.decode(streams[i], stored)
		if err != nil {
			// Flattened, because a larger buffer would not cure an overflow within a block.
			return errors.New(c.name + ": " + err.Error())
		}
		if n != length {
			return fmt.Errorf("%s: a stream decodes to %d bytes, not %d", c.name, n, length)
		}
	}
	return nil
}
