package flat

import (
	"bytes"
	"encoding/binary"
)

// The types of FlexBuffers that are understood.
const (
	flexKey    = 4
	flexString = 5
	flexMap    = 9
)

// Flex is a value in a FlexBuffer. Only maps and strings can be read; all else looks empty.
type Flex struct {
	data []byte
	// at and width locate the value, or the offset to it. packed is its type and its own width.
	at, width int64
	packed    byte
}

// FlexRoot returns the value that a FlexBuffer holds.
func FlexRoot(data []byte) Flex {
	f, size := Flex{data: data}, int64(len(data))
	f.width, f.packed = int64(f.view(size-1, 1)[0]), f.view(size-2, 1)[0]
	f.at = size - 2 - f.width
	return f
}

func (f Flex) view(at, n int64) []byte {
	if at < 0 || n < 0 || n > int64(len(f.data))-at {
		Fail("%d bytes at offset %d lie outside a FlexBuffer of %d", n, at, len(f.data))
	}
	return f.data[at : at+n]
}

// size reads a length or an offset, neither of which can exceed the buffer's length.
func (f Flex) size(at, width int64) int64 {
	var number [8]byte
	copy(number[:], f.view(at, width))
	n := binary.LittleEndian.Uint64(number[:])
	if width == 0 || n > uint64(len(f.data)) {
		Fail("a FlexBuffer has a bad length at offset %d", at)
	}
	return int64(n)
}

// content returns where a string or map starts, and the width of its numbers.
func (f Flex) content() (at, width int64) { return f.at - f.size(f.at, f.width), 1 << (f.packed & 3) }

// Text returns a string's bytes, or nothing for any other value.
func (f Flex) Text() []byte {
	switch f.packed >> 2 {
	case flexString:
		at, width := f.content()
		return f.view(at, f.size(at-width, width))
	case flexKey:
		at, _ := f.content()
		text, _, _ := bytes.Cut(f.view(at, int64(len(f.data))-at), []byte{0})
		return text
	}
	return nil
}

// Len is the number of a map's members, or 0 for any other value.
func (f Flex) Len() int64 {
	if f.packed>>2 != flexMap {
		return 0
	}
	at, width := f.content()
	return f.size(at-width, width)
}

// Member returns a map's i-th key and value.
func (f Flex) Member(i int64) (key, value Flex) {
	at, width := f.content()
	keys, keyWidth := at-3*width-f.size(at-3*width, width), f.size(at-2*width, width)
	return Flex{f.data, keys + i*keyWidth, keyWidth, flexKey << 2}, Flex{f.data, at + i*width, width, f.view(at+f.Len()*width+i, 1)[0]}
}

// Get returns a map's value for a key, or an empty value. The format keeps the keys sorted.
func (f Flex) Get(name string) Flex {
	for low, high := int64(0), f.Len(); low < high; {
		middle := (low + high) / 2
		key, value := f.Member(middle)
		switch order := bytes.Compare(key.Text(), []byte(name)); {
		case order == 0:
			return value
		case order < 0:
			low = middle + 1
		default:
			high = middle
		}
	}
	return Flex{}
}
