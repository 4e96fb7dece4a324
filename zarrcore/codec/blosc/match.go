package blosc

import "encoding/binary"

// vectorBytes is the number of bytes that one move copies.
const vectorBytes = 16

// moveVector copies a vector within dst. The ranges may overlap.
func moveVector(dst []byte, to, from int) {
	vector := [vectorBytes]byte(dst[from : from+vectorBytes])
	*(*[vectorBytes]byte)(dst[to : to+vectorBytes]) = vector
}

// copyMatch writes `length` bytes at `out`, each equal to the one `distance` before it. The match must lie in dst.
// Up to a vector of the bytes after it may be spoilt.
func copyMatch(dst []byte, out, distance, length int) {
	const long = 512 // from here on the runtime's copy repays its call
	from, end := out-distance, out+length
	switch {
	case length >= long || end+vectorBytes > len(dst):
		// A match that overlaps itself repeats, so each copy doubles what the next can take.
		for out < end {
			out += copy(dst[out:end], dst[from:out])
		}
	case distance >= vectorBytes:
		for ; out < end; out, from = out+vectorBytes, from+vectorBytes {
			moveVector(dst, out, from)
		}
	case distance > 8:
		period := [vectorBytes]byte(dst[from:])
		for ; out < end; out += distance {
			*(*[vectorBytes]byte)(dst[out : out+vectorBytes]) = period
		}
	default:
		// Storing from a register avoids waiting for each store to be read back.
		periods := &shortPeriods[distance]
		word := binary.LittleEndian.Uint64(dst[from:]) & periods.mask * periods.repeat
		for step := periods.step; out < end; out += 2 * step {
			pair := dst[out : out+vectorBytes]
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
