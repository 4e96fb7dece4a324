package sample

import (
	"encoding/binary"
	"math"
	"strconv"

	"github.com/zarrfs/zarrfs/zarrcore/meta"
)

// A Number reads little-endian items of one type.
type Number struct {
	Append func(dst, item []byte) []byte // as text that reads back exactly
	Float  func(item []byte) float64     // nil for complex numbers
}

var le = binary.LittleEndian

// Numbers has an entry for each type that every number widens to, by name.
var Numbers = map[string]Number{
	"int8":       signed(func(b []byte) int64 { return int64(int8(b[0])) }),
	"int16":      signed(func(b []byte) int64 { return int64(int16(le.Uint16(b))) }),
	"int32":      signed(func(b []byte) int64 { return int64(int32(le.Uint32(b))) }),
	"int64":      signed(func(b []byte) int64 { return int64(le.Uint64(b)) }),
	"uint8":      unsigned(func(b []byte) uint64 { return uint64(b[0]) }),
	"uint16":     unsigned(func(b []byte) uint64 { return uint64(le.Uint16(b)) }),
	"uint32":     unsigned(func(b []byte) uint64 { return uint64(le.Uint32(b)) }),
	"uint64":     unsigned(le.Uint64),
	"float32":    floating(readFloat32),
	"float64":    floating(readFloat64),
	"complex64":  complexOf(readFloat32, 4),
	"complex128": complexOf(readFloat64, 8),
}

func readFloat32(b []byte) float64 { return float64(math.Float32frombits(le.Uint32(b))) }
func readFloat64(b []byte) float64 { return math.Float64frombits(le.Uint64(b)) }

func signed(read func([]byte) int64) Number {
	return Number{
		Append: func(dst, item []byte) []byte { return strconv.AppendInt(dst, read(item), 10) },
		Float:  func(item []byte) float64 { return float64(read(item)) },
	}
}

func unsigned(read func([]byte) uint64) Number {
	return Number{
		Append: func(dst, item []byte) []byte { return strconv.AppendUint(dst, read(item), 10) },
		Float:  func(item []byte) float64 { return float64(read(item)) },
	}
}

func floating(read func([]byte) float64) Number {
	return Number{Append: func(dst, item []byte) []byte { return appendFloat(dst, read(item)) }, Float: read}
}

func complexOf(read func([]byte) float64, partSize int) Number {
	return Number{Append: func(dst, item []byte) []byte {
		dst = appendFloat(dst, read(item))
		imaginary := read(item[partSize:])
		if !math.Signbit(imaginary) || math.IsNaN(imaginary) {
			dst = append(dst, '+')
		}
		return append(appendFloat(dst, imaginary), 'j')
	}}
}

// appendFloat gives a float32 the digits of its float64 too: most readers parse into a float64, where
// the shorter spelling would be another number.
func appendFloat(dst []byte, f float64) []byte {
	switch magnitude := math.Abs(f); {
	case math.IsInf(f, 1):
		return append(dst, "Inf"...)
	case magnitude >= 1e16 || magnitude < 1e-4 && f != 0:
		return strconv.AppendFloat(dst, f, 'e', -1, 64)
	case f == math.Trunc(f):
		// The point keeps a reader that guesses types from taking -0 for an integer.
		return append(strconv.AppendFloat(dst, f, 'f', -1, 64), ".0"...)
	}
	return strconv.AppendFloat(dst, f, 'f', -1, 64)
}

// Decimal spells a float with the fewest digits that read back as it.
func Decimal(f float64) string { return string(appendFloat(nil, f)) }

// Marker spells the missing-data marker of a numeric array; it is empty if there is none.
func Marker(d *meta.Description) string {
	e, ok := Encode(d.Type, Numbers)
	if !ok || !d.HasMarker {
		return ""
	}
	return string(Numbers[e.Type.Name].Append(nil, e.Item(d.Marker)))
}
