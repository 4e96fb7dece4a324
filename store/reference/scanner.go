package reference

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const scanBytes = 16 << 10

// scanner walks JSON as a stream, without allocating for each token. Unlike encoding/json, it lets
// through the bare NaN and Infinity that Python writes. The first error sticks, and ends every loop.
// A slice that it returns is good until the next call.
type scanner struct {
	source    io.Reader
	window    []byte
	position  int
	discarded int64
	drained   bool
	err       error
}

func newScanner(r io.Reader) *scanner {
	return &scanner{source: transform.NewReader(r, unicode.BOMOverride(transform.Nop))}
}

func (s *scanner) fail(format string, args ...any) {
	if s.err == nil {
		s.err = fmt.Errorf("invalid JSON at byte %d: %s", s.discarded+int64(s.position), fmt.Sprintf(format, args...))
	}
}

// at gives the byte that lies ahead of the position by so much.
func (s *scanner) at(ahead int) (c byte, ok bool) {
	if s.position+ahead >= len(s.window) && !s.extend(ahead) {
		return 0, false
	}
	return s.window[s.position+ahead], true
}

func (s *scanner) extend(ahead int) bool {
	for s.position+ahead >= len(s.window) {
		if s.drained {
			return false
		}
		if s.position > 0 {
			s.discarded += int64(s.position)
			s.window, s.position = append(s.window[:0], s.window[s.position:]...), 0
		}
		s.window = slices.Grow(s.window, scanBytes)
		n, err := s.source.Read(s.window[len(s.window):cap(s.window)])
		s.window, s.drained = s.window[:len(s.window)+n], err != nil
		if s.drained && !errors.Is(err, io.EOF) && s.err == nil {
			s.err = err
		}
	}
	return true
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\r' || c == '\t' }

// peek skips white space and gives the next byte: zero at the end, or after an error.
func (s *scanner) peek() byte {
	for ; s.err == nil; s.position++ {
		if c, _ := s.at(0); !isSpace(c) {
			return c
		}
	}
	return 0
}

func (s *scanner) accept(c byte) bool {
	if s.peek() != c {
		return false
	}
	s.position++
	return true
}

func (s *scanner) expect(c byte) {
	if !s.accept(c) {
		s.fail("expected %q", c)
	}
}

func (s *scanner) sequence(opening, closing byte, element func()) {
	if s.expect(opening); s.accept(closing) {
		return
	}
	for more := s.err == nil; more; more = s.accept(',') {
		element()
	}
	s.expect(closing)
}

// list calls element to consume each value.
func (s *scanner) list(element func()) { s.sequence('[', ']', element) }

// object calls member to consume each value. The name is good for that call.
func (s *scanner) object(member func(name []byte)) {
	var name []byte
	s.sequence('{', '}', func() {
		name = append(name[:0], s.text()...)
		s.expect(':')
		member(name)
	})
}

// document is object, for one that nothing may follow.
func (s *scanner) document(member func(name []byte)) error {
	s.object(member)
	s.peek()
	if _, more := s.at(0); more {
		s.fail("text follows the document")
	}
	return s.err
}

// value consumes any value and gives its source, checking only that its brackets and quotes close.
func (s *scanner) value() []byte {
	s.peek()
	length, depth, quoted := 0, 0, false
	for ; s.err == nil; length++ {
		c, ok := s.at(length)
		switch {
		case !ok:
			s.fail("the file ends in the middle of a value")
		case quoted && c == '\\':
			length++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '{' || c == '[':
			depth++
		case depth > 0 && (c == '}' || c == ']'):
			depth--
		case depth == 0 && (c == ',' || c == ':' || c == '}' || c == ']' || isSpace(c)):
			if length == 0 {
				s.fail("expected a value")
			}
			s.position += length
			return s.window[s.position-length : s.position]
		}
	}
	return nil
}

func (s *scanner) text() []byte {
	if s.peek() != '"' {
		s.fail("expected a string")
	}
	source := s.value()
	switch {
	case s.err != nil:
		return nil
	case !utf8.Valid(source):
		s.fail("a string is not UTF-8; save the file as UTF-8")
	case bytes.IndexByte(source, '\\') < 0 && bytes.IndexByte(source[1:], '"') == len(source)-2:
		return source[1 : len(source)-1]
	}
	var text string
	if err := json.Unmarshal(source, &text); err != nil {
		s.fail("%v", err)
	}
	return []byte(text)
}

// count reads a whole number of at least zero. Tables of floats give those as 4096.0.
func (s *scanner) count() int64 {
	n, err := strconv.ParseUint(string(bytes.TrimSuffix(s.value(), []byte(".0"))), 10, 62)
	if err != nil {
		s.fail("expected a whole number of at least 0")
	}
	return int64(n)
}
