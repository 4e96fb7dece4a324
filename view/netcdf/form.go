package netcdf

import (
	"fmt"
	"strconv"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/view/netcdf/hdf5"
	"github.com/zarrfs/zarrfs/zarrcore/dtype"
	"github.com/zarrfs/zarrfs/zarrcore/meta"
)

// form is how the elements of an array appear in NetCDF.
type form struct {
	item hdf5.Type
	// number is the item's type, or nil if it is text.
	number *dtype.Type
	// inner is the last axis that an element of several items needs; without one, its length is 0.
	inner   axis
	convert dtype.Converter
	// explanation is the attributes from which a reader can restore the array's type.
	explanation jsondoc.Object
	// measured is set for text, whose size depends on its content.
	measured bool
}

func (f form) elementSize() int { return f.item.Size() * int(max(f.inner.length, 1)) }

// Fits tells whether an array can be a NetCDF variable, as far as its metadata shows.
func Fits(d *meta.Description) bool {
	_, err := formOf(d)
	return err == nil
}

func formOf(d *meta.Description) (form, error) {
	f, err := formOfType(d.Type)
	if err != nil {
		return form{}, err
	}
	return f, f.check(d.Shape)
}

func (f form) check(shape []int64) error {
	if f.inner.length > 0 && len(shape) >= hdf5.MaxRank {
		return unfitError(fmt.Sprintf("its type needs a further axis, and NetCDF-4 allows %d", hdf5.MaxRank))
	}
	if hdf5.Bytes(shape, f.elementSize()) < 0 {
		return unfitError("it is larger than 2^63-1 bytes")
	}
	return nil
}

func formOfType(t dtype.Type) (form, error) {
	wide, convert := t.Widened()
	switch t.Kind {
	case dtype.Int, dtype.Uint, dtype.Float:
		return numberForm(wide, convert), nil
	case dtype.Complex:
		// NetCDF's compound types are hidden by some programs and stop others.
		f := numberForm(wide.Component(), convert)
		f.inner = axis{name: "complex", length: 2, invented: true}
		return f, nil
	case dtype.Bool:
		f := numberForm(dtype.Named("int8"), nil)
		f.explanation = jsondoc.Object{{Name: "dtype", Value: "bool"}}
		return f, nil
	case dtype.Datetime, dtype.Timedelta:
		return timeForm(t), nil
	case dtype.FixedBytes:
		if t.Size == 1 {
			return form{item: hdf5.Character}, nil
		}
		return characterForm(t.Size), nil
	case dtype.FixedString, dtype.String, dtype.Bytes:
		return form{item: hdf5.String, measured: true}, nil
	}
	return form{}, unfitError(fmt.Sprintf("NetCDF programs have no type for %s; read the array's data.npy", t))
}

func numberForm(t dtype.Type, convert dtype.Converter) form {
	return form{item: numberType(t), number: &t, convert: convert}
}

func characterForm(width int) form {
	return form{item: hdf5.Character, inner: axis{name: "string" + strconv.Itoa(width), length: int64(width), invented: true}}
}

func numberType(t dtype.Type) hdf5.Type {
	switch {
	case t.Kind != dtype.Float:
		return hdf5.Integer(t.Size, t.Kind == dtype.Int)
	case t.Size == hdf5.Float32.Size():
		return hdf5.Float32
	}
	return hdf5.Float64
}
