package arrange

import (
	"cmp"
	"errors"
	"slices"

	"github.com/zarrfs/zarrfs/conventions"
	"github.com/zarrfs/zarrfs/view/dataset"
	"github.com/zarrfs/zarrfs/view/sample"
)

// A Frame places a volume in space.
type Frame struct {
	// Axes are those of Space. The matrices have a column for each, and then columns for the directions that are missing.
	Axes []int
	conventions.Orientation
	// HasStep tells, for each column, a known step from the 1 that stands in for none.
	HasStep [3]bool
	// Spanned tells the directions of space along which the array, or the one that it was selected from, extends.
	Spanned [3]bool
	// Placed is set if there is more to say than the size of a voxel.
	Placed bool
}

// CheckOrientation fails if the store has an orientation that cannot be used.
func CheckOrientation(m *conventions.Model) error {
	if problem, ok := m.OrientationProblem(); ok {
		return errors.New(problem.String())
	}
	return nil
}

// Volume is the model with the steps of all its coordinates, and its frame. It refuses an unusable orientation.
func Volume(c dataset.Context, m *conventions.Model) (*conventions.Model, Frame, error) {
	m, err := WithCoordinates(c, m, AnyUnit)
	if err != nil {
		return nil, Frame{}, err
	}
	frame, err := NewFrame(m)
	if err != nil {
		return nil, Frame{}, sample.Refusal(err)
	}
	return m, frame, nil
}

// NewFrame finds the frame of an array.
func NewFrame(m *conventions.Model) (Frame, error) {
	if err := CheckOrientation(m); err != nil {
		return Frame{}, err
	}
	axes, roles := Space(m)
	var byRole [3]conventions.Axis
	f := Frame{Axes: axes}
	for role := conventions.RoleX; role <= conventions.RoleZ; role++ {
		direction := role - conventions.RoleX
		if i := slices.Index(roles, role); i >= 0 {
			byRole[direction], f.Spanned[direction] = m.Axes[axes[i]], true
		} else {
			byRole[direction], f.Spanned[direction] = m.Find(role)
			roles = append(roles, role)
		}
	}
	var o conventions.Orientation
	if m.Orientation != nil {
		o, f.Placed, f.Spanned = *m.Orientation, true, [3]bool{true, true, true}
	} else {
		o = alongAxes(byRole)
		f.Placed = slices.ContainsFunc(byRole[:], func(a conventions.Axis) bool { return HasOrigin(a) || a.Step < 0 })
	}
	f.Orientation = o
	for column, role := range roles {
		direction := role - conventions.RoleX
		f.HasStep[column] = m.Orientation != nil || byRole[direction].Step != 0
		for row := range f.Matrix {
			f.Matrix[row][column], f.Qform[row][column] = o.Matrix[row][direction], o.Qform[row][direction]
		}
	}
	return f, nil
}

// HasOrigin reports whether an axis has an origin that is worth writing: one that was given, or that a selection moved.
func HasOrigin(a conventions.Axis) bool { return a.Step != 0 && (a.HasOrigin || a.Origin != 0) }

// alongAxes is the orientation of a volume whose axes are those of space. It is in the unit of the first axis with a
// step, or has no unit if the others cannot be converted to that.
func alongAxes(axes [3]conventions.Axis) (o conventions.Orientation) {
	factors := [3]float64{1, 1, 1}
	if first := slices.IndexFunc(axes[:], func(a conventions.Axis) bool { return a.Step != 0 }); first >= 0 {
		o.Unit = axes[first].Unit
	}
	for i, a := range axes {
		if a.Step == 0 || a.Unit == o.Unit {
			continue
		}
		var ok bool
		if factors[i], ok = conventions.ConvertUnit(1, a.Unit, o.Unit); !ok {
			o.Unit, factors = "", [3]float64{1, 1, 1}
			break
		}
	}
	for i, a := range axes {
		o.Matrix[i][i], o.Matrix[i][3] = cmp.Or(a.Step*factors[i], 1), a.Origin*factors[i]
	}
	o.Qform = o.Matrix
	return o
}

// In converts the frame to another unit of length, and reports whether it could. Otherwise it is left as it is.
func (f Frame) In(unit string) (Frame, bool) {
	if !conventions.IsLength(f.Unit) {
		return f, false
	}
	for _, matrix := range []*conventions.Affine{&f.Matrix, &f.Qform} {
		for row := range matrix {
			for column, value := range matrix[row] {
				if column == 3 || f.HasStep[column] {
					matrix[row][column], _ = conventions.ConvertUnit(value, f.Unit, unit)
				}
			}
		}
	}
	f.Unit = unit
	return f, true
}
