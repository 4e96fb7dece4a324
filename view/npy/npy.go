// Package npy lays an array out as a NumPy .npy file.
package npy

import (
	"fmt"

	"github.com/zarrfs/zarrfs/view/dataset"
	"github.com/zarrfs/zarrfs/view/layout"
	"github.com/zarrfs/zarrfs/zarrcore/dtype"
	"github.com/zarrfs/zarrfs/zarrcore/meta"
)

// Fits tells whether an array has a .npy file: all do but those of variable-length types.
func Fits(d *meta.Description) bool {
	return !d.Type.Variable()
}

// Build lays out the array in row-major or column-major order. A type that NumPy lacks is widened without loss.
func Build(_ dataset.Context, v dataset.Variable, columnMajor bool) (layout.Layout, error) {
	array, t := v.Array, v.Array.Type
	var widen dtype.Converter
	if _, native := t.NumPy(); !native {
		t, widen = t.Widened()
	}
	descr, ok := t.NumPy()
	if !ok {
		return nil, fmt.Errorf("%w: a .npy file cannot hold the type %s", layout.ErrUnfit, t)
	}
	// Below two axes the orders coincide, and more programs read row-major files.
	columnMajor = columnMajor && len(array.Shape) > 1
	head := header(descr, array.Shape, columnMajor)
	if columnMajor {
		array = array.Reversed()
	}
	return layout.Concat(layout.Bytes(head), layout.Convert(layout.Whole(array), array.Type.Size, t.Size, widen)), nil
}
