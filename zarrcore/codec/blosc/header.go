// Package blosc decodes chunks of the Blosc 1 format, whole or by range. All it needs is in the chunk's header.
package blosc

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
)

const (
	headerBytes   = 16
	formatVersion = 2

	flagByteShuffle = 0x01
	flagVerbatim    = 0x02
	flagBitShuffle  = 0x04
	flagReserved    = 0x08
	flagUnsplit     = 0x10

	maxStreams     = 16
	minStreamBytes = 128
)

var errTruncated = errors.New("the chunk is truncated")

type header struct {
	flags      byte
	itemSize   int
	size       int // decoded
	blockSize  int
	storedSize int // with the header
}

func parseHeader(src []byte) (header, error) {
	if len(src) < headerBytes {
		return header{}, errTruncated
	}
	h := header{
		flags:      src[2],
		itemSize:   int(src[3]),
		size:       int(binary.LittleEndian.Uint32(src[4:])),
		blockSize:  int(binary.LittleEndian.Uint32(src[8:])),
		storedSize: int(binary.LittleEndian.Uint32(src[12:])),
	}
	switch version := src[0]; {
	case version > formatVersion && version <= 6:
		return h, fmt.Errorf("the chunk has the Blosc2 format (version %d), which Zarr's blosc codec does not allow", version)
	case version != formatVersion:
		return h, fmt.Errorf("not a Blosc chunk: its format version is %d", version)
	case h.flags&flagReserved != 0 || h.size > math.MaxInt32 || h.storedSize < headerBytes:
		return h, errors.New("the header is damaged")
	case h.size == 0:
		return h, nil
	case h.verbatim():
		if h.storedSize != headerBytes+h.size {
			return h, fmt.Errorf("an uncompressed chunk of %d bytes claims to store %d", h.size, h.storedSize)
		}
	case h.itemSize == 0 || h.blockSize == 0 || h.tableEnd() > h.storedSize:
		return h, errors.New("the header's sizes are inconsistent")
	case int(h.flags>>5) >= len(compressors):
		return h, fmt.Errorf("unknown inner compressor %d", h.flags>>5)
	}
	return h, nil
}

func (h header) verbatim() bool { return h.flags&flagVerbatim != 0 }

func (h header) blocks() int { return (h.size + h.blockSize - 1) / h.blockSize }

// tableEnd is the offset past the table of the blocks' offsets, which follows the header.
func (h header) tableEnd() int { return headerBytes + 4*h.blocks() }

// streams is how many separately compressed parts a block of this decoded length has.
func (h header) streams(length int) int {
	if h.flags&flagUnsplit != 0 || h.itemSize > maxStreams || length < h.blockSize || length/h.itemSize < minStreamBytes {
		return 1
	}
	return h.itemSize
}

func blockStart(table []byte, block int) int {
	return int(binary.LittleEndian.Uint32(table[4*block:]))
}
