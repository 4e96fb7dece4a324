package meta

import (
	"fmt"
	"math"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/zarrcore/dtype"
)

// setType takes the type with its stored byte order, which a record's fill value shares.
func (a *Array) setType(stored dtype.Type, document jsondoc.Object) (err error) {
	fill := document.Scalar("fill_value")
	if stored.Kind == dtype.Raw || stored.Kind == dtype.FixedBytes || stored.Kind == dtype.Bytes {
		fill = member(document, "fill_value") // a list of one byte is no wrapped number
	}
	a.Type, a.nullFill = stored.WithEndian(false), fill == nil
	if a.Fill, err = stored.ParseFill(intendedFill(stored, fill)); err != nil {
		return fmt.Errorf("fill_value: %w; correct it in the array's metadata", err)
	}
	return nil
}

// intendedFill translates fill values that are outside their type, yet have only one meaning.
func intendedFill(t dtype.Type, v any) any {
	n, whole := jsondoc.Int(v)
	switch {
	// Java and netCDF-3 have no unsigned types, and give the signed number with the same bits.
	case t.Kind == dtype.Uint && whole && n>>(t.Bits-1) == -1:
		return jsondoc.Number(fmt.Sprint(uint64(n) << (64 - t.Bits) >> (64 - t.Bits)))
	// R's missing value is a NaN among floats, and the least of its 32-bit integers.
	case v == "NA" && t.Kind == dtype.Float:
		return jsondoc.NaN
	case v == "NA" && t.Name == "int32":
		return math.MinInt32
	}
	return v
}
