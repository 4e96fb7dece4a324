// Package intmath is the integer arithmetic that the standard library lacks.
package intmath

// CeilDiv divides n by a positive number and rounds up. It cannot overflow.
func CeilDiv[T ~int | ~int64 | ~uint64](n, by T) T {
	quotient := n / by
	if n%by > 0 {
		quotient++
	}
	return quotient
}

// RoundUp is the least multiple of a positive unit that is at least n.
func RoundUp[T ~int | ~int64 | ~uint64](n, unit T) T { return CeilDiv(n, unit) * unit }
