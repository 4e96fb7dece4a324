package conventions

import (
	"cmp"
	"errors"
	"slices"
	"strconv"

	"github.com/zarrfs/zarrfs/zarrcore"
)

// Select is the model of the array that zarrcore.Array.Select gives for the same cuts. Origins move, steps multiply,
// and companions are cut along the dimensions that they share.
func (m *Model) Select(cuts []zarrcore.Slice) *Model {
	result := *m
	result.Axes, result.Dropped = []Axis{}, slices.Clone(m.Dropped)
	for i, a := range m.Axes {
		c := cuts[i]
		result.Picture, result.Place = result.cut(a, c), result.Place.cut(a, c)
		if c.Drop {
			result.Dropped = append(result.Dropped, a.cut(c))
		} else {
			result.Axes = append(result.Axes, a.cut(c))
		}
	}
	result.Companions = slices.Clone(m.Companions)
	for i, c := range m.Companions {
		if c.Array == nil {
			continue
		}
		if own, ok := m.follow(c.Array, cuts); ok {
			result.Companions[i] = c.cut(own)
		} else {
			result.Companions[i] = Companion{Name: c.Name, Path: c.Path, Err: ErrCutTwice}
		}
	}
	return &result
}

// ErrCutTwice is why a companion no longer lines up with an array that has one dimension twice.
var ErrCutTwice = errors.New("the selection cuts one of its dimensions in two ways")

// Transpose is the model of the array that zarrcore.Array.Transpose gives.
func (m *Model) Transpose(order []int) *Model {
	result := *m
	result.Axes = make([]Axis, len(order))
	for i, old := range order {
		result.Axes[i] = m.Axes[old]
	}
	return &result
}

// Label is what selections and tables call an axis: its name, or else its role's letter, or else dim_0, dim_1 and so on.
func (a Axis) Label() string {
	return cmp.Or(a.Name, [...]string{"", "x", "y", "z", "t", "c"}[a.Role], "dim_"+strconv.Itoa(a.Stored.Axis))
}

// cut keeps the axis even if the slice drops it, so a dropped axis has a coordinate of length 1.
func (a Axis) cut(c zarrcore.Slice) Axis {
	if a.Coordinate != nil {
		kept := a.Coordinate.cut([]zarrcore.Slice{{Start: c.Start, Count: c.Count, Step: c.Step}})
		a.Coordinate = &kept
	}
	a.Length = c.Count
	a.Origin, a.Step = a.Origin+float64(c.Start)*a.Step, a.Step*float64(c.Step)
	a.Stored.Start, a.Stored.Step = a.Stored.Start+c.Start*a.Stored.Step, a.Stored.Step*c.Step
	return a
}

func (c Companion) cut(cuts []zarrcore.Slice) Companion {
	if !KeepsAll(cuts, c.Array.Shape) {
		c.Array, c.Model = c.Array.Select(cuts), c.Model.Select(cuts)
	}
	return c
}

// KeepsAll reports whether cuts leave an array of this shape as it is.
func KeepsAll(cuts []zarrcore.Slice, shape []int64) bool {
	return slices.EqualFunc(cuts, shape, func(c zarrcore.Slice, length int64) bool {
		return c == zarrcore.Slice{Count: length, Step: 1}
	})
}

// follow cuts a companion as the array is cut. It fails if the array has one of its dimensions twice, and cuts the two differently.
func (m *Model) follow(companion *zarrcore.Array, cuts []zarrcore.Slice) ([]zarrcore.Slice, bool) {
	own := make([]zarrcore.Slice, len(companion.Shape))
	for i, dimension := range companion.Dimensions {
		own[i] = zarrcore.Slice{Count: companion.Shape[i], Step: 1}
		met := false
		for axis, a := range m.Axes {
			if dimension == "" || dimension != a.Name {
				continue
			}
			if met && cuts[axis] != own[i] {
				return nil, false
			}
			own[i], met = cuts[axis], true
		}
	}
	return own, true
}
