package table

import (
	"bytes"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/zarrfs/zarrfs/conventions"
	"github.com/zarrfs/zarrfs/conventions/cftime"
	"github.com/zarrfs/zarrfs/view/dataset"
	"github.com/zarrfs/zarrfs/view/layout"
	"github.com/zarrfs/zarrfs/view/sample"
	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/dtype"
)

// speller appends the cell of an item, which for a type of variable length is the content. A missing item adds nothing.
type speller func(dst, item []byte) []byte

func hasText(t dtype.Type) bool { return t.Kind != dtype.Record && t.Kind != dtype.Raw }

func valueSpeller(r *zarrcore.Reading, a *zarrcore.Array, v *conventions.Values) (speller, error) {
	t := v.Type
	var spell speller
	switch {
	case v.Time != nil:
		return dateSpeller(r, a, v)
	case t.Kind == dtype.Float || v.Packed() && t.Kind != dtype.Timedelta:
		bits := 64
		if t.Kind == dtype.Float && t.Size <= 4 && !v.Packed() {
			bits = 32
		}
		return floatSpeller(v, bits), nil
	case t.Kind == dtype.Bool:
		spell = func(dst, item []byte) []byte { return append(dst, [...]string{"FALSE", "TRUE"}[min(item[0], 1)]...) }
	case t.Kind == dtype.Uint:
		spell = func(dst, item []byte) []byte { return strconv.AppendUint(dst, uint64(v.Integer(item)), 10) }
	case t.Kind == dtype.Int:
		spell = func(dst, item []byte) []byte { return strconv.AppendInt(dst, v.Integer(item), 10) }
	case t.Kind == dtype.Timedelta || t.Kind == dtype.Datetime: // A number alone would lose its unit.
		spell = func(dst, item []byte) []byte {
			return append(append(strconv.AppendInt(dst, v.Integer(item)*t.Scale, 10), ' '), t.Unit...)
		}
	case t.Kind == dtype.Complex:
		e, _ := sample.Encode(t, sample.Numbers)
		spell = func(dst, item []byte) []byte { return sample.Numbers[e.Type.Name].Append(dst, e.Item(item)) }
	case t.Kind == dtype.FixedString:
		spell = func(dst, item []byte) []byte { return appendText(dst, []byte(v.Text(item))) }
	case t.Kind == dtype.FixedBytes:
		spell = func(dst, item []byte) []byte { return appendText(dst, bytes.TrimRight(item, "\x00")) }
	default:
		spell = appendText
	}
	if len(v.Missing) == 0 && t.Kind != dtype.Timedelta && t.Kind != dtype.Datetime {
		return spell, nil
	}
	return func(dst, item []byte) []byte {
		if v.IsMissing(item) {
			return dst
		}
		return spell(dst, item)
	}, nil
}

// floatSpeller does what Values.Float does, with what is the same for all items worked out once.
func floatSpeller(v *conventions.Values, bits int) speller {
	e, _ := sample.Encode(v.Type, sample.Numbers)
	if e.Type.Name != v.Type.Name || v.Type.Kind != dtype.Float && v.Type.Size > 4 {
		return func(dst, item []byte) []byte { return appendFloat(dst, v.Float(item), bits) }
	}
	number, packed, scale, offset := sample.Numbers[v.Type.Name].Float, v.Packed(), v.Scale, v.Offset
	var missing []float64
	for _, item := range v.Missing {
		missing = append(missing, number(item))
	}
	return func(dst, item []byte) []byte {
		f := number(item)
		if slices.Contains(missing, f) {
			return dst
		} else if packed {
			f = float64(f*scale) + offset
		}
		return appendFloat(dst, f, bits)
	}
}

// appendFloat gives the fewest digits that read back as a float of so many bits, and nothing for NaN.
func appendFloat(dst []byte, f float64, bits int) []byte {
	switch size := math.Abs(f); {
	case size >= 1e-4 && size < 1e15 || f == 0:
		return strconv.AppendFloat(dst, f, 'f', -1, bits)
	case math.IsNaN(f):
		return dst
	case math.IsInf(f, 1):
		return append(dst, "Inf"...)
	}
	return strconv.AppendFloat(dst, f, 'e', -1, bits)
}

// dateSpeller reads all dates to find how much of them to show. Programs take a column for dates only if all have one form.
func dateSpeller(r *zarrcore.Reading, a *zarrcore.Array, v *conventions.Values) (speller, error) {
	const perRun = 8 << 10
	precision, all, size := cftime.Day, layout.Whole(a), int64(a.Type.Size)
	items := make([]byte, min(all.Size(), perRun*size))
	for offset := int64(0); offset < all.Size() && precision < cftime.Fraction; offset += int64(len(items)) {
		items = items[:min(int64(len(items)), all.Size()-offset)]
		if err := layout.ReadAt(r, all, items, offset); err != nil {
			return nil, err
		}
		for item := range slices.Chunk(items, int(size)) {
			if t, ok := v.Instant(item); ok {
				precision = max(precision, v.Time.Calendar.Date(t).Precision())
			} else if !v.IsMissing(item) {
				return nil, fmt.Errorf("%g %s is too far off to be a date", v.Number(item), v.Unit)
			}
		}
	}
	return func(dst, item []byte) []byte {
		if t, ok := v.Instant(item); ok {
			return v.Time.Calendar.Date(t).Append(dst, precision)
		}
		return dst
	}, nil
}

// spellCategories spells codes by the names of their categories. A code that has none fails the table as it is measured.
func (col *column) spellCategories(c dataset.Context, codes *conventions.Values, categories *conventions.Companion) error {
	names := &column{along: []int{0}, shape: categories.Array.Shape}
	if err := names.attach(c, source{Variable: dataset.NewVariable("", categories.Array, categories.Model), along: names.along}); err != nil {
		return err
	}
	if held, err := names.hold(c.Reading, c.Limit/8); err != nil {
		return err
	} else if !held {
		return layout.TooLarge(c.Limit)
	}
	col.categoryBytes = names.held.bytes()
	col.spell = func(dst, item []byte) []byte {
		switch code := codes.Integer(item); {
		case code >= names.shape[0]:
			return nil
		case code >= 0:
			return append(dst, names.held.at(int(code))...)
		}
		return dst
	}
	return nil
}

// positionSpeller spells the positions of an axis without a coordinate: by channel, by origin and step, or by stored index.
func positionSpeller(s source) func(dst []byte, i int64) []byte {
	if !positionsHaveValues(s) {
		return func(dst []byte, i int64) []byte { return strconv.AppendInt(dst, s.axis.Stored.At(i), 10) }
	}
	s.axis.Coordinate = nil
	return func(dst []byte, i int64) []byte {
		labels, _ := s.Model.Labels(nil, s.axis, i, 1) // Without a coordinate, nothing is read.
		if s.axis.Role == conventions.RoleChannel {
			return appendText(dst, []byte(labels[0]))
		}
		return append(dst, labels[0]...)
	}
}

var negativeNumber = regexp.MustCompile(`^-[0-9]+(\.[0-9]+)?$`)

// isFormula tells text that a spreadsheet would run. A sign alone, as of a gene's strand, is none, and nor is a cluster "-1".
func isFormula(text []byte) bool {
	bare := bytes.TrimLeft(text, " ")
	return len(bare) > 1 && strings.IndexByte("=+-@\t\r", bare[0]) >= 0 && !negativeNumber.Match(bare)
}

// appendText quotes as RFC 4180 does, and keeps a spreadsheet from running the text as a formula.
func appendText(dst, text []byte) []byte {
	quoted := bytes.ContainsAny(text, "\",\r\n")
	if quoted {
		dst = append(dst, '"')
	}
	if isFormula(text) {
		dst = append(dst, '\'')
	}
	if !quoted && utf8.Valid(text) && bytes.IndexByte(text, 0) < 0 {
		return append(dst, text...)
	}
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		switch {
		case r == 0 || r == utf8.RuneError && size == 1: // Either would make programs refuse the file, or cut the cell short.
			dst = fmt.Appendf(dst, `\x%02x`, text[0])
		case r == '"':
			dst = append(dst, `""`...)
		default:
			dst = append(dst, text[:size]...)
		}
		text = text[size:]
	}
	if quoted {
		dst = append(dst, '"')
	}
	return dst
}
