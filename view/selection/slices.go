package selection

import (
	"fmt"
	"math"
	"slices"

	"github.com/zarrfs/zarrfs/internal/intmath"
	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/meta"
)

// term is an integer or a slice as written, before it meets an axis.
type term struct {
	name, text        string
	start, stop, step int64
	single            bool
}

var everything = term{stop: math.MaxInt64, step: 1}

// resolve gives equal slices for equal sets of indices, so that callers can compare them.
func (t term) resolve(length int64) (zarrcore.Slice, error) {
	if t.single {
		if t.start < -length || t.start >= length {
			return zarrcore.Slice{}, fmt.Errorf("index %s is out of range for a length of %d", t.text, length)
		}
		return zarrcore.Slice{Start: clip(t.start, length), Count: 1, Step: 1, Drop: true}, nil
	}
	start, stop := clip(t.start, length), clip(t.stop, length)
	switch {
	case stop <= start:
		return zarrcore.Slice{Step: 1}, nil
	case stop-start <= t.step:
		return zarrcore.Slice{Start: start, Count: 1, Step: 1}, nil
	}
	return zarrcore.Slice{Start: start, Count: intmath.CeilDiv(stop-start, t.step), Step: t.step}, nil
}

func clip(index, length int64) int64 {
	if index < 0 {
		return max(index+length, 0)
	}
	return min(index, length)
}

// Slices gives one slice for each axis of d. Every name must be one of its dimensions.
func (s Selection) Slices(d *meta.Description) ([]zarrcore.Slice, error) {
	if !s.Named() && len(s.terms) > len(d.Shape) {
		return nil, fmt.Errorf("too many indices: %d, for an array of %d axes", len(s.terms), len(d.Shape))
	}
	if err := s.checkNames(d.Dimensions); err != nil {
		return nil, err
	}
	return s.resolve(d)
}

func (s Selection) checkNames(dimensions []string) error {
	for _, t := range s.terms {
		if t.name != "" && !slices.Contains(dimensions, t.name) {
			known := slices.DeleteFunc(slices.Sorted(slices.Values(dimensions)), func(name string) bool { return name == "" })
			return fmt.Errorf("no dimension is named %q; the names are %q", t.name, slices.Compact(known))
		}
	}
	return nil
}

// resolve passes over the terms that meet no axis of d.
func (s Selection) resolve(d *meta.Description) ([]zarrcore.Slice, error) {
	cuts := make([]zarrcore.Slice, len(d.Shape))
	for axis, length := range d.Shape {
		t := s.termFor(axis, d.Dimensions[axis])
		var err error
		if cuts[axis], err = t.resolve(length); err != nil {
			if t.name != "" {
				return nil, fmt.Errorf("dimension %q: %w", t.name, err)
			}
			return nil, fmt.Errorf("axis %d: %w", axis, err)
		}
	}
	return cuts, nil
}

func (s Selection) termFor(axis int, dimension string) term {
	for i, t := range s.terms {
		if t.name == "" && i == axis || t.name != "" && t.name == dimension {
			return t
		}
	}
	return everything
}
