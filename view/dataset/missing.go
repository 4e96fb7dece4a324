package dataset

import (
	"bytes"

	"github.com/zarrfs/zarrfs/zarrcore/dtype"
)

// WithOneMarker is the variable for programs that know only one mark of missing data, as cdo and GDAL do. Where the
// store has several, the elements that hold another read as the first. Values.Missing still lists them all.
func (v Variable) WithOneMarker() Variable {
	missing, d := v.Model.Values.Missing, v.Array.Description
	if len(missing) < 2 || !v.Model.Values.Numeric() || d.Type.Kind == dtype.Bool {
		return v
	}
	d.Marker, d.HasMarker = missing[0], true
	v.Array = v.Array.Converted(d, func(dst, src []byte) {
		copy(dst, src)
		for _, other := range missing[1:] {
			replaceItems(dst, other, missing[0])
		}
	})
	return v
}

// replaceItems replaces each item that equals old.
func replaceItems(items, old, replacement []byte) {
	size := len(old)
	for {
		at := bytes.Index(items, old)
		if at < 0 {
			return
		}
		if at%size == 0 {
			copy(items[at:], replacement)
		}
		items = items[at-at%size+size:]
	}
}

// Interpreted is the variable for formats that have no attributes: its type has the sign that the store means, and
// its marker stands for all that is missing.
func (v Variable) Interpreted() Variable {
	v = v.WithOneMarker()
	values, d := v.Model.Values, v.Array.Description
	if d.Type = values.Type; len(values.Missing) > 0 {
		d.Marker, d.HasMarker = values.Missing[0], true
	}
	v.Array = v.Array.Described(d)
	return v
}
