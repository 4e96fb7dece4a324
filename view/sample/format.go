package sample

import (
	"fmt"
	"math"
	"slices"

	"github.com/zarrfs/zarrfs/view/layout"
	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/meta"
)

// A Format says which arrays an image or volume format holds. None holds one with an empty axis.
type Format[Code any] struct {
	Types               map[string]Code // by name, with the format's own code for each
	LeastRank, MostRank int
	Longest             int64  // axis
	Takes               string // the types in words, such as "NRRD takes real numbers"
}

// Fits reports whether the format holds an array.
func (f Format[Code]) Fits(d *meta.Description) bool {
	_, ok := Encode(d.Type, f.Types)
	unfit := func(length int64) bool { return length < 1 || length > f.Longest }
	return ok && f.LeastRank <= len(d.Shape) && len(d.Shape) <= f.MostRank && !slices.ContainsFunc(d.Shape, unfit)
}

// String says in words which arrays the format holds.
func (f Format[Code]) String() string {
	lengths := "that are not empty"
	if f.Longest < math.MaxInt64 {
		lengths = fmt.Sprintf("of lengths from 1 to %d", f.Longest)
	}
	return fmt.Sprintf("%s on %d to %d axes %s", f.Takes, f.LeastRank, f.MostRank, lengths)
}

// Encoding says how the format stores an array, or why it cannot.
func (f Format[Code]) Encoding(a *zarrcore.Array) (Encoding, error) {
	if !f.Fits(&a.Description) {
		return Encoding{}, Unfit(a, f.String())
	}
	e, _ := Encode(a.Type, f.Types)
	return e, nil
}

// Refusal is the error for an array whose meaning a format would lose.
func Refusal(reason error) error { return fmt.Errorf("%w: %w", layout.ErrUnfit, reason) }

// Unfit is the error for an array that a format cannot hold; takes says what the format does hold.
func Unfit(a *zarrcore.Array, takes string) error {
	return fmt.Errorf("%w: it is %s of shape %v, and %s", layout.ErrUnfit, a.Type, a.Shape, takes)
}
