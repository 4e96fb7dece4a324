// Package dtype describes the elements of an array: their names in both versions of Zarr and in NumPy, their bytes,
// and the values that metadata gives them.
package dtype

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Kind is a family of types.
type Kind int

// The families of types. String and Bytes are of variable length.
const (
	Bool Kind = iota
	Int
	Uint
	Float
	Complex
	Datetime
	Timedelta
	Raw
	FixedBytes
	FixedString
	Record
	String
	Bytes
)

// MaxItemBytes is the size of the largest element; every array keeps one in memory as its fill value.
const MaxItemBytes = 64 << 20

const (
	handleBytes    = 8
	codePointBytes = 4
	complexPrefix  = "complex_"
)

// Type is the type of an array's elements.
type Type struct {
	Kind Kind
	// Name is the name in Zarr v3, such as "float32", "int4" or "fixed_length_utf32".
	Name string
	// Size is an item's, in bytes. The item of a variable-length type is a handle of 8 bytes.
	Size int
	// Bits is the number of significant bits in a number, or in one component of a complex number.
	Bits int
	// BigEndian is false for types without a byte order, and for records, whose fields each have their own.
	BigEndian bool
	// One tick of a Datetime or Timedelta is Scale times Unit, which is spelled as in NumPy ("us", "generic").
	Unit  string
	Scale int64
	// Fields are those of a Record, packed in order.
	Fields []Field
}

// Field is one member of a record.
type Field struct {
	Name   string
	Type   Type
	Offset int
	// Shape is nil unless the field holds an array of its type.
	Shape []int64
}

// Count is the number of items in the field.
func (f Field) Count() int {
	count := 1
	for _, length := range f.Shape {
		count *= int(length)
	}
	return count
}

// named holds the types that a name alone describes.
var named = namedTypes()

func namedTypes() map[string]Type {
	types := map[string]Type{}
	add := func(kind Kind, name string, size, bits int) {
		types[name] = Type{Kind: kind, Name: name, Size: size, Bits: bits}
	}
	add(Bool, "bool", 1, 1)
	add(String, "string", handleBytes, 0)
	add(Bytes, "bytes", handleBytes, 0)
	for bits := 2; bits <= 64; bits *= 2 {
		add(Int, "int"+strconv.Itoa(bits), (bits+7)/8, bits)
		add(Uint, "uint"+strconv.Itoa(bits), (bits+7)/8, bits)
	}
	for name, format := range floatFormats {
		bits := format.bits()
		size := (bits + 7) / 8
		add(Float, name, size, bits)
		if bits < 32 {
			add(Complex, complexPrefix+name, 2*size, bits)
		} else {
			add(Complex, "complex"+strconv.Itoa(2*bits), 2*size, bits)
		}
	}
	types["complex_float32"], types["complex_float64"] = types["complex64"], types["complex128"]
	types["variable_length_bytes"], types["variable_length_utf8"] = types["bytes"], types["string"]
	return types
}

// Named returns a type that needs no configuration. It is for names in code, and panics on an unknown one.
func Named(name string) Type {
	t, ok := named[name]
	if !ok {
		panic("dtype: no type is named " + name)
	}
	return t
}

// Variable tells whether elements differ in length.
func (t Type) Variable() bool {
	return t.Kind == String || t.Kind == Bytes
}

// Component is the type of the real and imaginary parts of a complex type. Any other type is its own component.
func (t Type) Component() Type {
	if t.Kind != Complex {
		return t
	}
	name, small := strings.CutPrefix(t.Name, complexPrefix)
	if !small {
		name = "float" + strconv.Itoa(t.Bits)
	}
	return Named(name).WithEndian(t.BigEndian)
}

// Equal tells whether the same bytes mean the same in both types.
func (t Type) Equal(other Type) bool {
	sameName := t.Name == other.Name || t.Kind == Raw || t.Kind == Record // these kinds have two spellings
	return t.Kind == other.Kind && sameName && t.Size == other.Size &&
		t.BigEndian == other.BigEndian && t.Unit == other.Unit && t.Scale == other.Scale &&
		slices.EqualFunc(t.Fields, other.Fields, func(a, b Field) bool {
			return a.Name == b.Name && slices.Equal(a.Shape, b.Shape) && a.Type.Equal(b.Type)
		})
}

// String describes the type for people, without its byte order.
func (t Type) String() string {
	switch t.Kind {
	case Datetime, Timedelta:
		return strings.TrimPrefix(t.Name, "numpy.") + t.tick()
	case Raw, FixedBytes:
		if t.rawBits() {
			return t.Name
		}
		return fmt.Sprintf("%s[%d]", t.Name, t.Size)
	case FixedString:
		return fmt.Sprintf("%s[%d]", t.Name, t.Size/codePointBytes)
	case Record:
		fields := make([]string, len(t.Fields))
		for i, field := range t.Fields {
			fields[i] = field.Name + ": " + field.Type.String()
			if field.Shape != nil {
				fields[i] += fmt.Sprint(field.Shape)
			}
		}
		return "struct{" + strings.Join(fields, ", ") + "}"
	default:
		return t.Name
	}
}

// rawBits tells the core types r8, r16 ... from zarr-python's raw_bytes.
func (t Type) rawBits() bool {
	return t.Kind == Raw && t.Name != rawBytesName
}

// tick is the unit as NumPy appends it to a type: "[10ms]".
func (t Type) tick() string {
	switch {
	case t.Unit == genericUnit:
		return ""
	case t.Scale == 1:
		return "[" + t.Unit + "]"
	}
	return fmt.Sprintf("[%d%s]", t.Scale, t.Unit)
}
