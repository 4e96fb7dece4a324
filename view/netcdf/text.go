package netcdf

import (
	"encoding/binary"
	"fmt"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/view/layout"
	"github.com/zarrfs/zarrfs/view/netcdf/hdf5"
	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/dtype"
	"github.com/zarrfs/zarrfs/zarrcore/meta"
	"github.com/zarrfs/zarrfs/zarrcore/strided"
)

const (
	surveyStrings     = 4096
	characterRunBytes = 128 << 10
)

const (
	errTooMuchText = unfitError("its text takes more than the memory budget; raise --memory or select a part")
	errNotUnicode  = unfitError("a value holds a code point that UTF-8 lacks; read the array's data.npy")
	errEndsWithNUL = unfitError("a value ends in a NUL, which NetCDF takes for padding; read the array's data.jsonl")
)

// StringCount is how many strings Build must read to lay an array out.
func StringCount(d *meta.Description) int64 {
	if f, _ := formOfType(d.Type); !f.measured {
		return 0
	}
	count, ok := strided.Elements(d.Shape)
	if !ok {
		return math.MaxInt64
	}
	return count
}

func (f form) holdsStrings() bool { return f.measured && f.inner.length == 0 }

// survey is what decides the form of a text variable.
type survey struct {
	bytes   int64
	longest int
	hasNUL  bool
}

// textForm reads an array's text, and charges its size to the file's budget.
// NetCDF's strings are UTF-8 and end at a NUL, so other text gets an axis of characters.
func (b *builder) textForm(a *zarrcore.Array) (form, error) {
	count := StringCount(&a.Description)
	if count > b.Limit/hdf5.StringOverhead {
		return form{}, errTooMuchText
	}
	s, err := b.survey(a, count)
	if err != nil {
		return form{}, err
	}

	f, size := form{item: hdf5.String}, s.bytes+count*hdf5.StringOverhead
	if isBinary := a.Type.Kind == dtype.Bytes; isBinary || s.hasNUL {
		f = characterForm(max(s.longest, 1))
		size = hdf5.Bytes(a.Shape, f.elementSize())
		if !isBinary {
			f.explanation = jsondoc.Object{{Name: "_Encoding", Value: "utf-8"}}
		}
	}
	f.measured = true
	if err := f.check(a.Shape); err != nil {
		return form{}, err
	}
	if size > b.Limit {
		return form{}, errTooMuchText
	}
	b.Limit -= size
	return f, nil
}

func (b *builder) survey(a *zarrcore.Array, count int64) (survey, error) {
	var s survey
	err := layout.EachRun(b.Reading, count, surveyStrings, func(run *layout.Run) error {
		values, err := readText(run, a)
		for _, value := range values {
			s.bytes += int64(len(value))
			s.longest = max(s.longest, len(value))
			s.hasNUL = s.hasNUL || strings.Contains(value, "\x00")
			if strings.HasSuffix(value, "\x00") {
				return errEndsWithNUL
			}
		}
		if s.bytes > b.Limit {
			return errTooMuchText
		}
		return err
	})
	return s, err
}

// textContent lays text out in row-major order, followed by empty elements up to a padded shape.
// textForm has already held its size to the budget.
func (b *builder) textContent(v *variable, padded []int64) (hdf5.Content, error) {
	count := StringCount(&v.Array.Description)
	slots, _ := strided.Elements(padded)
	source := func(run *layout.Run) ([]string, error) { return readText(run, v.Array) }
	if v.holdsStrings() {
		return hdf5.StringItems(b.Reading, source, count, slots)
	}

	width := v.inner.length
	characters, err := layout.MeasureRuns(b.Reading, count, max(characterRunBytes/width, 1), count*width, func(run *layout.Run, dst []byte) ([]byte, error) {
		if err := run.Reserve((run.To - run.From) * width); err != nil {
			return nil, err
		}
		values, err := source(run)
		for _, value := range values {
			if int64(len(value)) > width {
				return nil, fmt.Errorf("a string has outgrown its dimension: %w", zarrcore.ErrStale)
			}
			dst = append(append(dst, value...), make([]byte, int(width)-len(value))...)
		}
		return dst, err
	})
	if err != nil {
		return hdf5.Content{}, err
	}
	return hdf5.Items(layout.Concat(characters, layout.Zeros((slots-count)*width))), nil
}

// readText gives a run of elements in row-major order.
func readText(run *layout.Run, a *zarrcore.Array) ([]string, error) {
	if a.Type.Variable() {
		return run.Strings(a, zarrcore.Whole(a.Shape), run.From, run.To)
	}
	size := int64(a.Type.Size)
	if err := run.Reserve((run.To - run.From) * size); err != nil {
		return nil, err
	}
	items := make([]byte, (run.To-run.From)*size)
	if err := layout.ReadAt(run.Reading, layout.Whole(a), items, run.From*size); err != nil {
		return nil, err
	}
	values := make([]string, 0, run.To-run.From)
	for ; len(items) > 0; items = items[size:] {
		value, ok := decodeUTF32(items[:size])
		if !ok {
			return nil, errNotUnicode
		}
		values = append(values, value)
	}
	return values, nil
}

// decodeUTF32 converts one element of NumPy's type U, without its padding.
func decodeUTF32(item []byte) (value string, ok bool) {
	const width = 4
	for len(item) > 0 && binary.LittleEndian.Uint32(item[len(item)-width:]) == 0 {
		item = item[:len(item)-width]
	}
	var text strings.Builder
	text.Grow(len(item) / width)
	for ; len(item) > 0; item = item[width:] {
		r := rune(binary.LittleEndian.Uint32(item))
		if !utf8.ValidRune(r) {
			return "", false
		}
		text.WriteRune(r)
	}
	return text.String(), true
}
