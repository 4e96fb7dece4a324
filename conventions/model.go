// Package conventions reads what a store says about its values into one model: the role, unit and coordinates of each
// axis, the place on the Earth, missing values and packing, companions, channels and levels. File formats, selections
// and joins use only the model, and each convention has a file here that fills it in.
package conventions

import (
	"fmt"
	"slices"

	"github.com/zarrfs/zarrfs/conventions/cftime"
	"github.com/zarrfs/zarrfs/zarrcore"
)

// Model is what an array means. It comes from metadata alone, and is not altered once it has been read.
type Model struct {
	// Axes has one element for each axis of the array.
	Axes []Axis
	// Dropped are the axes that a selection has fixed at one position. Each has the length 1.
	Dropped []Axis
	Values  Values
	// Place is nil unless the array lies somewhere on the Earth.
	Place *Place
	// Companions are the arrays that this one needs, and those that they need.
	Companions []Companion
	Picture
	// Problems are the conventions that are present but unusable.
	Problems []Problem
}

// Role is what an axis stands for. No two axes of an array have the same role, other than RoleOther.
type Role int

// The roles of axes.
const (
	RoleOther Role = iota
	RoleX
	RoleY
	RoleZ
	RoleTime
	RoleChannel
)

func (r Role) String() string { return [...]string{"other", "x", "y", "z", "time", "channel"}[r] }

// Axis is the meaning of one axis.
type Axis struct {
	// Name is the dimension's, or the one that a convention gives; "" if it has none.
	Name   string
	Role   Role
	Length int64
	// Unit is that of the coordinates, spelt as the convention spells it.
	Unit string
	// Coordinate is the array of the same name as the dimension, if there is one. It outranks Origin and Step.
	// Its own model says how to decode it.
	Coordinate *Companion
	// The centre of element i is at Origin + i*Step. Step is 0 if unknown, and may be negative.
	Origin, Step float64
	// HasOrigin tells an origin that the store gives from the 0 that stands in for none.
	HasOrigin bool
	// Stored says which elements of the stored array these are.
	Stored Span

	// storedCoordinate is Coordinate before any selection.
	storedCoordinate *Companion
}

// Span says that index i of an axis is Start + i*Step along an axis of the stored array.
type Span struct {
	Axis        int
	Start, Step int64
	// Of is the length of the stored axis.
	Of int64

	// picked is nil unless a selection has put the axis together from several runs. Start and Step then count in those.
	picked *picking
}

// IsCut reports whether a selection has left out or moved any of the axis.
func (a Axis) IsCut() bool {
	return a.Length != a.Stored.Of || a.Stored.Start != 0 || a.Stored.IsPicked()
}

// Time says how the axis's coordinates stand for dates; it is nil if they do not.
func (a Axis) Time() *cftime.Encoding {
	if a.Coordinate == nil {
		return nil
	}
	return a.Coordinate.Model.Values.Time
}

// Companion is an array that another one needs.
type Companion struct {
	// Name is the last part of Path, and unique among the companions of an array.
	Name, Path string
	// Array is nil if the companion exists but cannot be used, and Err says why.
	Array *zarrcore.Array
	Err   error
	// Model holds what the companion's own metadata says, so it has no companions.
	Model *Model
	// Auxiliary is set for a coordinate that the attribute "coordinates" names, such as a curvilinear grid's latitude.
	Auxiliary bool
}

// Problem says why something that the store holds is not in the model.
type Problem struct {
	Convention, Reason string
}

func (p Problem) String() string { return p.Convention + ": " + p.Reason }

// Index finds the axis that has a role, or gives -1.
func (m *Model) Index(role Role) int {
	return slices.IndexFunc(m.Axes, func(a Axis) bool { return a.Role == role })
}

// Find gives the axis that has a role, even if a selection has dropped it.
func (m *Model) Find(role Role) (Axis, bool) {
	for _, a := range slices.Concat(m.Axes, m.Dropped) {
		if a.Role == role {
			return a, true
		}
	}
	return Axis{}, false
}

// Names has the name of each axis.
func (m *Model) Names() []string {
	names := make([]string, len(m.Axes))
	for i, a := range m.Axes {
		names[i] = a.Name
	}
	return names
}

// Companion finds a usable companion by its name, or gives nil.
func (m *Model) Companion(name string) *Companion {
	for i, c := range m.Companions {
		if c.Name == name && c.Array != nil {
			return &m.Companions[i]
		}
	}
	return nil
}

// assign gives an axis a role, unless it has one or another axis has that one. So the first convention to speak wins.
func (m *Model) assign(axis int, role Role) {
	if m.Axes[axis].Role == RoleOther && m.Index(role) < 0 {
		m.Axes[axis].Role = role
	}
}

// unusable records a problem.
func (m *Model) unusable(convention, format string, arguments ...any) {
	if p := (Problem{convention, fmt.Sprintf(format, arguments...)}); !slices.Contains(m.Problems, p) {
		m.Problems = append(m.Problems, p)
	}
}
