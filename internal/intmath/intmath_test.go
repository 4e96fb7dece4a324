package intmath

import (
	"math"
	"testing"
)

func TestCeilDiv(t *testing.T) {
	for _, c := range [][3]int64{
		{0, 5, 0}, {1, 5, 1}, {5, 5, 1}, {6, 5, 2}, {-1, 5, 0}, {-5, 5, -1}, {-6, 5, -1},
		{math.MaxInt64, 1, math.MaxInt64}, {math.MaxInt64, 2, 1 << 62}, {math.MaxInt64, math.MaxInt64, 1},
	} {
		if got := CeilDiv(c[0], c[1]); got != c[2] {
			t.Errorf("CeilDiv(%d, %d) = %d, want %d", c[0], c[1], got, c[2])
		}
	}
}

func TestRoundUp(t *testing.T) {
	for _, c := range [][3]int{{0, 8, 0}, {1, 8, 8}, {8, 8, 8}, {9, 8, 16}} {
		if got := RoundUp(c[0], c[1]); got != c[2] {
			t.Errorf("RoundUp(%d, %d) = %d, want %d", c[0], c[1], got, c[2])
		}
	}
}
