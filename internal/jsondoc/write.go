package jsondoc

import (
	"fmt"
	"slices"
	"strconv"
	"unicode/utf8"
)

// Marshal writes a value on one line. Beside the parsed kinds it takes int, int64, []int64 and []string.
func Marshal(v any) []byte {
	w := writer{}
	w.value(v, 0)
	return w.text
}

// Indent writes a value for people to read, with a line break at the end.
func Indent(v any) []byte {
	w := writer{indent: true}
	w.value(v, 0)
	return append(w.text, '\n')
}

// Brief is the start of a value's text, for error messages.
func Brief(v any) string {
	const longest = 80
	text := Marshal(v)
	if utf8.RuneCount(text) > longest {
		return fmt.Sprintf("%.*s...", longest, text)
	}
	return string(text)
}

type writer struct {
	text   []byte
	indent bool
}

func (w *writer) value(v any, depth int) {
	switch v := parsed(v).(type) {
	case nil:
		w.text = append(w.text, "null"...)
	case bool:
		w.text = strconv.AppendBool(w.text, v)
	case string:
		w.quote(v)
	case Number:
		w.text = append(w.text, v...)
	case int, int64:
		w.text = fmt.Append(w.text, v)
	case []int64:
		w.sequence("[]", len(v), false, depth, func(i int) { w.value(v[i], depth) })
	case []string:
		w.sequence("[]", len(v), false, depth, func(i int) { w.quote(v[i]) })
	case []any:
		w.sequence("[]", len(v), slices.ContainsFunc(v, nested), depth, func(i int) { w.value(v[i], depth+1) })
	case Object:
		w.sequence("{}", len(v), len(v) > 0, depth, func(i int) {
			w.quote(v[i].Name)
			w.punctuate(':')
			w.value(v[i].Value, depth+1)
		})
	default:
		panic(fmt.Sprintf("jsondoc: cannot write a %T", v))
	}
}

func nested(v any) bool {
	switch v.(type) {
	case []any, Object:
		return true
	}
	return false
}

func (w *writer) sequence(brackets string, count int, lineEach bool, depth int, item func(i int)) {
	lineEach = lineEach && w.indent
	w.text = append(w.text, brackets[0])
	for i := range count {
		switch {
		case lineEach && i > 0:
			w.text = append(w.text, ',')
			w.newLine(depth + 1)
		case lineEach:
			w.newLine(depth + 1)
		case i > 0:
			w.punctuate(',')
		}
		item(i)
	}
	if lineEach {
		w.newLine(depth)
	}
	w.text = append(w.text, brackets[1])
}

func (w *writer) punctuate(c byte) {
	if w.text = append(w.text, c); w.indent {
		w.text = append(w.text, ' ')
	}
}

func (w *writer) newLine(depth int) {
	w.text = append(w.text, '\n')
	for range depth {
		w.text = append(w.text, "  "...)
	}
}

// quote escapes no more than JSON demands, because netCDF-C does not undo \u escapes.
func (w *writer) quote(text string) {
	w.text = append(w.text, '"')
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			w.text = append(w.text, '\\', byte(r))
		case r == '\n':
			w.text = append(w.text, `\n`...)
		case r == '\r':
			w.text = append(w.text, `\r`...)
		case r == '\t':
			w.text = append(w.text, `\t`...)
		case r < ' ':
			w.text = fmt.Appendf(w.text, `\u%04x`, r)
		default:
			w.text = utf8.AppendRune(w.text, r)
		}
	}
	w.text = append(w.text, '"')
}
