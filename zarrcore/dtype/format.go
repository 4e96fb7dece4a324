package dtype

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
)

// FillV3 writes a little-endian item as the fill_value of a zarr.json. ParseFill gives the same bits back.
func (t Type) FillV3(item []byte) any {
	switch {
	case t.Kind == Float:
		if bits := bitsOf(item); math.IsNaN(t.Float64(item)) && bits != floatFormats[t.Name].nan() {
			return fmt.Sprintf("0x%0*x", 2*t.Size, bits)
		}
	case t.Kind == Complex:
		return []any{t.Component().FillV3(item[:t.Size/2]), t.Component().FillV3(item[t.Size/2:])}
	case t.Name == recordName:
		fields := make(jsondoc.Object, len(t.Fields))
		for i, field := range t.Fields {
			fields[i] = jsondoc.Member{Name: field.Name, Value: field.typeV3().FillV3(field.in(item))}
		}
		return fields
	case t.rawBits():
		values := make([]any, len(item))
		for i, b := range item {
			values[i] = jsondoc.Number(strconv.Itoa(int(b)))
		}
		return values
	}
	return t.FillV2(item)
}

// FillV2 writes a little-endian item as the fill_value of a .zarray, which has one spelling for every NaN.
func (t Type) FillV2(item []byte) any {
	switch t.Kind {
	case Bool:
		return item[0] != 0
	case Uint:
		return jsondoc.Number(strconv.FormatUint(bitsOf(item)<<(64-t.Bits)>>(64-t.Bits), 10))
	case Int, Datetime, Timedelta:
		return jsondoc.Number(strconv.FormatInt(t.signExtended(bitsOf(item)), 10))
	case Float:
		// The digits are those of a float64, so that readers which go through one get the same value.
		value := t.Float64(item)
		if math.IsNaN(value) || math.IsInf(value, 0) {
			return string(jsondoc.FromFloat(value))
		}
		return jsondoc.FromFloat(value)
	case Complex:
		return []any{t.Component().FillV2(item[:t.Size/2]), t.Component().FillV2(item[t.Size/2:])}
	case String:
		return string(item)
	case FixedString:
		var text strings.Builder
		for point := range slices.Chunk(item, codePointBytes) {
			text.WriteRune(rune(binary.LittleEndian.Uint32(point)))
		}
		return strings.TrimRight(text.String(), "\x00")
	default:
		return base64.StdEncoding.EncodeToString(item)
	}
}
