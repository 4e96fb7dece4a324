package conventions

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/zarrfs/zarrfs/conventions/cftime"
	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/zarrcore/dtype"
	"github.com/zarrfs/zarrfs/zarrcore/meta"
)

// Values says what the stored numbers stand for, as xarray reads them.
type Values struct {
	// Type is the array's, with the other sign if _Unsigned says so.
	Type dtype.Type
	// Missing are the items that mark missing data: the marker first, then those of missing_value.
	Missing [][]byte
	// ValidMin and ValidMax are stored numbers, infinite if not given. As in xarray, they mask nothing.
	ValidMin, ValidMax float64
	// A stored number stands for number*Scale + Offset. Without packing these are 1 and 0.
	Scale, Offset float64
	Unit          string
	// Flags has the attributes that give each number or bit a meaning.
	Flags jsondoc.Object
	// Time is nil unless the values are dates.
	Time *cftime.Encoding

	// stored is the array's own type.
	stored dtype.Type
}

// Packed reports whether the stored numbers are not the values themselves.
func (v Values) Packed() bool { return v.Scale != 1 || v.Offset != 0 }

// Numeric reports whether the items are real numbers, as those of times are.
func (v Values) Numeric() bool {
	return v.Type.Kind <= dtype.Float || v.Type.Kind == dtype.Datetime || v.Type.Kind == dtype.Timedelta
}

// IsMissing reports whether an item is marked as missing, or is NaN or NaT.
func (v Values) IsMissing(item []byte) bool {
	switch kind := v.Type.Kind; {
	case kind == dtype.Float:
		f := v.Number(item)
		return math.IsNaN(f) || slices.ContainsFunc(v.Missing, func(m []byte) bool { return v.Number(m) == f })
	case (kind == dtype.Datetime || kind == dtype.Timedelta) && v.Integer(item) == math.MinInt64:
		return true
	case v.Time != nil && v.Type.Name == "int64" && v.Integer(item) == math.MinInt64: // how xarray stores NaT
		return true
	}
	return slices.ContainsFunc(v.Missing, func(m []byte) bool { return bytes.Equal(m, item) })
}

// Integer is the stored number of an integer or a time. An unsigned one past 2^63 wraps around.
func (v Values) Integer(item []byte) int64 {
	var word [8]byte
	copy(word[:], item)
	unused := 64 - cmp.Or(v.Type.Bits, 64)
	bits := binary.LittleEndian.Uint64(word[:]) << unused
	if v.Type.Kind == dtype.Uint || v.Type.Kind == dtype.Bool {
		return int64(bits >> unused)
	}
	return int64(bits) >> unused
}

// Number is the stored number of a Numeric item.
func (v Values) Number(item []byte) float64 {
	switch {
	case v.Type.Kind == dtype.Uint:
		return float64(uint64(v.Integer(item)))
	case v.Type.Kind != dtype.Float:
		return float64(v.Integer(item))
	case v.Type.Size == 8:
		return math.Float64frombits(binary.LittleEndian.Uint64(item))
	case v.Type.Size == 4:
		return float64(math.Float32frombits(binary.LittleEndian.Uint32(item)))
	}
	return v.Type.Float64(item)
}

// Float is the value of a Numeric item: unpacked, or NaN if it is missing.
func (v Values) Float(item []byte) float64 {
	switch {
	case v.IsMissing(item):
		return math.NaN()
	case v.Packed():
		return float64(v.Number(item)*v.Scale) + v.Offset // the conversion forbids a fused operation, which NumPy lacks
	}
	return v.Number(item)
}

// Instant is the time that an item of an array of dates stands for. It fails if the item is missing or out of range.
func (v Values) Instant(item []byte) (cftime.Instant, bool) {
	if v.Type.Kind == dtype.Float || v.Packed() || v.IsMissing(item) || v.Type.Kind == dtype.Uint && v.Integer(item) < 0 {
		return v.Time.InstantOfFloat(v.Float(item))
	}
	return v.Time.Instant(v.Integer(item))
}

func (m *Model) readValues(d *meta.Description) {
	attributes := d.Attributes
	m.Values = Values{
		Type: signedAs(d.Type, attributes.Value("_Unsigned")), Unit: attributes.Text("units"),
		stored: d.Type, Scale: 1, ValidMin: math.Inf(-1), ValidMax: math.Inf(1),
	}
	v := &m.Values
	if d.HasMarker {
		v.Missing = [][]byte{d.Marker}
	}
	m.readMissing(d)
	for _, name := range flagAttributes {
		if given := attributes.Value(name); given != nil {
			v.Flags = v.Flags.With(name, given)
		}
	}
	if !v.Numeric() {
		return
	}
	m.readNumbers(attributes, "scale_factor", &v.Scale)
	m.readNumbers(attributes, "add_offset", &v.Offset)
	m.readValidRange(attributes)
	if d.Type.Kind == dtype.Datetime {
		if e, ok := cftime.NumPy(d.Type.Unit, d.Type.Scale); ok {
			v.Time = &e
		}
	} else if cftime.CountsTime(v.Unit) {
		if e, err := cftime.Parse(v.Unit, attributes.Text("calendar")); err != nil {
			m.unusable("CF", "the times are not read as dates: %v", err)
		} else {
			v.Time = &e
		}
	}
}

// FollowsCF tells a measured quantity with CF's attributes from an image, whose "units" may be those of its voxels.
func (m *Model) FollowsCF(d *meta.Description) bool {
	names := slices.Concat(ValueAttributes, flagAttributes, ReferringAttributes, []string{"standard_name", "long_name", "cell_methods", "axis"})
	isImage := m.Place == nil && slices.ContainsFunc(m.Axes, func(a Axis) bool { return a.Step != 0 })
	return !isImage && slices.ContainsFunc(names, func(name string) bool { return d.Attributes.Value(name) != nil })
}

// signedAs follows _Unsigned, with which NetCDF-3 and OPeNDAP make up for the integer types that they lack.
func signedAs(t dtype.Type, unsigned any) dtype.Type {
	text, _ := unsigned.(string)
	switch {
	case t.Kind == dtype.Int && (unsigned == true || strings.EqualFold(text, "true")):
		return dtype.Named("uint" + strconv.Itoa(t.Bits))
	case t.Kind == dtype.Uint && (unsigned == false || strings.EqualFold(text, "false")):
		return dtype.Named("int" + strconv.Itoa(t.Bits))
	}
	return t
}

// ParseMark reads an attribute's value as an item. A float is rounded to the type, as its writer rounded the data.
// Under _Unsigned, a number may be given with either sign.
func (v Values) ParseMark(given any) ([]byte, bool) {
	item, ok := meta.ParseMarker(v.Type, given)
	if !ok {
		return meta.ParseMarker(v.stored, given)
	}
	return item, ok
}

func (m *Model) readMissing(d *meta.Description) {
	for _, given := range jsondoc.Items(d.Attributes.Value("missing_value")) {
		item, ok := m.Values.ParseMark(given)
		switch f, _ := jsondoc.Float(given); {
		case !ok && !math.IsNaN(f):
			m.unusable("CF", "the missing_value %s is not a value of the type %s", jsondoc.Brief(given), d.Type)
		case ok && !slices.ContainsFunc(m.Values.Missing, func(known []byte) bool { return bytes.Equal(known, item) }):
			m.Values.Missing = append(m.Values.Missing, item)
		}
	}
}

// readValidRange finds the limits as stored numbers. On packed integers, limits that are floats are unpacked values.
func (m *Model) readValidRange(attributes jsondoc.Object) {
	v := &m.Values
	m.readNumbers(attributes, "valid_min", &v.ValidMin)
	m.readNumbers(attributes, "valid_max", &v.ValidMax)
	m.readNumbers(attributes, "valid_range", &v.ValidMin, &v.ValidMax)
	given := jsondoc.Marshal([]any{attributes.Value("valid_min"), attributes.Value("valid_max"), attributes.Value("valid_range")})
	switch {
	case v.Packed() && v.Type.Kind != dtype.Float && v.Scale != 0 && bytes.ContainsAny(given, ".eE"):
		if v.ValidMin, v.ValidMax = (v.ValidMin-v.Offset)/v.Scale, (v.ValidMax-v.Offset)/v.Scale; v.Scale < 0 {
			v.ValidMin, v.ValidMax = v.ValidMax, v.ValidMin
		}
	case v.Type.Kind == dtype.Uint && v.stored.Kind == dtype.Int:
		for _, end := range []*float64{&v.ValidMin, &v.ValidMax} {
			if *end < 0 {
				*end += math.Ldexp(1, v.Type.Bits)
			}
		}
	}
}

// readNumbers reads an attribute that holds so many numbers, if it is there.
func (m *Model) readNumbers(attributes jsondoc.Object, name string, into ...*float64) {
	given := attributes.Value(name)
	numbers, ok := floats(given)
	switch {
	case given == nil:
	case !ok || len(numbers) != len(into):
		m.unusable("CF", "%s is %s, where %s expected", name, jsondoc.Brief(given), []string{"a number is", "two numbers are"}[len(into)-1])
	default:
		for i, number := range numbers {
			*into[i] = number
		}
	}
}

// floats reads a number or a list of them. It fails for anything else, and for NaN.
func floats(given any) ([]float64, bool) {
	var numbers []float64
	for _, item := range jsondoc.Items(given) {
		f, ok := jsondoc.Float(item)
		if !ok || math.IsNaN(f) {
			return nil, false
		}
		numbers = append(numbers, f)
	}
	return numbers, len(numbers) > 0
}
