package dtype

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
)

const (
	datetimeName    = "numpy.datetime64"
	timedeltaName   = "numpy.timedelta64"
	fixedStringName = "fixed_length_utf32"
	fixedBytesName  = "null_terminated_bytes"
	rawBytesName    = "raw_bytes"
	recordName      = "struct"
	genericUnit     = "generic"
	// earlierRecordName is also given to the records of v2, because more releases of zarr-python read it.
	earlierRecordName = "structured"
)

var (
	timeUnits       = []string{"Y", "M", "W", "D", "h", "m", "s", "ms", "us", "ns", "ps", "fs", "as", genericUnit}
	errItemTooLarge = errors.New("one element passes the limit of 64 MiB")
)

// sized makes a type of strings or opaque bytes.
func sized(kind Kind, name string, size int64) (Type, error) {
	switch {
	case size < 1:
		return Type{}, errors.New("an element must have at least one byte")
	case size > MaxItemBytes:
		return Type{}, errItemTooLarge
	case kind == FixedString && size%codePointBytes != 0:
		return Type{}, fmt.Errorf("%d bytes are not a whole number of UTF-32 code points", size)
	}
	return Type{Kind: kind, Name: name, Size: int(size)}, nil
}

func timeType(kind Kind, name, unit string, scale int64) (Type, error) {
	if unit == "μs" || unit == "µs" {
		unit = "us"
	}
	if !slices.Contains(timeUnits, unit) {
		return Type{}, fmt.Errorf("%q is not a unit of time", unit)
	}
	if scale < 1 || scale > math.MaxInt32 {
		return Type{}, errors.New("the scale of the time unit must be from 1 to 2^31-1")
	}
	return Type{Kind: kind, Name: name, Size: 8, Bits: 64, Unit: unit, Scale: scale}, nil
}

// record parses a list of fields and packs them.
func record(name string, list []any, parseField func(any) (Field, error)) (Type, error) {
	if len(list) == 0 {
		return Type{}, errors.New("a record needs at least one field")
	}
	t := Type{Kind: Record, Name: name}
	seen := map[string]bool{}
	for i, item := range list {
		field, err := parseField(item)
		if err != nil {
			return Type{}, err
		}
		if field.Name == "" { // the padding of an aligned record, named as NumPy would
			field.Name = "f" + strconv.Itoa(i)
		}
		if seen[field.Name] {
			return Type{}, fmt.Errorf("two fields are named %q", field.Name)
		}
		seen[field.Name] = true
		size, err := field.size()
		if err != nil {
			return Type{}, fmt.Errorf("field %q: %w", field.Name, err)
		}
		field.Offset = t.Size
		if t.Size += size; t.Size > MaxItemBytes {
			return Type{}, errItemTooLarge
		}
		t.Fields = append(t.Fields, field)
	}
	return t, nil
}

func (f Field) size() (int, error) {
	if f.Type.Variable() {
		return 0, errors.New("a record cannot hold objects or strings of variable length")
	}
	size := f.Type.Size
	for _, length := range f.Shape {
		if length > int64(MaxItemBytes/size) {
			return 0, errItemTooLarge
		}
		size *= int(length)
	}
	return size, nil
}
