package numeric

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/zarrfs/zarrfs/zarrcore/dtype"
)

// Roundings are the names of the ways to round, the default first.
var Roundings = []string{"nearest-even", "nearest-away", "towards-zero", "towards-positive", "towards-negative"}

// Rounding is one of Roundings.
type Rounding string

func (r Rounding) function() func(float64) float64 {
	functions := []func(float64) float64{math.RoundToEven, math.Round, math.Trunc, math.Ceil, math.Floor}
	return functions[slices.Index(Roundings, string(r))]
}

// Pair maps one item to another.
type Pair struct{ From, To []byte }

// Rules say what becomes of values that the target type lacks. Without Clamp or Wrap, one out of range is an error.
type Rules struct {
	Map         []Pair // comes first, and its first match wins
	Round       Rounding
	Clamp, Wrap bool
}

// valueCast is the conversion of the cast_value codec.
type valueCast struct {
	Rules
	target, source *format
	round          func(float64) float64
	limits         floatLimits // of a float target
	plain          bool        // NumPy's astype follows the rules
}

// CastValues converts by value, under the rules.
func CastValues(to, from dtype.Type, rules Rules) (Conversion, error) {
	target, err := realFormatOf(to)
	if err != nil {
		return nil, err
	}
	source, err := realFormatOf(from)
	if err != nil {
		return nil, err
	}
	c := &valueCast{Rules: rules, target: target, source: source, round: rules.Round.function()}
	switch {
	case target.name == source.name:
		c.plain = true
	case !target.float():
		c.plain = !source.float() && source.bits < target.bits && (source.kind == target.kind || source.kind == dtype.Uint)
	default:
		c.limits = target.floatLimits()
		c.plain = target.size >= 4 && (source.size < target.size || !source.float() && string(rules.Round) == Roundings[0])
	}
	return c.convert, nil
}

func (c *valueCast) convert(dst, src []byte) error {
	var ints [blockItems]int64
	var floats [blockItems]float64
	for b := (blocks{dst, src, c.target.size, c.source.size}); len(b.src) > 0; {
		dst, src, n := b.next()
		// A mapped item may have no value in the target, so it fails only if no pair matches.
		var failed [blockItems]bool
		if c.source.float() {
			load(c.source, floats[:n], src)
		} else {
			load(c.source, ints[:n], src)
		}
		if c.plain {
			_ = cast(c.target, c.source, dst, src) // a plain cast is never from a float to an integer
		} else {
			c.convertEach(dst, ints[:n], floats[:n], &failed)
		}
		for _, pair := range slices.Backward(c.Map) {
			if c.source.float() {
				applyPair(dst, floats[:n], loadItem[float64](c.source, pair.From), pair.To, &failed)
			} else {
				applyPair(dst, ints[:n], loadItem[int64](c.source, pair.From), pair.To, &failed)
			}
		}
		if !c.plain && slices.Contains(failed[:n], true) {
			return fmt.Errorf("%w %s", errOutOfRange, c.target.name)
		}
	}
	return nil
}

var errOutOfRange = errors.New("a value is NaN, infinite or out of range for the type")

// applyPair overwrites the items whose value is the key. Any NaN matches a NaN.
func applyPair[T int64 | float64](dst []byte, values []T, key T, item []byte, failed *[blockItems]bool) {
	for i, x := range values {
		if x == key || isNaN(x) && isNaN(key) {
			copy(dst[i*len(item):], item)
			failed[i] = false
		}
	}
}

func isNaN[T int64 | float64](x T) bool { return math.IsNaN(float64(x)) }

func (c *valueCast) convertEach(dst []byte, ints []int64, floats []float64, failed *[blockItems]bool) {
	var results [blockItems]int64
	var rounded [blockItems]float64
	for i := range ints {
		var ok bool
		switch {
		case c.source.float() && c.target.float():
			rounded[i], ok = c.floatToFloat(floats[i])
		case c.source.float():
			results[i], ok = c.floatToInteger(floats[i])
		case c.target.float():
			rounded[i], ok = c.floatToFloat(c.roundInteger(c.source.signAndMagnitude(ints[i])))
		default:
			results[i], ok = c.integerToInteger(c.source.signAndMagnitude(ints[i]))
		}
		failed[i] = !ok
	}
	if c.target.float() {
		_ = store(c.target, dst, rounded[:len(ints)]) // storing a float cannot fail
	} else {
		storeBits(c.target.size, dst, results[:len(ints)])
	}
}

func (f *format) signAndMagnitude(x int64) (negative bool, magnitude uint64) {
	if x < 0 && f.kind == dtype.Int {
		return true, -uint64(x)
	}
	return false, uint64(x)
}

func (c *valueCast) integerToInteger(negative bool, magnitude uint64) (int64, bool) {
	lowest, highest := c.target.integerRange()
	x, nearest, inRange := int64(magnitude), int64(highest), magnitude <= highest
	if negative {
		x, nearest, inRange = -x, lowest, magnitude <= -uint64(lowest)
	}
	if !inRange && c.Clamp {
		return nearest, true
	}
	unused := 64 - c.target.bits
	if c.target.kind == dtype.Int {
		return x << unused >> unused, inRange || c.Wrap
	}
	return int64(uint64(x) << unused >> unused), inRange || c.Wrap
}

func (c *valueCast) floatToInteger(x float64) (int64, bool) {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return 0, false
	}
	x = c.round(x)
	switch magnitude := math.Abs(x); {
	case magnitude < 1<<64:
		return c.integerToInteger(x < 0, uint64(magnitude))
	case c.Wrap:
		return c.integerToInteger(x < 0, uint64(math.Mod(magnitude, 1<<64)))
	}
	clamped, _ := c.integerToInteger(x < 0, math.MaxUint64)
	return clamped, c.Clamp
}

// roundInteger rounds to the target's precision, in one step even where float64 could not hold the integer.
func (c *valueCast) roundInteger(negative bool, magnitude uint64) float64 {
	sign := 1.0
	if negative {
		sign = -1
	}
	dropped := bits.Len64(magnitude) - c.limits.precision
	if dropped <= 0 {
		return sign * float64(magnitude)
	}
	// Only the last kept bit and the dropped ones decide the rounding. Of those, two and a sticky one are enough.
	kept, rest := magnitude>>dropped, magnitude<<(64-dropped)
	tail := float64(kept&1) + float64(rest>>62)/4 + float64(min(rest<<2, 1))/8
	return sign * math.Ldexp(float64(kept&^1+uint64(math.Abs(c.round(sign*tail)))), dropped)
}

func (c *valueCast) floatToFloat(x float64) (float64, bool) {
	limits := &c.limits
	switch {
	case math.IsNaN(x):
		return x, limits.hasNaN
	case math.IsInf(x, 0):
		return x, limits.hasInfinity
	}
	const exponentBits = 0x7ff << 52
	leadingBit := math.Float64frombits(math.Float64bits(x) & exponentBits)
	step := max(leadingBit/float64(uint64(1)<<(limits.precision-1)), limits.smallest)
	x = c.round(x/step) * step
	switch {
	case x >= limits.lowest && x <= limits.highest:
		return x, true
	case limits.hasInfinity:
		return math.Copysign(math.Inf(1), x), c.Clamp
	}
	return min(max(x, limits.lowest), limits.highest), c.Clamp
}

// floatLimits describes the values of a float format.
type floatLimits struct {
	precision                 int     // significant bits
	smallest, lowest, highest float64 // the least above zero, and the finite range
	hasNaN, hasInfinity       bool
}

func (f *format) floatLimits() floatLimits {
	switch f.size {
	case 8:
		return floatLimits{53, math.SmallestNonzeroFloat64, -math.MaxFloat64, math.MaxFloat64, true, true}
	case 4:
		return floatLimits{24, math.SmallestNonzeroFloat32, -math.MaxFloat32, math.MaxFloat32, true, true}
	}
	// The small formats differ in many ways, and have few enough values to look at each.
	limits := floatLimits{smallest: 1, lowest: 1}
	for pattern := range uint64(1) << f.bits {
		switch x := f.decode(pattern); {
		case math.IsNaN(x):
			limits.hasNaN = true
		case math.IsInf(x, 0):
			limits.hasInfinity = true
		default:
			limits.lowest, limits.highest = min(limits.lowest, x), max(limits.highest, x)
			if x > 0 {
				limits.smallest = min(limits.smallest, x)
			}
		}
	}
	_, exponent := math.Frexp(f.decode(f.encode(1)+1) - 1)
	limits.precision = 2 - exponent
	return limits
}
