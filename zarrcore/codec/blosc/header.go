// Package blosc decodes chunks of the Blosc 1 and Blosc2 formats, whole or by range. All it needs is in the chunk's
// header.
package blosc

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/zarrfs/zarrfs/internal/intmath"
)

const (
	headerBytes         = 16
	extendedHeaderBytes = 32

	blosc1Version = 2
	alphaVersion  = 3 // the first of Blosc2
	latestVersion = 6

	flagByteShuffle = 0x01
	flagVerbatim    = 0x02
	flagBitShuffle  = 0x04
	flagDelta       = 0x08
	flagUnsplit     = 0x10
	// Blosc2 announces its extended header by asking for both shuffles.
	flagsExtended = flagByteShuffle | flagBitShuffle

	maxStreams     = 16
	minStreamBytes = 128
)

// Blosc2 has special chunks, which consist of one repeated item and have no blocks.
const (
	specialZeros = 1 + iota
	specialNaNs
	specialValue // the item follows the header
	specialUninitialized
)

var (
	errTruncated = errors.New("the chunk is truncated")
	errDamaged   = errors.New("the header is damaged")
)

type header struct {
	version    byte
	flags      byte
	special    byte
	length     int // of the header itself
	itemSize   int
	size       int // decoded
	blockSize  int
	storedSize int // with the header
	filters    pipeline
}

// headerLength tells from the first headerBytes of a chunk how long its header is.
func headerLength(src []byte) int {
	if src[0] > blosc1Version && src[2]&flagsExtended == flagsExtended {
		return extendedHeaderBytes
	}
	return headerBytes
}

func parseHeader(src []byte) (h header, err error) {
	if len(src) < headerBytes || len(src) < headerLength(src) {
		return h, errTruncated
	}
	h = header{
		version:    src[0],
		flags:      src[2],
		length:     headerLength(src),
		itemSize:   int(src[3]),
		size:       int(binary.LittleEndian.Uint32(src[4:])),
		blockSize:  int(binary.LittleEndian.Uint32(src[8:])),
		storedSize: int(binary.LittleEndian.Uint32(src[12:])),
	}
	switch {
	case bytes.HasPrefix(src[2:], []byte("b2frame")):
		return h, errors.New("it is a Blosc2 frame, and only single Blosc2 chunks are read")
	case h.version < blosc1Version || h.version > latestVersion:
		return h, fmt.Errorf("not a Blosc chunk: its format version is %d", h.version)
	case h.version == blosc1Version && h.flags&flagDelta != 0, h.size > math.MaxInt32, h.storedSize < h.length:
		return h, errDamaged
	case h.length == extendedHeaderBytes:
		err = h.parseExtension(src[headerBytes:extendedHeaderBytes])
	default:
		h.filters = pipelineOfFlags(h.flags, h.itemSize)
	}
	if err != nil || h.size == 0 || h.special != 0 {
		return h, err
	}
	if h.version > blosc1Version {
		h.blockSize = min(h.blockSize, h.size)
	}
	return h, h.checkSizes()
}

func (h *header) parseExtension(extension []byte) (err error) {
	const variableBlocks, dictionary, instrumented, lazy = 0x01, 0x01, 0x80, 0x08
	ids, settings, moreFlags, flags := extension[:maxFilters], extension[8:][:maxFilters], extension[14], extension[15]
	if h.version == alphaVersion {
		ids = ids[:maxFilters-1] // that version left the last slot unset
	}
	h.special = flags >> 4 & 7
	switch {
	case h.special == specialUninitialized:
		return errors.New("the chunk is marked as uninitialized, so it has no values")
	case h.special > specialUninitialized || flags&(instrumented|lazy) != 0 || moreFlags&^variableBlocks != 0:
		return errDamaged
	case h.special != 0 || h.verbatim():
		return nil
	case moreFlags&variableBlocks != 0:
		return errors.New("blocks of variable length are not supported")
	case flags&dictionary != 0:
		return errors.New("chunks compressed with a dictionary are not supported")
	}
	h.filters, err = newPipeline(ids, settings, h.itemSize)
	return err
}

func (h *header) checkSizes() error {
	const plugin = 6
	switch compressor := int(h.flags >> 5); {
	case h.verbatim():
		if h.storedSize != h.length+h.size {
			return fmt.Errorf("an uncompressed chunk of %d bytes claims to store %d", h.size, h.storedSize)
		}
	case h.itemSize == 0 || h.blockSize == 0 || h.tableEnd() > h.storedSize:
		return errors.New("the header's sizes are inconsistent")
	case compressor == plugin && h.version > blosc1Version:
		return errors.New("compressors that are plugins of Blosc2, such as zfp and JPEG 2000, are not supported")
	case compressor >= len(compressors):
		return fmt.Errorf("unknown inner compressor %d", compressor)
	}
	return nil
}

func (h *header) verbatim() bool { return h.flags&flagVerbatim != 0 }

func (h *header) blocks() int { return intmath.CeilDiv(h.size, h.blockSize) }

// tableEnd is the offset past the table of the blocks' offsets, which follows the header.
func (h *header) tableEnd() int { return h.length + 4*h.blocks() }

// streams is how many separately compressed parts a block of this decoded length has.
func (h *header) streams(length int) int {
	// Early writers of Blosc 1 had no flag, and decided by the sizes.
	tooSmall := h.version == blosc1Version && (h.itemSize > maxStreams || length/h.itemSize < minStreamBytes)
	if h.flags&flagUnsplit != 0 || length < h.blockSize || tooSmall {
		return 1
	}
	return h.itemSize
}

func blockStart(table []byte, block int) int {
	return int(binary.LittleEndian.Uint32(table[4*block:]))
}
