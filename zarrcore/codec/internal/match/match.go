// Package match copies earlier output forward, which is the step that all decoders of the LZ77 family share.
package match

import "encoding/binary"

// Vector is the number of bytes that one move copies.
const Vector = 16

// Move copies a Vector within dst. The ranges may overlap.
func Move(dst []byte, to, from int) {
	vector := [Vector]byte(dst[from : from+Vector])
	*(*[Vector]byte)(dst[to : to+Vector]) = vector
}

// Copy writes `length` bytes at `out`, each equal to the one `distance` before it. The match must lie in dst.
// Up to a Vector of the bytes after it may be spoilt.
func Copy(dst []byte, out, distance, length int) {
	const long = 512 // from here on the runtime's copy repays its call
	from, end := out-distance, out+length
	switch {
	case length >= long || end+Vector > len(dst):
		// A match that overlaps itself repeats, so each copy doubles what the next can take.
		for out < end {
			out += copy(dst[out:end], dst[from:out])
		}
	case distance >= Vector:
		for ; out < end; out, from = out+Vector, from+Vector {
			Move(dst, out, from)
		}
	case distance > 8:
		period := [Vector]byte(dst[from:])
		for ; out < end; out += distance {
			*(*[Vector]byte)(dst[out : out+Vector]) = period
		}
	default:
		// Storing from a register avoids waiting for each store to be read back.
		periods := &shortPeriods[distance]
		word := binary.LittleEndian.Uint64(dst[from:]) & periods.mask * periods.repeat
		for step := periods.step; out < end; out += 2 * step {
			pair := dst[out : out+Vector]
			binary.LittleEndian.PutUint64(pair, word)
			binary.LittleEndian.PutUint64(pair[step&15:], word)
		}
	}
}

// shortPeriods says, for each distance, how to fill a word with its period, and how many bytes of it are whole periods.
var shortPeriods = [9]struct {
	mask, repeat uint64
	step         int
}{
	1: {1<<8 - 1, 0x0101010101010101, 8},
	2: {1<<16 - 1, 0x0001000100010001, 8},
	3: {1<<24 - 1, 0x0001000001000001, 6},
	4: {1<<32 - 1, 0x0000000100000001, 8},
	5: {1<<40 - 1, 1, 5},
	6: {1<<48 - 1, 1, 6},
	7: {1<<56 - 1, 1, 7},
	8: {1<<64 - 1, 1, 8},
}
