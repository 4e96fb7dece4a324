package dtype

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
)

var (
	sizedSpelling = regexp.MustCompile(`^([biufcSaUV])(\d{1,10})$`)
	timeSpelling  = regexp.MustCompile(`^(M8|m8|datetime64|timedelta64)(?:\[(\d{0,10})(\pL+)\])?$`)
	numberNames   = map[string]string{"i": "int", "u": "uint", "f": "float", "c": "complex"}
	kindLetters   = map[Kind]string{Bool: "b", Int: "i", Uint: "u", Float: "f", Complex: "c", Raw: "V", FixedBytes: "S"}
)

// ParseV2 reads a NumPy type as Zarr v2 and numcodecs spell it: "<f4", "int32", or a list of fields.
// The object type "|O" gives String; only the array's codecs can say otherwise.
func ParseV2(v any) (Type, error) {
	t, err := parseV2(v)
	if err != nil {
		return Type{}, fmt.Errorf("data type %s: %w", jsondoc.Brief(v), err)
	}
	return t, nil
}

func parseV2(v any) (Type, error) {
	switch v := v.(type) {
	case string:
		spelling, big := v, strings.HasPrefix(v, ">")
		if strings.IndexAny(v, "<>|=") == 0 {
			spelling = v[1:]
		}
		t, err := parseSpelling(spelling)
		return t.WithEndian(big), err
	case []any:
		return record(earlierRecordName, v, parseFieldV2)
	}
	return Type{}, errors.New("expected a string or a list of fields")
}

// parseSpelling reads what follows the byte order.
func parseSpelling(spelling string) (Type, error) {
	switch spelling {
	case "O", "O8", "object":
		return Named("string"), nil
	case "b1", "?":
		return Named("bool"), nil
	case "c4":
		return Named("complex_float16"), nil
	case "f12", "f16", "c24", "c32":
		return Type{}, errors.New("long doubles differ from one machine to the next; rewrite the array as float64 or complex128")
	}
	if t, ok := named[spelling]; ok {
		return t, nil
	}
	if match := timeSpelling.FindStringSubmatch(spelling); match != nil {
		scale, _ := strconv.ParseInt(cmp.Or(match[2], "1"), 10, 64)
		if match[1] == "M8" || match[1] == "datetime64" {
			return timeType(Datetime, datetimeName, cmp.Or(match[3], genericUnit), scale)
		}
		return timeType(Timedelta, timedeltaName, cmp.Or(match[3], genericUnit), scale)
	}
	if match := sizedSpelling.FindStringSubmatch(spelling); match != nil {
		count, _ := strconv.ParseInt(match[2], 10, 64)
		return parseSized(match[1], count)
	}
	return Type{}, errUnknown
}

func parseSized(letter string, count int64) (Type, error) {
	switch letter {
	case "S", "a":
		return sized(FixedBytes, fixedBytesName, count)
	case "U":
		return sized(FixedString, fixedStringName, count*codePointBytes)
	case "V":
		return sized(Raw, rawBytesName, count)
	}
	if t, ok := named[numberNames[letter]+strconv.FormatInt(8*count, 10)]; ok {
		return t, nil
	}
	return Type{}, errUnknown
}

// parseFieldV2 reads [name, type] or [name, type, shape].
func parseFieldV2(v any) (field Field, err error) {
	parts, _ := v.([]any)
	malformed := fmt.Errorf("the field %s is not [name, type] or [name, type, shape]", jsondoc.Brief(v))
	if len(parts) != 2 && len(parts) != 3 {
		return Field{}, malformed
	}
	name := parts[0]
	if titled, ok := name.([]any); ok && len(titled) == 2 {
		name = titled[1]
	}
	var ok bool
	if field.Name, ok = name.(string); !ok {
		return Field{}, malformed
	}
	if len(parts) == 3 {
		for _, item := range jsondoc.Items(parts[2]) {
			length, ok := jsondoc.Int(item)
			if !ok || length < 1 {
				return Field{}, malformed
			}
			field.Shape = append(field.Shape, length)
		}
	}
	if field.Type, err = parseV2(parts[1]); err != nil {
		return Field{}, fmt.Errorf("field %q: %w", field.Name, err)
	}
	return field, nil
}

// NumPy returns the little-endian type as NumPy describes it, if NumPy has it without an extension: a string, or
// for a record a []any of []any{name, description} or []any{name, description, []int64 shape}.
func (t Type) NumPy() (descr any, ok bool) {
	if !t.inNumPy() {
		return nil, false
	}
	return t.V2(), true
}

func (t Type) inNumPy() bool {
	switch t.Kind {
	case Int, Uint:
		return t.Bits >= 8
	case Float:
		return t.Bits >= 32 || t.Name == "float16"
	case Complex:
		return t.Bits >= 32
	case Record:
		for _, field := range t.Fields {
			if !field.Type.inNumPy() {
				return false
			}
		}
		return true
	default:
		return !t.Variable()
	}
}

// V2 is the little-endian type as the dtype of a .zarray. Types that NumPy lacks go by name, as in tensorstore.
func (t Type) V2() any {
	switch {
	case t.Variable():
		return "|O"
	case t.Kind == Record:
		fields := make([]any, len(t.Fields))
		for i, field := range t.Fields {
			parts := []any{field.Name, field.Type.V2()}
			if field.Shape != nil {
				parts = append(parts, field.Shape)
			}
			fields[i] = parts
		}
		return fields
	case !t.inNumPy():
		return t.Name
	case t.Kind == Datetime:
		return "<M8" + t.tick()
	case t.Kind == Timedelta:
		return "<m8" + t.tick()
	case t.Kind == FixedString:
		return "<U" + strconv.Itoa(t.Size/codePointBytes)
	case t.unitBytes() == 1:
		return "|" + kindLetters[t.Kind] + strconv.Itoa(t.Size)
	}
	return "<" + kindLetters[t.Kind] + strconv.Itoa(t.Size)
}
