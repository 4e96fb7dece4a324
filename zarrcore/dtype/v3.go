package dtype

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
)

var (
	rawBitsName = regexp.MustCompile(`^r(\d{1,10})$`)
	errUnknown  = errors.New("not a type that zarrfs reads; rewrite the array with a number, time, string or record type")
)

// ParseV3 reads the data_type of a zarr.json. The result is little-endian: byte order is up to the codecs.
func ParseV3(v any) (Type, error) {
	t, err := parseV3(v)
	if err != nil {
		return Type{}, fmt.Errorf("data type %s: %w", jsondoc.Brief(v), err)
	}
	return t, nil
}

func parseV3(v any) (Type, error) {
	name, configuration, err := jsondoc.Extension(v)
	if err != nil {
		return Type{}, err
	}
	if t, ok := named[name]; ok {
		return t, nil
	}
	length, _ := jsondoc.Int(configuration.Value("length_bytes"))
	switch name {
	case fixedStringName:
		return sized(FixedString, name, length)
	case fixedBytesName:
		return sized(FixedBytes, name, length)
	case rawBytesName:
		return sized(Raw, name, length)
	case datetimeName:
		return parseTimeV3(Datetime, name, configuration)
	case timedeltaName:
		return parseTimeV3(Timedelta, name, configuration)
	case recordName, earlierRecordName:
		return record(name, configuration.List("fields"), parseFieldV3)
	}
	if match := rawBitsName.FindStringSubmatch(name); match != nil {
		if bits, _ := strconv.ParseInt(match[1], 10, 64); bits%8 == 0 {
			return sized(Raw, name, bits/8)
		}
	}
	// Writers that predate a type's name use NumPy's. A byte order there could contradict the codecs.
	if t, err := parseV2(name); err == nil && !t.BigEndian {
		return t, nil
	}
	return Type{}, errUnknown
}

func parseTimeV3(kind Kind, name string, configuration jsondoc.Object) (Type, error) {
	scale := int64(1)
	if given, ok := configuration.Get("scale_factor"); ok {
		scale, _ = jsondoc.Int(given)
	}
	return timeType(kind, name, configuration.Text("unit"), scale)
}

// parseFieldV3 reads {"name": ..., "data_type": ...}, or the earlier [name, type].
func parseFieldV3(v any) (field Field, err error) {
	object, _ := v.(jsondoc.Object)
	name, dataType := object.Value("name"), object.Value("data_type")
	if pair, ok := v.([]any); ok && len(pair) == 2 {
		name, dataType = pair[0], pair[1]
	}
	var ok bool
	if field.Name, ok = name.(string); !ok {
		return Field{}, fmt.Errorf("the field %s needs a name and a data_type", jsondoc.Brief(v))
	}
	if field.Type, err = parseV3(dataType); err != nil {
		return Field{}, fmt.Errorf("field %q: %w", field.Name, err)
	}
	return field, nil
}

// V3 is the type as the data_type of a zarr.json.
func (t Type) V3() any {
	switch {
	case t.Kind == Datetime || t.Kind == Timedelta:
		return jsondoc.NewExtension(t.Name,
			jsondoc.Member{Name: "unit", Value: t.Unit}, jsondoc.Member{Name: "scale_factor", Value: t.Scale})
	case t.Kind == FixedString || t.Kind == FixedBytes || t.Name == rawBytesName:
		return jsondoc.NewExtension(t.Name, jsondoc.Member{Name: "length_bytes", Value: t.Size})
	case t.Kind == Record:
		fields := make([]any, len(t.Fields))
		for i, field := range t.Fields {
			if dataType := field.typeV3().V3(); t.Name == earlierRecordName {
				fields[i] = []any{field.Name, dataType}
			} else {
				fields[i] = jsondoc.Object{{Name: "name", Value: field.Name}, {Name: "data_type", Value: dataType}}
			}
		}
		return jsondoc.NewExtension(t.Name, jsondoc.Member{Name: "fields", Value: fields})
	}
	return t.Name
}

// typeV3 stands opaque bytes in for a field that holds an array, which v3 cannot describe.
func (f Field) typeV3() Type {
	if f.Shape == nil {
		return f.Type
	}
	return Type{Kind: Raw, Name: rawBytesName, Size: f.Type.Size * f.Count()}
}
