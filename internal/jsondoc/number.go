package jsondoc

import (
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
)

// Number is a number as it was written, or one of NaN, Infinity and -Infinity.
type Number string

// The numbers that JSON lacks, as Python spells them.
const (
	NaN              Number = "NaN"
	Infinity         Number = "Infinity"
	NegativeInfinity Number = "-Infinity"
)

// maxExactDigits bounds the cost of exact arithmetic; the longest float64 takes 1,077 characters.
const maxExactDigits = 4096

var decimal = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)

// FromFloat returns the shortest Number that reads back as f, and as a float rather than an integer.
func FromFloat(f float64) Number {
	switch {
	case math.IsNaN(f):
		return NaN
	case math.IsInf(f, 1):
		return Infinity
	case math.IsInf(f, -1):
		return NegativeInfinity
	}
	text := strconv.FormatFloat(f, 'g', -1, 64)
	if !strings.ContainsAny(text, ".e") {
		text += ".0"
	}
	return Number(text)
}

// AsNumber returns a number, or the number that a string spells.
func AsNumber(v any) (Number, bool) {
	switch v := v.(type) {
	case Number:
		return v, true
	case int:
		return Number(strconv.Itoa(v)), true
	case int64:
		return Number(strconv.FormatInt(v, 10)), true
	case string:
		if text := strings.TrimSpace(v); decimal.MatchString(text) {
			return Number(text), true
		}
		return nonFinite(v)
	}
	return "", false
}

// nonFinite knows the spellings of Python, C, Julia and R.
func nonFinite(word string) (Number, bool) {
	switch strings.ToLower(word) {
	case "nan", "+nan", "-nan":
		return NaN, true
	case "inf", "+inf", "infinity", "+infinity":
		return Infinity, true
	case "-inf", "-infinity":
		return NegativeInfinity, true
	}
	return "", false
}

// Int returns a whole number however it is written: 4, 4.0 or "4".
func Int(v any) (int64, bool) {
	number, ok := AsNumber(v)
	if !ok {
		return 0, false
	}
	if n, err := strconv.ParseInt(string(number), 10, 64); err == nil {
		return n, true
	}
	exact := number.Exact()
	if exact == nil || !exact.IsInt() || !exact.Num().IsInt64() {
		return 0, false
	}
	return exact.Num().Int64(), true
}

// Float returns the float64 nearest to a number, or to the number that a string spells.
func Float(v any) (float64, bool) {
	number, ok := AsNumber(v)
	if !ok {
		return 0, false
	}
	return number.Float(), true
}

// Float returns the nearest float64; past its range, that is an infinity.
func (n Number) Float() float64 {
	f, _ := strconv.ParseFloat(string(n), 64)
	return f
}

// Exact returns the number without rounding, or nil if it is not finite or has thousands of digits.
// A number too small for a float64 counts as zero.
func (n Number) Exact() *big.Rat {
	f := n.Float()
	if math.IsNaN(f) || math.IsInf(f, 0) || len(n) > maxExactDigits {
		return nil
	}
	if f == 0 {
		return new(big.Rat)
	}
	exact, _ := new(big.Rat).SetString(string(n))
	return exact
}

func (n Number) integerLiteral() bool {
	return strings.Trim(string(n), "-0123456789") == ""
}

// equal follows Python, where the digits of an integer all count and any other literal stands for a float64.
func (n Number) equal(other Number) bool {
	if n == other {
		return true
	}
	f := n.Float()
	return f == other.Float() && (f == 0 || !n.integerLiteral() || !other.integerLiteral())
}
