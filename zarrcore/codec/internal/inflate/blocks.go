package inflate

import (
	"encoding/binary"
	"errors"
	"sync"

	"github.com/zarrfs/zarrfs/zarrcore/codec/internal/scratch"
)

var errDamaged = errors.New("the stream is damaged")

// decoder holds the position in a deflate stream, and the tables of the current block.
type decoder struct {
	dst, src []byte
	out, in  int
	// bits holds the next `count` bits of the stream, which are the last ones before `in`. The bits above them
	// are zero or the ones that follow. Past its end the stream reads as zeros.
	bits  uint64
	count uint
	own   tables
}

var decoders = sync.Pool{New: func() any { return new(decoder) }}

// decodeBlocks decodes a raw deflate stream, and returns what follows it.
func decodeBlocks(dst, src []byte) (n int, rest []byte, err error) {
	d, _ := decoders.Get().(*decoder)
	d.dst, d.src, d.out, d.in, d.bits, d.count = dst, src, 0, 0, 0, 0
	defer func() {
		d.dst, d.src = nil, nil
		decoders.Put(d)
	}()
	for last := false; !last; {
		last = d.take(1) == 1
		err = d.decodeBlock()
		if 8*d.in-int(d.count) > 8*len(src) {
			return 0, nil, errTruncated
		}
		if err != nil {
			return 0, nil, err
		}
	}
	d.alignToByte()
	return d.out, src[d.in:], nil
}

func (d *decoder) decodeBlock() error {
	const stored, fixed, dynamic = 0, 1, 2
	switch d.take(2) {
	case stored:
		return d.copyStored()
	case fixed:
		return d.decodeSymbols(fixedTables())
	case dynamic:
		if d.readTables() {
			return d.decodeSymbols(&d.own)
		}
	}
	return errDamaged
}

// refill makes all 64 bits valid, and at least 56 of them counted.
func (d *decoder) refill() {
	var word uint64
	if d.in+8 <= len(d.src) {
		word = binary.LittleEndian.Uint64(d.src[d.in:])
	} else {
		var tail [8]byte
		copy(tail[:], d.src[min(d.in, len(d.src)):])
		word = binary.LittleEndian.Uint64(tail[:])
	}
	d.bits |= word << (d.count & 63)
	d.in += int(63-d.count) >> 3
	d.count |= 56
}

func (d *decoder) drop(n uint) {
	d.bits >>= n & 63
	d.count -= n
}

func (d *decoder) take(n uint) int {
	if d.count < n {
		d.refill()
	}
	value := d.bits & (1<<n - 1)
	d.drop(n)
	return int(value)
}

func (d *decoder) alignToByte() {
	d.in -= int(d.count >> 3)
	d.bits, d.count = 0, 0
}

func (d *decoder) copyStored() error {
	d.alignToByte()
	if d.in+4 > len(d.src) {
		return errTruncated
	}
	length, complement := binary.LittleEndian.Uint16(d.src[d.in:]), binary.LittleEndian.Uint16(d.src[d.in+2:])
	data := d.src[d.in+4:]
	switch {
	case length != ^complement:
		return errDamaged
	case int(length) > len(data):
		return errTruncated
	case int(length) > len(d.dst)-d.out:
		return scratch.OverflowError{}
	}
	d.out += copy(d.dst[d.out:], data[:length])
	d.in += 4 + int(length)
	return nil
}

// readTables reads the code lengths of a dynamic block, which are themselves Huffman coded.
func (d *decoder) readTables() bool {
	literals, distances, stated := 257+d.take(5), 1+d.take(5), 4+d.take(4)
	if literals > 286 || distances > 30 {
		return false
	}
	var lengthLengths [len(lengthOrder)]uint8
	for _, symbol := range lengthOrder[:stated] {
		lengthLengths[symbol] = uint8(d.take(3))
	}
	var table [1 << lengthBits]entry
	if !build(table[:], lengthBits, lengthLengths[:], lengthMeanings[:]) {
		return false
	}
	var all [len(literalMeanings) + len(distanceMeanings)]uint8
	lengths := all[:literals+distances]
	return d.readLengths(lengths, &table) && d.own.build(lengths[:literals], lengths[literals:])
}

var lengthOrder = [...]uint8{16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15}

func (d *decoder) readLengths(lengths []uint8, table *[1 << lengthBits]entry) bool {
	const repeatLast, fewZeros, manyZeros = 16, 17, 18
	for i := 0; i < len(lengths); {
		if d.count < lengthBits {
			d.refill()
		}
		e := table[d.bits%(1<<lengthBits)]
		d.drop(e.width())
		length, run := uint8(e.base()), 1
		switch {
		case e&special != 0 || length == repeatLast && i == 0:
			return false
		case length == repeatLast:
			length, run = lengths[i-1], 3+d.take(2)
		case length == fewZeros:
			length, run = 0, 3+d.take(3)
		case length == manyZeros:
			length, run = 0, 11+d.take(7)
		}
		if run > len(lengths)-i {
			return false
		}
		for ; run > 0; run, i = run-1, i+1 {
			lengths[i] = length
		}
	}
	return true
}
