// Package pcodec decodes the standalone format of Pcodec, in versions 0 to 4.1.
//
// A file is a run of chunks. The chunk's *mode* splits each number into one or two unsigned *latents*. Each kind of
// latent is a *variable*, which may be delta encoded. What is then left of a latent is stored as the number of a
// *bin*, coded with tANS, and a plain offset from that bin's lower bound. The variables take turns in batches of 256.
//
// Latents of every width are held in 64 bits here. Sums wrap in the same way at any width, so the bits above the
// latent's own are left arbitrary until a step needs its exact value.
package pcodec

import (
	"errors"
	"fmt"
	"sync"
	"unsafe"

	"github.com/zarrfs/zarrfs/zarrcore/codec/internal/scratch"
)

const (
	magic                   = "pco!"
	latestStandaloneVersion = 3
	latestMajorVersion      = 4
	batchLength             = 256
)

// Memory estimates what Decode takes besides its two buffers, for a file from Pcodec's writer that decodes to this
// size. The writer's tables and lookbacks are no longer than its pages, so a small file uses little of a decoder.
func Memory(decoded int64) int64 {
	return min(16*decoded, int64(unsafe.Sizeof(decoder{}))+8*writersHistory)
}

type kind int

const (
	unsigned kind = iota
	signed
	float
)

type numberType struct {
	kind kind
	bits uint
}

// numberTypes is indexed by the byte that starts a chunk. A zero there ends the file.
var numberTypes = [...]numberType{
	1: {unsigned, 32}, 2: {unsigned, 64}, 3: {signed, 32}, 4: {signed, 64}, 5: {float, 32}, 6: {float, 64},
	7: {unsigned, 16}, 8: {signed, 16}, 9: {float, 16}, 10: {unsigned, 8}, 11: {signed, 8},
}

// decoder holds the tables of one chunk at a time.
type decoder struct {
	reader
	version                       uint64 // the major one, of the chunks' format
	mode                          mode
	delta                         deltaEncoding
	lookbacks, primary, secondary variable
}

var decoders = sync.Pool{New: func() any { return new(decoder) }}

// Decode writes the numbers of a file to dst, little-endian, and returns their size in bytes.
func Decode(dst, src []byte) (int, error) {
	if len(src) < len(magic) || string(src[:len(magic)]) != magic {
		return 0, fmt.Errorf("the data does not start with %q", magic)
	}
	d, _ := decoders.Get().(*decoder)
	defer d.release()
	d.reset(src[len(magic):])
	size, err := d.decodeFile(dst)
	if d.overrun() {
		// Whatever else seemed wrong was read from beyond the end.
		return 0, errTruncated
	}
	return size, err
}

func (d *decoder) release() {
	d.src, d.mode.dictionary = nil, nil
	decoders.Put(d)
}

func (d *decoder) decodeFile(dst []byte) (size int, err error) {
	fileType, err := d.readHeader()
	if err != nil {
		return 0, err
	}
	for {
		chunkType := d.read(8)
		switch {
		case chunkType == 0:
			return size, nil
		case chunkType >= uint64(len(numberTypes)):
			return 0, fmt.Errorf("unknown number type %d", chunkType)
		case fileType != 0 && chunkType != fileType:
			return 0, errors.New("the numbers are not all of one type")
		}
		fileType = chunkType
		count := int(d.read(24)) + 1
		end := size + count*int(numberTypes[chunkType].bits/8)
		if end > len(dst) {
			return 0, scratch.OverflowError{}
		}
		if err := d.decodeChunk(dst[size:end], numberTypes[chunkType], count); err != nil {
			return 0, err
		}
		size = end
	}
}

// readHeader returns the number type that the header demands of all chunks, or zero.
func (d *decoder) readHeader() (fileType uint64, err error) {
	// Before version 2 the file had no header of its own, and this byte is already the version of the chunks.
	if d.version = d.read(8); d.version < 2 {
		return 0, nil
	}
	if d.version > latestStandaloneVersion {
		return 0, fmt.Errorf("the standalone format has version %d, and only those up to %d are read", d.version, latestStandaloneVersion)
	}
	if d.version >= 3 {
		fileType = d.read(8)
	}
	d.read(uint(d.read(6)) + 1) // a hint of the count
	if err := d.finishByte(); err != nil {
		return 0, err
	}
	if d.version = d.read(8); d.version > latestMajorVersion {
		return 0, fmt.Errorf("the format has version %d, and only those up to %d are read", d.version, latestMajorVersion)
	}
	if d.version >= 4 {
		d.read(8) // A later minor version can only add modes and encodings, which are refused where they occur.
	}
	return fileType, nil
}

func (d *decoder) decodeChunk(dst []byte, number numberType, count int) error {
	variables, err := d.readMetadata(make([]*variable, 0, 3), number)
	if err != nil {
		return err
	}
	defer d.primary.releaseHistory()
	defer d.secondary.releaseHistory()
	for _, v := range variables {
		if err := v.begin(&d.reader, count); err != nil {
			return err
		}
	}
	if err := d.finishByte(); err != nil {
		return err
	}
	itemSize := int(number.bits / 8)
	for done := 0; done < count; done += batchLength {
		n := min(batchLength, count-done)
		for _, v := range variables {
			if err := v.decodeBatch(&d.reader, n, &d.lookbacks.latents); err != nil {
				return err
			}
		}
		if err := d.mode.join(dst[done*itemSize:][:n*itemSize], &d.primary.latents, &d.secondary.latents); err != nil {
			return err
		}
	}
	return d.finishByte()
}

// readMetadata reads a chunk's mode, delta encoding and bins, and appends its variables in their stored order.
func (d *decoder) readMetadata(variables []*variable, number numberType) ([]*variable, error) {
	if err := d.mode.parse(&d.reader, number, d.version); err != nil {
		return nil, err
	}
	if err := d.delta.parse(&d.reader, d.version, d.mode.primaryBits()); err != nil {
		return nil, err
	}
	if d.delta.kind == lookback {
		// There is one lookback for each stored latent of the primary variable.
		d.lookbacks.setUp(32, nil, d.delta.stateLength)
		variables = append(variables, &d.lookbacks)
	}
	d.primary.setUpEncoded(d.mode.primaryBits(), &d.delta, true)
	variables = append(variables, &d.primary)
	if d.mode.hasSecondary() {
		d.secondary.setUpEncoded(number.bits, &d.delta, d.delta.alsoSecondary)
		variables = append(variables, &d.secondary)
	}
	for _, v := range variables {
		if err := v.parseBins(&d.reader, v.bits, v.centre()); err != nil {
			return nil, err
		}
	}
	return variables, d.finishByte()
}
