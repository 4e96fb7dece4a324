package netcdf

import (
	"encoding/binary"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/view/netcdf/hdf5"
	"github.com/zarrfs/zarrfs/zarrcore/dtype"
)

var (
	// packingAttributes decide the type of unpacked values, so they are floats even if written as integers.
	packingAttributes = []string{"scale_factor", "add_offset"}
	// valueAttributes are those that CF wants in the type of their variable.
	valueAttributes = []string{missingAttribute, "valid_min", "valid_max", "valid_range", "actual_range", "flag_values", "flag_masks"}

	integerTypes = []dtype.Type{dtype.Named("int32"), dtype.Named("int64"), dtype.Named("uint64")}
)

// numbers encodes items that are all numbers or all booleans.
func (o owner) numbers(name string, items []any) (hdf5.Value, bool) {
	if declared, ok := o.types[name]; ok {
		if value, ok := declaredNumbers(declared, items); ok {
			return value, true
		}
	}
	if truths, ok := all[bool](items); ok && len(truths) > 0 {
		return truthValues(truths), true
	}
	if numbers, ok := all[jsondoc.Number](items); ok {
		if t, encoded, ok := o.exactNumbers(name, numbers); ok {
			return hdf5.List(numberType(t), encoded), true
		}
	}
	return hdf5.Value{}, false
}

// exactNumbers uses the first fitting type that holds every number exactly.
func (o owner) exactNumbers(name string, numbers []jsondoc.Number) (t dtype.Type, encoded []byte, ok bool) {
	for _, t := range o.fittingTypes(name, numbers) {
		if encoded, ok := encodeNumbers(t, numbers, exactBits); ok {
			return t, encoded, true
		}
	}
	return dtype.Type{}, nil, false
}

func (o owner) fittingTypes(name string, numbers []jsondoc.Number) (types []dtype.Type) {
	integers := !slices.ContainsFunc(numbers, func(n jsondoc.Number) bool { return !isIntegerLiteral(n) })
	// On a packed variable, a range in floats is one of unpacked values, and its type says so.
	if o.number != nil && slices.Contains(valueAttributes, name) && (integers || !o.packed || name == missingAttribute) {
		types = append(types, *o.number)
	}
	if integers && !slices.Contains(packingAttributes, name) {
		types = append(types, integerTypes...)
	}
	return append(types, dtype.Named("float64"))
}

func isIntegerLiteral(n jsondoc.Number) bool { return strings.Trim(string(n), "-0123456789") == "" }

// declaredNumbers takes the writer's word: it rounds floats to the type, and reads "NaN" as a number.
func declaredNumbers(t dtype.Type, items []any) (hdf5.Value, bool) {
	if t.Kind != dtype.Int && t.Kind != dtype.Uint && t.Kind != dtype.Float {
		return hdf5.Value{}, false
	}
	numbers := make([]jsondoc.Number, len(items))
	for i, item := range items {
		var ok bool
		if numbers[i], ok = jsondoc.AsNumber(item); !ok {
			return hdf5.Value{}, false
		}
	}
	t, _ = t.Widened()
	bitsOf := exactBits
	if t.Kind == dtype.Float {
		bitsOf = roundedBits
	}
	encoded, ok := encodeNumbers(t, numbers, bitsOf)
	return hdf5.List(numberType(t), encoded), ok
}

func truthValues(truths []bool) hdf5.Value {
	items := make([]byte, len(truths))
	for i, truth := range truths {
		if truth {
			items[i] = 1
		}
	}
	return hdf5.List(hdf5.Integer(1, true), items)
}

func encodeNumbers(t dtype.Type, numbers []jsondoc.Number, bitsOf func(dtype.Type, jsondoc.Number) (uint64, bool)) ([]byte, bool) {
	var items []byte
	for _, n := range numbers {
		bits, ok := bitsOf(t, n)
		if !ok {
			return nil, false
		}
		items = binary.LittleEndian.AppendUint64(items, bits)[:len(items)+t.Size]
	}
	return items, true
}

func roundedBits(t dtype.Type, n jsondoc.Number) (uint64, bool) {
	_, encode := t.FloatCodec()
	return encode(n.Float()), true
}

// exactBits encodes a number if the type holds it. As in Python, all digits of
// an integer count, and any other literal stands for a float64.
func exactBits(t dtype.Type, n jsondoc.Number) (uint64, bool) {
	digits, f := string(n), n.Float()
	if t.Kind == dtype.Float {
		decode, encode := t.FloatCodec()
		bits := encode(f)
		keepsDigits := !isIntegerLiteral(n) || strconv.FormatFloat(f, 'f', 0, 64) == digits
		return bits, keepsDigits && (decode(bits) == f || math.IsNaN(f))
	}
	if !isIntegerLiteral(n) && f == math.Trunc(f) {
		digits = strconv.FormatFloat(f, 'f', 0, 64)
	}
	if t.Kind == dtype.Uint {
		bits, err := strconv.ParseUint(digits, 10, t.Bits)
		return bits, err == nil
	}
	signed, err := strconv.ParseInt(digits, 10, t.Bits)
	return uint64(signed), err == nil
}
