package netcdf

import (
	"maps"
	"math"
	"math/big"

	"github.com/zarrfs/zarrfs/conventions"
	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/view/dataset"
	"github.com/zarrfs/zarrfs/zarrcore/dtype"
)

// withOwnTypeMarks puts missing_value and the valid range in the variable's type. Programs ignore them in any other,
// or compare them with numbers that were rounded differently.
func withOwnTypeMarks(v dataset.Variable) dataset.Variable {
	d, values := v.Array.Description, v.Model.Values
	if kind := d.Type.Kind; kind != dtype.Int && kind != dtype.Uint && kind != dtype.Float {
		return v
	}
	set := func(name string, numbers ...any) {
		if d.Attributes.Value(name) != nil {
			d.AttributeTypes = maps.Collect(maps.All(d.AttributeTypes))
			d.Attributes, d.AttributeTypes[name] = d.Attributes.With(name, numbers), d.Type
		}
	}
	var missing []any
	given := jsondoc.Items(d.Attributes.Value(missingAttribute))
	for _, value := range given {
		if item, ok := values.ParseMark(value); ok {
			missing = append(missing, storedNumber(d.Type, item))
		}
	}
	if len(missing) == len(given) && len(given) > 0 {
		set(missingAttribute, missing...)
	}
	least, greatest := limit(d.Type, values, values.ValidMin, math.Ceil), limit(d.Type, values, values.ValidMax, math.Floor)
	if !math.IsInf(values.ValidMin, 0) {
		set("valid_min", least)
	}
	if !math.IsInf(values.ValidMax, 0) {
		set("valid_max", greatest)
	}
	if !math.IsInf(values.ValidMin, 0) || !math.IsInf(values.ValidMax, 0) {
		set("valid_range", least, greatest)
	}
	v.Array = v.Array.Described(d)
	return v
}

// storedNumber is an item as a number of the array's own type, whatever _Unsigned says.
func storedNumber(t dtype.Type, item []byte) any {
	if t.Kind == dtype.Float {
		return jsondoc.FromFloat(t.Float64(item))
	}
	return t.FillV3(item)
}

// limit is an end of the valid range as a number of the type. For integers, inward rounds a fraction.
func limit(t dtype.Type, values conventions.Values, end float64, inward func(float64) float64) any {
	if t.Kind == dtype.Float {
		return storedNumber(t, t.FloatItem(end))
	}
	// The unpacking of a limit leaves it a little off its whole number.
	if nearest := math.Round(end); math.Abs(end-nearest) < 0.01 {
		end = nearest
	}
	least, span := new(big.Int), new(big.Int).Lsh(big.NewInt(1), uint(t.Bits))
	if values.Type.Kind == dtype.Int {
		least.Neg(new(big.Int).Rsh(span, 1))
	}
	greatest := new(big.Int).Add(least, span)
	greatest.Sub(greatest, big.NewInt(1))
	n, _ := big.NewFloat(max(-0x1p64, min(inward(end), 0x1p64))).Int(nil)
	if n.Cmp(least) < 0 {
		n = least
	} else if n.Cmp(greatest) > 0 {
		n = greatest
	}
	item, _ := values.ParseMark(jsondoc.Number(n.String()))
	return storedNumber(t, item)
}
