package netcdf

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"strings"

	"github.com/zarrfs/zarrfs/view/netcdf/hdf5"
	"github.com/zarrfs/zarrfs/zarrcore/dtype"
)

const (
	fillAttribute = "_FillValue"
	// inertFillAttribute holds a marker that would do harm as a _FillValue. One of
	// several items would mask parts of good elements, and xarray reads a masked bool as true.
	inertFillAttribute = "zarrfs_fill_value"
	missingAttribute   = "missing_value"
)

// markMissing returns the attributes that tell missing elements, and sets the
// dataset's fill value. Without a marker that stays unset, which tells readers
// not to take NetCDF's default for one.
func (v *variable) markMissing() []hdf5.Attribute {
	if !v.Array.HasMarker {
		return v.markNotATime()
	}
	if v.number == nil {
		return v.markMissingText()
	}
	marker := v.Array.Marker
	if v.convert != nil {
		marker = make([]byte, v.elementSize())
		v.convert(marker, v.Array.Marker)
	}
	if v.Array.Type.Kind == dtype.Bool || v.inner.length > 0 && !isNaN(marker[:v.item.Size()]) {
		return []hdf5.Attribute{{Name: inertFillAttribute, Value: hdf5.List(v.item, marker)}}
	}
	v.dataset.Fill = marker[:v.item.Size()]
	return []hdf5.Attribute{{Name: fillAttribute, Value: hdf5.List(v.item, v.dataset.Fill)}}
}

func isNaN(float []byte) bool {
	if len(float) == hdf5.Float32.Size() {
		return math.IsNaN(float64(math.Float32frombits(binary.LittleEndian.Uint32(float))))
	}
	return math.IsNaN(math.Float64frombits(binary.LittleEndian.Uint64(float)))
}

func (v *variable) markMissingText() []hdf5.Attribute {
	marker := string(v.Array.Marker)
	switch v.Array.Type.Kind {
	case dtype.FixedString:
		marker, _ = decodeUTF32(v.Array.Marker) // it came from JSON text
	case dtype.FixedBytes:
		marker = string(bytes.TrimRight(v.Array.Marker, "\x00"))
	}
	switch {
	case v.holdsStrings() && !strings.Contains(marker, "\x00"):
		return []hdf5.Attribute{{Name: fillAttribute, Value: hdf5.Strings(marker)}}
	case marker == "" || v.elementSize() == 1 && len(marker) == 1:
		v.dataset.Fill = []byte(cmp.Or(marker, "\x00"))
		return []hdf5.Attribute{{Name: fillAttribute, Value: hdf5.Scalar(v.item, v.dataset.Fill)}}
	}
	return []hdf5.Attribute{{Name: inertFillAttribute, Value: hdf5.Text(marker)}}
}

// markNotATime tells programs that know nothing of NumPy what NaT means. CF allows no missing values in a coordinate.
func (v *variable) markNotATime() []hdf5.Attribute {
	kind := v.Array.Type.Kind
	_, stated := v.Array.Attributes.Get(missingAttribute)
	if kind != dtype.Datetime && kind != dtype.Timedelta || stated || v.isCoordinate() {
		return nil
	}
	item := make([]byte, v.item.Size())
	putTicks(item, notATime)
	return []hdf5.Attribute{{Name: missingAttribute, Value: hdf5.List(v.item, item)}}
}
