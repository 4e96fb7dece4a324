package dataset

import (
	"github.com/zarrfs/zarrfs/conventions"
	"github.com/zarrfs/zarrfs/zarrcore"
)

// Variable is a named array with its meaning.
type Variable struct {
	Name  string
	Array *zarrcore.Array
	Model *conventions.Model
}

// NewVariable prepares an array for one file, which gets a readahead of its own. Its dimensions are named as the
// model names them. Without a model, it means what its own metadata says.
func NewVariable(name string, a *zarrcore.Array, m *conventions.Model) Variable {
	if m == nil {
		m = conventions.Describe(&a.Description)
	}
	d := a.Description
	d.Dimensions = m.Names()
	return Variable{Name: name, Array: a.Described(d), Model: m}
}

// Select cuts the array and its model, with one slice for each axis, already within bounds.
func (v Variable) Select(cuts []zarrcore.Slice) Variable {
	if conventions.KeepsAll(cuts, v.Array.Shape) {
		return v
	}
	v.Array, v.Model = v.Array.Select(cuts), v.Model.Select(cuts)
	return v
}

// Pick keeps several runs of one axis.
func (v Variable) Pick(axis int, p conventions.Pick) (Variable, error) {
	a, m, err := v.Model.Pick(v.Name, v.Array, axis, p)
	if err != nil {
		return Variable{}, err
	}
	return NewVariable(v.Name, a, m), nil
}

// Transpose permutes the axes of the array and its model: new axis i is old axis order[i].
func (v Variable) Transpose(order []int) Variable {
	v.Array, v.Model = v.Array.Transpose(order), v.Model.Transpose(order)
	return v
}

// WithAttribute replaces or adds an attribute of the array.
func (v Variable) WithAttribute(name string, value any) Variable {
	d := v.Array.Description
	d.Attributes = d.Attributes.With(name, value)
	v.Array = v.Array.Described(d)
	return v
}

// WithoutAttributes removes attributes of the array.
func (v Variable) WithoutAttributes(names ...string) Variable {
	d := v.Array.Description
	d.Attributes = d.Attributes.Without(names...)
	v.Array = v.Array.Described(d)
	return v
}
