package netcdf

import (
	"maps"
	"math"
	"math/big"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/view/dataset"
	"github.com/zarrfs/zarrfs/zarrcore/dtype"
)

// withOwnTypeMarks puts missing_value and the valid range in the variable's type. Programs ignore them in any other,
// or compare them with numbers that were rounded differently. That type has the sign that _Unsigned asks for, since
// cdo follows the attribute only on bytes.
func withOwnTypeMarks(v dataset.Variable) dataset.Variable {
	d, values := v.Array.Description, v.Model.Values
	if kind := d.Type.Kind; kind != dtype.Int && kind != dtype.Uint && kind != dtype.Float {
		return v
	}
	marks := []string{missingAttribute}
	if !d.Type.Equal(values.Type) {
		d.Type, d.Attributes, marks = values.Type, d.Attributes.Without("_Unsigned"), append(marks, "flag_values", "flag_masks")
	}
	set := func(name string, numbers ...any) {
		if d.Attributes.Value(name) != nil {
			d.AttributeTypes = maps.Collect(maps.All(d.AttributeTypes))
			d.Attributes, d.AttributeTypes[name] = d.Attributes.With(name, numbers), d.Type
		}
	}
	for _, name := range marks {
		var numbers []any
		given := jsondoc.Items(d.Attributes.Value(name))
		for _, value := range given {
			if item, ok := values.ParseMark(value); ok {
				numbers = append(numbers, storedNumber(d.Type, item))
			}
		}
		if len(numbers) == len(given) && len(given) > 0 {
			set(name, numbers...)
		}
	}
	least, greatest := limit(d.Type, values.ValidMin, math.Ceil), limit(d.Type, values.ValidMax, math.Floor)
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

func storedNumber(t dtype.Type, item []byte) any {
	if t.Kind == dtype.Float {
		return jsondoc.FromFloat(t.Float64(item))
	}
	return t.FillV3(item)
}

// limit is an end of the valid range as a number of the type. For integers, inward rounds a fraction.
func limit(t dtype.Type, end float64, inward func(float64) float64) any {
	if t.Kind == dtype.Float {
		return storedNumber(t, t.FloatItem(end))
	}
	// The unpacking of a limit leaves it a little off its whole number.
	if nearest := math.Round(end); math.Abs(end-nearest) < 0.01 {
		end = nearest
	}
	least, span := new(big.Int), new(big.Int).Lsh(big.NewInt(1), uint(t.Bits))
	if t.Kind == dtype.Int {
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
	return jsondoc.Number(n.String())
}
