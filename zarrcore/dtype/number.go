package dtype

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
)

const notATime = 1 << 63

// parseNumber returns the bits of a bool, integer, time or float.
func (t Type) parseNumber(v any) (uint64, error) {
	text, _ := v.(string)
	lower := strings.ToLower(text)
	switch {
	case v == true || lower == "true":
		v = 1
	case v == false || lower == "false":
		v = 0
	case strings.HasPrefix(lower, "0x"):
		return t.parsePattern(lower[2:], 4)
	case strings.HasPrefix(lower, "0b"):
		return t.parsePattern(lower[2:], 1)
	case lower == "nat" && (t.Kind == Datetime || t.Kind == Timedelta):
		return notATime, nil
	}
	number, ok := jsondoc.AsNumber(v)
	switch {
	case !ok:
		return 0, errors.New("expected a number")
	case t.Kind == Float:
		return t.parseFloat(number)
	}
	return t.parseInteger(number)
}

// parsePattern demands every digit, since a shorter pattern may be meant for a narrower type.
func (t Type) parsePattern(digits string, digitBits int) (uint64, error) {
	bits, err := strconv.ParseUint(digits, 1<<digitBits, 8*t.Size)
	if given := len(digits) * digitBits; err != nil || bits != 0 && given != 8*t.Size && given != t.Bits {
		return 0, fmt.Errorf("expected a pattern of %d bits", 8*t.Size)
	}
	return bits, nil
}

// parseInteger extends the sign to all 64 bits.
func (t Type) parseInteger(number jsondoc.Number) (uint64, error) {
	exact := number.Exact()
	if exact == nil || !exact.IsInt() {
		return 0, errors.New("expected a whole number")
	}
	n := exact.Num()
	if t.Kind == Uint || t.Kind == Bool {
		if n.Sign() >= 0 && n.BitLen() <= t.Bits {
			return n.Uint64(), nil
		}
	} else if n.IsInt64() && t.signExtended(uint64(n.Int64())) == n.Int64() {
		return uint64(n.Int64()), nil
	}
	return 0, errors.New("it is out of range")
}

func (t Type) signExtended(bits uint64) int64 {
	return int64(bits<<(64-t.Bits)) >> (64 - t.Bits)
}

func (t Type) parseFloat(number jsondoc.Number) (uint64, error) {
	value := number.Float()
	if t.Bits < 64 {
		value = roundedToOdd(number)
	}
	format := floatFormats[t.Name]
	if math.IsNaN(value) && format.specials == finiteOnly || math.IsInf(value, 0) && format.specials != ieee {
		return 0, errors.New("the type has no such value")
	}
	_, encode := t.FloatCodec()
	return encode(value), nil
}

// roundedToOdd returns a float64 that a narrower format rounds just as it would round the decimal itself:
// an inexact result gets an odd mantissa, so that it cannot pass for a tie.
func roundedToOdd(number jsondoc.Number) float64 {
	value, exact := number.Float(), number.Exact()
	if exact == nil || math.Float64bits(value)&1 == 1 {
		return value
	}
	if side := exact.Cmp(new(big.Rat).SetFloat64(value)); side != 0 {
		return math.Nextafter(value, math.Inf(side))
	}
	return value
}
