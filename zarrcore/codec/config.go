package codec

import (
	"fmt"
	"slices"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/zarrcore/dtype"
)

// settings reads a codec's configuration and remembers the first fault. Null counts as absent.
type settings struct {
	jsondoc.Object
	err error
}

func (s *settings) reject(key, expected string) {
	if s.err == nil {
		s.err = fmt.Errorf("%q is %s, but must be %s", key, jsondoc.Marshal(s.Value(key)), expected)
	}
}

func (s *settings) integer(key string, fallback, lowest, highest int64) int64 {
	if s.Value(key) == nil {
		return fallback
	}
	n, ok := jsondoc.Int(s.Value(key))
	if !ok || n < lowest || n > highest {
		s.reject(key, fmt.Sprintf("an integer from %d to %d", lowest, highest))
		return fallback
	}
	return n
}

func (s *settings) integers(key string, length int) []int64 {
	list, ok := s.Value(key).([]any)
	ok = ok && len(list) == length
	numbers := make([]int64, length)
	for i := 0; ok && i < length; i++ {
		numbers[i], ok = jsondoc.Int(list[i])
	}
	if !ok {
		s.reject(key, fmt.Sprintf("a list of %d integers", length))
	}
	return numbers
}

func (s *settings) number(key string) float64 {
	x, ok := jsondoc.Float(s.Value(key))
	if !ok {
		s.reject(key, "a number")
	}
	return x
}

// choice reads one of some words, of which the first is the default.
func (s *settings) choice(key string, words ...string) string {
	if s.Value(key) == nil {
		return words[0]
	}
	if !slices.Contains(words, s.Text(key)) {
		s.reject(key, fmt.Sprintf("one of %q", words))
		return words[0]
	}
	return s.Text(key)
}

// list reads a list, which may be absent.
func (s *settings) list(key string) []any {
	list, ok := s.Value(key).([]any)
	if !ok && s.Value(key) != nil {
		s.reject(key, "a list")
	}
	return list
}

func (s *settings) numPyType(key string, fallback dtype.Type) dtype.Type {
	if s.Value(key) == nil {
		return fallback
	}
	t, err := dtype.ParseV2(s.Value(key))
	if err != nil {
		s.reject(key, "a NumPy data type")
		return fallback
	}
	return t
}

// scalar reads a value that is written like a fill value, as one item.
func (s *settings) scalar(key string, t dtype.Type, fallback jsondoc.Number) []byte {
	value := s.Value(key)
	if value == nil {
		value = fallback
	}
	item, err := t.ParseFill(value)
	if err != nil {
		s.reject(key, "a value of type "+t.String())
	}
	return item
}
