package conventions

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"

	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/dtype"
)

// Text spells an item of a fixed size for people: a date, an unpacked number or a string. It is "" if the item is
// missing, or of a type that has no such spelling.
func (v Values) Text(item []byte) string {
	switch kind := v.Type.Kind; {
	case v.IsMissing(item):
		return ""
	case v.Time != nil:
		if t, ok := v.Instant(item); ok {
			return v.Time.Calendar.Date(t).String()
		}
		return ""
	case kind == dtype.FixedBytes:
		return string(bytes.TrimRight(item, "\x00"))
	case kind == dtype.FixedString:
		var text []rune
		for i := 0; i < len(item); i += 4 {
			text = append(text, rune(binary.LittleEndian.Uint32(item[i:])))
		}
		return strings.TrimRight(string(text), "\x00")
	case !v.Numeric():
		return ""
	case v.Packed():
		return rounded(v.Float(item))
	case kind == dtype.Float:
		return shortest(v.Float(item), max(32, v.Type.Bits))
	case kind == dtype.Uint:
		return strconv.FormatUint(uint64(v.Integer(item)), 10)
	}
	return strconv.FormatInt(v.Integer(item), 10)
}

// shortest spells a float with the fewest digits that read back as it, and with an exponent only if it is extreme.
func shortest(f float64, bits int) string {
	if text := strconv.FormatFloat(f, 'f', -1, bits); len(text) <= 24 {
		return text
	}
	return strconv.FormatFloat(f, 'g', -1, bits)
}

// rounded spells the result of a little arithmetic without its rounding error.
func rounded(f float64) string {
	f, _ = strconv.ParseFloat(strconv.FormatFloat(f, 'g', 14, 64), 64)
	return shortest(f, 64)
}

// Labels spells a run of an axis's coordinates or channel names. It gives nil if the axis has neither. The caller
// accounts for the memory, and so asks for short runs.
func (m *Model) Labels(r *zarrcore.Reading, a Axis, start, count int64) ([]string, error) {
	labels, box := make([]string, count), zarrcore.Box{Start: []int64{start}, Count: []int64{count}}
	var err error
	switch c := a.Coordinate; {
	case c != nil && c.Array.Type.Variable():
		labels, err = r.Strings(c.Array, box)
	case c != nil:
		size := int64(c.Array.Type.Size)
		items := make([]byte, count*size)
		err = r.Read(c.Array, box, items)
		for i := range count {
			labels[i] = c.Model.Values.Text(items[i*size:][:size])
		}
	case a.Role == RoleChannel && int64(len(m.Channels)) == a.Length:
		for i := range count {
			labels[i] = cmp.Or(m.Channels[start+i].Name, strconv.FormatInt(start+i, 10))
		}
	case a.Role != RoleChannel && a.Step != 0:
		for i := range count {
			labels[i] = rounded(a.Origin + float64(start+i)*a.Step)
		}
	default:
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("the coordinate %s: %w", a.Name, err)
	}
	return labels, nil
}
