package pcodec

import (
	"encoding/binary"
	"errors"
)

var errTruncated = errors.New("the data is truncated")

// windowSpan is a power of two, and more bytes than one batch of one variable can take.
const windowSpan = 4096

// window is the input from some byte on. Masking an offset keeps a load inside it, so the loops need no bounds checks.
type window [windowSpan + 16]byte

// peek returns at least 57 bits from a position on.
func (w *window) peek(position uint) uint64 {
	return binary.LittleEndian.Uint64(w[position>>3%windowSpan:]) >> (position & 7)
}

// peekAll returns 64 bits.
func (w *window) peekAll(position uint) uint64 {
	return w.peek(position)&(1<<32-1) | w.peek(position+32)<<32
}

// reader takes bits from the lowest of each byte upwards. Beyond the end it gives zeros, and notes an overrun.
type reader struct {
	src      []byte
	position uint // in bits
	// tail is a copy of src from tailStart on, padded so that a window may start at any byte of it.
	tail      [2 * len(window{})]byte
	tailStart int
}

func (r *reader) reset(src []byte) {
	r.src, r.position, r.tailStart = src, 0, max(0, len(src)-len(window{}))
	clear(r.tail[copy(r.tail[:], src[r.tailStart:]):])
}

func (r *reader) overrun() bool { return r.position > 8*uint(len(r.src)) }

// window returns the input from the current byte on, and the position within it.
func (r *reader) window() (*window, uint) {
	at := min(int(r.position>>3), len(r.src))
	if at < r.tailStart {
		return (*window)(r.src[at:]), r.position & 7
	}
	return (*window)(r.tail[at-r.tailStart:]), r.position & 7
}

// read takes an integer of up to 64 bits.
func (r *reader) read(bits uint) uint64 {
	w, position := r.window()
	r.position += bits
	return w.peekAll(position) & lowBits(bits)
}

// finishByte takes the zeros that pad a part of the file to whole bytes.
func (r *reader) finishByte() error {
	if r.read(-r.position&7) != 0 {
		return errors.New("the data is damaged: its padding is not zero")
	}
	return nil
}

// readBytes takes whole bytes, at the start of one.
func (r *reader) readBytes(n uint) ([]byte, error) {
	start := r.position >> 3
	if r.position += 8 * n; r.overrun() {
		return nil, errTruncated
	}
	return r.src[start:][:n], nil
}

func lowBits(n uint) uint64 { return 1<<n - 1 }
