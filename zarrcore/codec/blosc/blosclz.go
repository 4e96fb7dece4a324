package blosc

import (
	"encoding/binary"
	"errors"
)

var errBloscLZ = errors.New("the stream is damaged")

// decodeBloscLZ decodes Blosc's own variant of FastLZ: runs of literals and matches, each led by a control byte.
func decodeBloscLZ(dst, src []byte) (int, error) {
	const longestLiterals = 32
	out := 0
	for in := 0; in < len(src); {
		control := int(src[in])
		if in == 0 {
			control %= longestLiterals // the rest of the first byte is a version
		}
		in++
		if control >= longestLiterals {
			length, distance, next := parseMatch(src, in, control)
			if distance == 0 || distance > out || length > len(dst)-out {
				return 0, errBloscLZ
			}
			copyMatch(dst, out, distance, length)
			in, out = next, out+length
			continue
		}
		length := control + 1
		switch room := min(len(src)-in, len(dst)-out); {
		case room >= longestLiterals:
			*(*[longestLiterals]byte)(dst[out:]) = [longestLiterals]byte(src[in:])
		case room >= length:
			copy(dst[out:], src[in:in+length])
		default:
			return 0, errBloscLZ
		}
		in, out = in+length, out+length
	}
	return out, nil
}

// parseMatch reads what follows a match's control byte. The distance is zero if src ends too soon.
func parseMatch(src []byte, in, control int) (length, distance, next int) {
	const farDistance = 8192
	length = control>>5 + 2
	for more := control>>5 == 7; more && in < len(src); in++ {
		length += int(src[in])
		more = src[in] == 255
	}
	if in >= len(src) {
		return 0, 0, 0
	}
	distance = control&31<<8 + int(src[in]) + 1
	if distance < farDistance {
		return length, distance, in + 1
	}
	if in+3 > len(src) {
		return 0, 0, 0
	}
	return length, farDistance + int(binary.BigEndian.Uint16(src[in+1:])), in + 3
}
