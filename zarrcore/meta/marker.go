package meta

import (
	"encoding/base64"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/zarrcore/dtype"
)

const markerAttribute = "_FillValue"

// double is the type in which xarray writes the marker of any float array to a v3 store, in base64.
var double = dtype.Named("float64")

// ParseMarker reads an attribute that marks missing data. It is stricter than a fill value's parser: what is not a
// value of the type marks nothing.
func ParseMarker(t dtype.Type, v any) ([]byte, bool) {
	text, isText := v.(string)
	switch {
	case v == nil, (v == true || v == false) && t.Kind != dtype.Bool, t.Bits == 0 && t.Kind != dtype.Record && !isText:
		return nil, false
	case t.Kind == dtype.FixedString && utf8.RuneCountInString(strings.TrimRight(text, "\x00")) > t.Size/4:
		return nil, false
	case t.Kind == dtype.Float:
		return parseFloatMarker(t, v)
	case t.Kind == dtype.Complex && len(jsondoc.Items(v)) == 2:
		re, reOK := parseFloatMarker(t.Component(), jsondoc.Items(v)[0])
		im, imOK := parseFloatMarker(t.Component(), jsondoc.Items(v)[1])
		return append(re, im...), reOK && imOK
	}
	item, err := t.ParseFill(v)
	return item, err == nil
}

// parseFloatMarker rounds to the type, but not to a NaN or an infinity.
func parseFloatMarker(t dtype.Type, v any) ([]byte, bool) {
	text, _ := v.(string)
	if packed, err := base64.StdEncoding.DecodeString(text); err == nil && len(packed) == double.Size {
		value := double.Float64(packed)
		item := t.FloatItem(value)
		return item, sameClass(value, t.Float64(item))
	}
	item, err := t.ParseFill(v)
	if err != nil || v == nil {
		return nil, false
	}
	value, isNumber := jsondoc.Float(v)
	return item, !isNumber || sameClass(value, t.Float64(item))
}

func sameClass(a, b float64) bool {
	return math.IsNaN(a) == math.IsNaN(b) && math.IsInf(a, 0) == math.IsInf(b, 0)
}

// attributesV3 adds the marker in the form that xarray reads from a v3 store.
func (d *Description) attributesV3() jsondoc.Object {
	if !d.HasMarker {
		return d.Attributes
	}
	t := d.Type
	switch {
	case t.Kind == dtype.Float:
		return d.Attributes.With(markerAttribute, packFloat(t, d.Marker))
	case t.Kind == dtype.Complex:
		parts := []any{packFloat(t.Component(), d.Marker[:t.Size/2]), packFloat(t.Component(), d.Marker[t.Size/2:])}
		return d.Attributes.With(markerAttribute, parts)
	case t.Kind == dtype.Bool || t.Kind == dtype.Int || t.Kind == dtype.Uint || !d.fromV2:
		return d.Attributes.With(markerAttribute, t.FillV2(d.Marker))
	}
	// xarray takes a _FillValue of the remaining types from v2, but refuses the whole of a v3 group that has one.
	// For text it masks CF's other attribute just the same.
	const alternative = "missing_value"
	if _, taken := d.Attributes.Get(alternative); !taken && (t.Kind == dtype.String || t.Kind == dtype.FixedString) {
		return d.Attributes.With(alternative, t.FillV2(d.Marker))
	}
	return d.Attributes
}

func packFloat(t dtype.Type, item []byte) string {
	return base64.StdEncoding.EncodeToString(double.FloatItem(t.Float64(item)))
}
