package join

import (
	"encoding/base64"
	"fmt"
	"math"
	"strings"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/zarrcore/dtype"
)

// parsePadValue reads text as one item of a type. It is stricter than a fill value in metadata, which
// may be cut off or overflow.
func parsePadValue(text string, t dtype.Type) ([]byte, error) {
	var value any = text
	switch t.Kind {
	case dtype.Bytes, dtype.FixedBytes:
		value = base64.StdEncoding.EncodeToString([]byte(text))
	case dtype.String:
		return []byte(text), nil
	case dtype.FixedString:
	default:
		// Complex numbers and records are lists; words such as nan, and bit patterns, are not JSON.
		if parsed, err := jsondoc.Parse([]byte(text)); err == nil && parsed != nil {
			value = parsed
		}
	}
	item, err := t.ParseFill(value)
	switch {
	case err != nil:
		return nil, err
	case t.Kind == dtype.FixedString && t.FillV3(item) != text:
		return nil, fmt.Errorf("%q is too long for type %s", text, t)
	case t.Component().Kind == dtype.Float && anyLeavesRange(jsondoc.Items(value), t.Component(), item):
		return nil, fmt.Errorf("%s is out of the range of type %s", text, t)
	}
	return item, nil
}

// anyLeavesRange tells rounding, which most decimals need, from overflow and underflow.
func anyLeavesRange(components []any, t dtype.Type, item []byte) bool {
	for i, component := range components {
		number, _ := jsondoc.AsNumber(component)
		if !strings.ContainsAny(string(number), "123456789") {
			continue
		}
		given, stored := number.Float(), t.Float64(item[i*t.Size:][:t.Size])
		if near := math.Abs(stored-given) <= math.Abs(given)/2; !near {
			return true
		}
	}
	return false
}
