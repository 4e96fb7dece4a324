package dtype

import "math"

// specials says which patterns of a float format are not finite numbers.
type specials int

const (
	ieee            specials = iota // the top exponent holds the infinities and NaNs
	allOnesNaN                      // no infinity; all ones, with either sign, is NaN
	negativeZeroNaN                 // no infinity; the pattern of -0 is NaN
	finiteOnly                      // neither infinity nor NaN
	powersOfTwo                     // no sign, mantissa or zero; all ones is NaN
)

type floatFormat struct {
	exponentBits, mantissaBits, bias int
	specials                         specials
}

var floatFormats = map[string]floatFormat{
	"float64":            {11, 52, 1023, ieee},
	"float32":            {8, 23, 127, ieee},
	"float16":            {5, 10, 15, ieee},
	"bfloat16":           {8, 7, 127, ieee},
	"float8_e3m4":        {3, 4, 3, ieee},
	"float8_e4m3":        {4, 3, 7, ieee},
	"float8_e5m2":        {5, 2, 15, ieee},
	"float8_e4m3fn":      {4, 3, 7, allOnesNaN},
	"float8_e4m3fnuz":    {4, 3, 8, negativeZeroNaN},
	"float8_e4m3b11fnuz": {4, 3, 11, negativeZeroNaN},
	"float8_e5m2fnuz":    {5, 2, 16, negativeZeroNaN},
	"float8_e8m0fnu":     {8, 0, 127, powersOfTwo},
	"float6_e2m3fn":      {2, 3, 1, finiteOnly},
	"float6_e3m2fn":      {3, 2, 3, finiteOnly},
	"float4_e2m1fn":      {2, 1, 1, finiteOnly},
}

// FloatCodec converts between the bits of a Float type and float64. Encoding rounds to the nearest value, ties to
// even; what is too large becomes an infinity, else NaN, else the largest value. Every NaN encodes as Zarr's "NaN".
func (t Type) FloatCodec() (decode func(bits uint64) float64, encode func(float64) uint64) {
	format := floatFormats[t.Name]
	decode, encodeNumber := format.decode, format.encode
	switch t.Name {
	case "float64":
		decode, encodeNumber = math.Float64frombits, math.Float64bits
	case "float32":
		decode = func(bits uint64) float64 { return float64(math.Float32frombits(uint32(bits))) }
		encodeNumber = func(f float64) uint64 { return uint64(math.Float32bits(float32(f))) }
	}
	return decode, func(f float64) uint64 {
		if math.IsNaN(f) {
			return format.nan()
		}
		return encodeNumber(f)
	}
}

// Float64 is the value of one item of a Float type. Unlike a cast, it keeps the sign and payload of a NaN.
func (t Type) Float64(item []byte) float64 {
	decode, _ := t.FloatCodec()
	bits := bitsOf(item)
	if value := decode(bits); !math.IsNaN(value) {
		return value
	}
	return math.Float64frombits(floatFormats[t.Name].convertNaN(bits, floatFormats["float64"]))
}

// FloatItem is the inverse of Float64. It rounds as FloatCodec does.
func (t Type) FloatItem(value float64) []byte {
	if math.IsNaN(value) {
		return itemOf(floatFormats["float64"].convertNaN(math.Float64bits(value), floatFormats[t.Name]), t.Size)
	}
	_, encode := t.FloatCodec()
	return itemOf(encode(value), t.Size)
}

// convertNaN keeps the sign and the leading bits of the payload, where both formats have them.
func (f floatFormat) convertNaN(bits uint64, to floatFormat) uint64 {
	nan := to.nan()
	payload := bits << (64 - f.mantissaBits) >> (64 - to.mantissaBits)
	if f.specials == ieee && to.specials == ieee && payload != 0 {
		nan = to.infinity() | payload
	}
	if f.signedNaN() && to.signedNaN() && bits&f.signBit() != 0 {
		nan |= to.signBit()
	}
	return nan
}

func (f floatFormat) signedNaN() bool { return f.specials == ieee || f.specials == allOnesNaN }

func (f floatFormat) bits() int {
	if f.specials == powersOfTwo {
		return f.exponentBits
	}
	return 1 + f.exponentBits + f.mantissaBits
}

func (f floatFormat) signBit() uint64 { return 1 << (f.exponentBits + f.mantissaBits) }

func (f floatFormat) infinity() uint64 { return f.signBit() - 1<<f.mantissaBits }

// nan is the pattern that Zarr calls "NaN", or zero in a format that has none.
func (f floatFormat) nan() uint64 {
	switch f.specials {
	case ieee:
		return f.infinity() | 1<<(f.mantissaBits-1)
	case negativeZeroNaN:
		return f.signBit()
	case finiteOnly:
		return 0
	default:
		return f.signBit() - 1
	}
}

// largest is the pattern of the largest finite value.
func (f floatFormat) largest() uint64 {
	switch f.specials {
	case ieee:
		return f.infinity() - 1
	case allOnesNaN, powersOfTwo:
		return f.signBit() - 2
	default:
		return f.signBit() - 1
	}
}

// decode serves the formats of up to 16 bits. It ignores any bits above the format's.
func (f floatFormat) decode(bits uint64) float64 {
	magnitude, negative := bits&(f.signBit()-1), bits&f.signBit() != 0
	exponent, mantissa := int(magnitude>>f.mantissaBits), magnitude&(1<<f.mantissaBits-1)
	var value float64
	switch {
	case f.specials == ieee && magnitude == f.infinity():
		value = math.Inf(1)
	case magnitude > f.largest(), f.specials == negativeZeroNaN && negative && magnitude == 0:
		return math.NaN()
	case exponent == 0 && f.specials != powersOfTwo:
		value = float64(mantissa) * powerOfTwo(1-f.bias-f.mantissaBits)
	default:
		value = float64(mantissa|1<<f.mantissaBits) * powerOfTwo(exponent-f.bias-f.mantissaBits)
	}
	if negative {
		return -value
	}
	return value
}

// encode serves the formats of up to 16 bits, and any value but NaN.
func (f floatFormat) encode(value float64) uint64 {
	if f.specials == powersOfTwo {
		return f.encodePowerOfTwo(value)
	}
	// A carry out of the rounded mantissa lands in the exponent, which is where it belongs.
	limited := min(math.Abs(value), 0x1p200)
	exponent := max(exponentOf(limited), 1-f.bias)
	steps := uint64(math.RoundToEven(limited * powerOfTwo(f.mantissaBits-exponent)))
	magnitude := uint64(exponent+f.bias-1)<<f.mantissaBits + steps
	switch {
	case magnitude == 0 && f.specials == negativeZeroNaN:
		return 0
	case magnitude > f.largest() && f.specials == finiteOnly:
		magnitude = f.largest()
	case magnitude > f.largest():
		magnitude = f.largest() + 1 // the infinity, or else the NaN
	}
	if math.Signbit(value) {
		return magnitude | f.signBit()
	}
	return magnitude
}

func (f floatFormat) encodePowerOfTwo(value float64) uint64 {
	if value <= 0 {
		return f.nan()
	}
	const halfWay = 1 << 51
	exponent := exponentOf(value)
	if math.Float64bits(value)&halfWay != 0 {
		exponent++
	}
	return min(uint64(max(exponent+f.bias, 0)), f.nan())
}

func powerOfTwo(exponent int) float64 { return math.Float64frombits(uint64(exponent+1023) << 52) }

func exponentOf(positive float64) int { return int(math.Float64bits(positive)>>52) - 1023 }
