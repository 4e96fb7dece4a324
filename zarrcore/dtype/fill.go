package dtype

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
)

// Zero returns the item whose bytes are all zero, or the empty content of a variable-length type.
func (t Type) Zero() []byte {
	if t.Variable() {
		return []byte{}
	}
	return make([]byte, t.Size)
}

// ParseFill reads a fill value of either version, as any writer spells it, into one little-endian item; for a
// variable-length type, into the content itself. Null is zero, and so is 0 on a type that is not a number.
// The bytes of a record given in base64 are taken to be in t's byte order.
func (t Type) ParseFill(v any) ([]byte, error) {
	item, err := t.parseFill(v)
	if err != nil {
		return nil, fmt.Errorf("%s is not a value of type %s: %w", jsondoc.Brief(v), t, err)
	}
	return item, nil
}

func (t Type) parseFill(v any) ([]byte, error) {
	if v == nil || t.Bits == 0 && (v == false || jsondoc.Equal(v, jsondoc.Number("0"))) {
		return t.Zero(), nil
	}
	switch t.Kind {
	case Bool, Int, Uint, Float, Datetime, Timedelta:
		bits, err := t.parseNumber(v)
		return itemOf(bits, t.Size), err
	case Complex:
		return t.parseComplex(v)
	case String, FixedString:
		return t.parseText(v)
	case Record:
		return t.parseRecord(v)
	default:
		return t.parseBytes(v)
	}
}

func (t Type) parseComplex(v any) ([]byte, error) {
	parts := jsondoc.Items(v)
	if julia, ok := v.(jsondoc.Object); ok && len(julia) == 2 && len(julia.Without("re", "im")) == 0 {
		parts = []any{julia.Value("re"), julia.Value("im")}
	}
	if len(parts) != 1 && len(parts) != 2 {
		return nil, errors.New("expected [real, imaginary]")
	}
	item := t.Zero()
	for i, part := range parts {
		component, err := t.Component().parseFill(part)
		if err != nil {
			return nil, err
		}
		copy(item[i*t.Size/2:], component)
	}
	return item, nil
}

// parseText follows NumPy: a number stands for its digits, and what does not fit is cut off.
func (t Type) parseText(v any) ([]byte, error) {
	var text string
	switch v := v.(type) {
	case string:
		text = v
	case jsondoc.Number:
		text = string(v)
	default:
		return nil, errors.New("expected a string")
	}
	if t.Variable() {
		return []byte(text), nil
	}
	var points []byte
	for _, r := range text {
		points = binary.LittleEndian.AppendUint32(points, uint32(r))
	}
	item := t.Zero()
	copy(item, points)
	return item, nil
}

func (t Type) parseBytes(v any) ([]byte, error) {
	content, err := t.byteContent(v)
	if err != nil || t.Variable() {
		return content, err
	}
	if !t.holds(content) {
		return nil, fmt.Errorf("it has %d bytes", len(content))
	}
	item := t.Zero()
	copy(item, content)
	return item, nil
}

func (t Type) holds(content []byte) bool {
	return t.Variable() || len(bytes.TrimRight(content, "\x00")) <= t.Size
}

// byteContent reads base64 or a list of byte values. For a byte string, other text stands for itself.
func (t Type) byteContent(v any) ([]byte, error) {
	textual := t.Kind == FixedBytes || t.Kind == Bytes
	switch v := v.(type) {
	case string:
		if content, err := base64.StdEncoding.DecodeString(v); err == nil {
			return content, nil
		}
		if textual {
			return []byte(v), nil
		}
	case jsondoc.Number:
		if textual {
			return []byte(v), nil
		}
	case []any:
		content := make([]byte, len(v))
		for i, item := range v {
			b, ok := jsondoc.Int(item)
			if !ok || b < 0 || b > math.MaxUint8 {
				return nil, errors.New("expected byte values from 0 to 255")
			}
			content[i] = byte(b)
		}
		return content, nil
	}
	return nil, errors.New("expected base64 or a list of byte values")
}

// parseRecord reads base64, an object or list with every field, or one number for all fields.
func (t Type) parseRecord(v any) ([]byte, error) {
	if _, ok := v.(string); ok {
		return t.parseRecordBytes(v)
	}
	item := make([]byte, 0, t.Size)
	for i, field := range t.Fields {
		value, found := v, true
		switch v := v.(type) {
		case jsondoc.Object:
			value, found = v.Get(field.Name)
		case []any:
			if found = len(v) == len(t.Fields); found {
				value = v[i]
			}
		}
		if !found {
			return nil, errors.New("expected a value for each field")
		}
		one, err := field.Type.parseFill(value)
		if err != nil {
			return nil, fmt.Errorf("field %q: %w", field.Name, err)
		}
		item = append(item, bytes.Repeat(one, field.Count())...)
	}
	return item, nil
}

func (t Type) parseRecordBytes(v any) ([]byte, error) {
	item, err := t.parseBytes(v)
	if err != nil {
		return nil, err
	}
	for _, swap := range t.Swaps() {
		for unit := range slices.Chunk(item[swap.Offset:][:swap.Width*swap.Count], swap.Width) {
			slices.Reverse(unit)
		}
	}
	return item, nil
}
