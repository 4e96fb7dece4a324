// Package arrange decides where the axes of an array go in an image or a volume, and where that lies in space. It goes
// by their roles, whatever the order in which they are stored.
package arrange

import (
	"slices"

	"github.com/zarrfs/zarrfs/conventions"
)

// Space lists the axes, at most three, that a format takes for x, y and z, and the role in which each serves. An axis
// without a role stands in for a role that the array lacks, the last axis first.
func Space(m *conventions.Model) (axes []int, roles []conventions.Role) {
	spare := len(m.Axes) - 1
	for role := conventions.RoleX; role <= conventions.RoleZ; role++ {
		axis := m.Index(role)
		if _, known := m.Find(role); !known {
			for spare >= 0 && m.Axes[spare].Role != conventions.RoleOther {
				spare--
			}
			axis, spare = spare, spare-1
		}
		if axis >= 0 {
			axes, roles = append(axes, axis), append(roles, role)
		}
	}
	return axes, roles
}

// Rest lists the axes other than some, in their stored order.
func Rest(m *conventions.Model, taken ...int) (rest []int) {
	for axis := range m.Axes {
		if !slices.Contains(taken, axis) {
			rest = append(rest, axis)
		}
	}
	return rest
}

// Colour finds the axis that holds the samples of each pixel, or gives -1. A pixel needs rows and columns.
func Colour(m *conventions.Model) int {
	if !m.Colour || len(m.Axes) < 3 {
		return -1
	}
	return m.Index(conventions.RoleChannel)
}

// Plane finds the axes of the rows and the columns, in an array of at least two. Where fewer than two are of space, as
// in a series of profiles, the last others fill in and the stored order is kept.
func Plane(m *conventions.Model) (row, column int) {
	axes, _ := Space(m)
	if len(axes) >= 2 {
		return axes[1], axes[0]
	}
	rest := Rest(m, append(axes, Colour(m))...)
	axes = append(axes, rest[len(rest)-(2-len(axes)):]...)
	return slices.Min(axes), slices.Max(axes)
}

// Names gives the names of some axes. An axis of -1 has none.
func Names(m *conventions.Model, axes []int) []string {
	names := make([]string, len(axes))
	for i, axis := range axes {
		if axis >= 0 {
			names[i] = m.Axes[axis].Name
		}
	}
	return names
}

// SlowestFirst turns a list of axes with the fastest first, in which -1 marks a gap, into an order to transpose by.
func SlowestFirst(axes []int) []int {
	order := slices.DeleteFunc(slices.Clone(axes), func(axis int) bool { return axis < 0 })
	slices.Reverse(order)
	return order
}
