package jsondoc

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxDepth  = 1000
	readBytes = 16 << 10
)

// Scanner walks a document without building it, so that one of any size takes little memory.
// The first error sticks, and ends every loop.
type Scanner struct {
	source   io.Reader // nil once it has ended
	window   []byte
	position int
	// While pinned, the window only grows, so that what Raw is passing over stays in it.
	pinned bool
	depth  int
	// The lines that have left the window, and how much of the current line has.
	lines, columns int
	err            error
}

// NewScanner reads a stream. A slice that the scanner returns is good until its next call.
func NewScanner(r io.Reader) *Scanner {
	return &Scanner{source: transform.NewReader(r, unicode.BOMOverride(transform.Nop))}
}

// Scan reads a document in memory. A slice that the scanner returns stays good, and may be part of data.
func Scan(data []byte) *Scanner {
	text, err := Decode(data)
	if err == nil && len(bytes.TrimSpace(text)) == 0 {
		err = errors.New("the document is empty")
	}
	if err != nil {
		return &Scanner{err: fmt.Errorf("invalid JSON: %w", err)}
	}
	return &Scanner{window: text}
}

// Decode turns text as an editor saved it (UTF-8 or UTF-16 with a byte-order mark) into plain UTF-8.
// The result may be part of data.
func Decode(data []byte) ([]byte, error) {
	if utf8.Valid(data) { // A large document is not copied for nothing.
		return bytes.TrimPrefix(data, []byte("\ufeff")), nil
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	return text, err
}

// Err is the first error.
func (s *Scanner) Err() error { return s.err }

// Fail ends the scan with an error, unless it has one already.
func (s *Scanner) Fail(err error) {
	if s.err == nil {
		s.err = err
	}
}

// Expected fails, and says where and what stands there instead.
func (s *Scanner) Expected(what string) {
	if s.err != nil {
		return
	}
	found := "the end of the document"
	if s.available(1) {
		found = fmt.Sprintf("%.12q", s.window[s.position:])
	}
	lines, columns := s.place()
	s.Fail(fmt.Errorf("invalid JSON at line %d, column %d: expected %s, found %s", lines+1, columns+1, what, found))
}

// place counts the lines before the position, and the bytes before it on its line.
func (s *Scanner) place() (lines, columns int) {
	before := s.window[:s.position]
	if last := bytes.LastIndexByte(before, '\n'); last >= 0 {
		return s.lines + bytes.Count(before, []byte("\n")), len(before) - last - 1
	}
	return s.lines, s.columns + len(before)
}

// available reports whether the window holds so many bytes from the position on, and reads them if need be.
func (s *Scanner) available(n int) bool { return s.position+n <= len(s.window) || s.extend(n) }

func (s *Scanner) extend(n int) bool {
	for s.position+n > len(s.window) {
		if s.source == nil {
			return false
		}
		if s.position > 0 && !s.pinned {
			s.discard()
		}
		s.window = slices.Grow(s.window, readBytes)
		read, err := s.source.Read(s.window[len(s.window):cap(s.window)])
		s.window = s.window[:len(s.window)+read]
		if err != nil {
			if s.source = nil; !errors.Is(err, io.EOF) {
				s.Fail(err)
			}
		}
	}
	return true
}

// discard drops what has been consumed from the window.
func (s *Scanner) discard() {
	s.lines, s.columns = s.place()
	s.window, s.position = append(s.window[:0], s.window[s.position:]...), 0
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\r' || c == '\t' }

// Peek skips white space and gives the next byte: zero at the end, or after an error.
func (s *Scanner) Peek() byte {
	for ; s.err == nil && s.available(1); s.position++ {
		if c := s.window[s.position]; !isSpace(c) {
			return c
		}
	}
	return 0
}

// Accept consumes the next character if it is c.
func (s *Scanner) Accept(c byte) bool {
	if s.Peek() != c {
		return false
	}
	s.position++
	return true
}

// Expect consumes the next character, which must be c.
func (s *Scanner) Expect(c byte) {
	if !s.Accept(c) {
		s.Expected(fmt.Sprintf("%q", c))
	}
}

// End fails if anything follows, and returns the first error.
func (s *Scanner) End() error {
	if s.Peek(); s.err == nil && s.available(1) {
		s.Expected("the end of the document")
	}
	return s.err
}

// sequence calls item to consume each of the comma-separated things between two brackets.
func (s *Scanner) sequence(opening, closing byte, item func()) {
	if s.depth >= maxDepth {
		s.Expected(fmt.Sprintf("at most %d levels of nesting", maxDepth))
	}
	if s.Expect(opening); s.Accept(closing) {
		return
	}
	s.depth++
	for more := s.err == nil; more; more = s.Accept(',') {
		item()
	}
	s.depth--
	if !s.Accept(closing) {
		s.Expected(fmt.Sprintf("',' or %q", closing))
	}
}

// List calls item to consume each value of a list.
func (s *Scanner) List(item func()) { s.sequence('[', ']', item) }

// Object calls member to consume each value of an object. The name is good for that call.
func (s *Scanner) Object(member func(name []byte)) {
	var name []byte
	s.sequence('{', '}', func() {
		name = append(name[:0], s.name()...)
		if s.Expect(':'); s.err == nil {
			member(name)
		}
	})
}

func (s *Scanner) name() []byte { return s.quoted("a name in double quotes") }

// Text consumes a string, and gives its content.
func (s *Scanner) Text() []byte { return s.quoted("a string") }

// Some C writers leave line breaks and tabs in strings as they are.
var escapeWhitespace = strings.NewReplacer("\n", `\n`, "\r", `\r`, "\t", `\t`)

func (s *Scanner) quoted(what string) []byte {
	if s.Peek() != '"' {
		s.Expected(what)
		return nil
	}
	end, escaped := 1, false
	for ; s.available(end+1) && s.window[s.position+end] != '"'; end++ {
		if s.window[s.position+end] == '\\' {
			escaped = true
			end++
		}
	}
	if !s.available(end + 1) {
		s.Expected("a string with a closing quote")
		return nil
	}
	source := s.window[s.position:][:end+1]
	text := source[1:end:end]
	if !utf8.Valid(text) {
		s.Expected("UTF-8 (save the file in that encoding)")
		return nil
	}
	if escaped {
		var unescaped string
		if json.Unmarshal([]byte(escapeWhitespace.Replace(string(source))), &unescaped) != nil {
			s.Expected("a string with valid escapes")
			return nil
		}
		text = []byte(unescaped)
	}
	s.position += len(source)
	return text
}

// word consumes a number, true, false or null.
func (s *Scanner) word() []byte {
	s.Peek()
	length, digits := 0, true
	for ; s.available(length + 1); length++ {
		c := s.window[s.position+length]
		if c < '0' || c > '9' {
			if c == ',' || c == ']' || c == '}' || isSpace(c) {
				break
			}
			digits = false
		}
	}
	word := s.window[s.position:][:length]
	if s.err != nil || length == 0 || (!digits || word[0] == '0') && !isLiteral(word) {
		s.Expected("a value")
		return nil
	}
	s.position += length
	return word
}

func isLiteral(word []byte) bool {
	if json.Valid(word) {
		return true
	}
	_, ok := nonFinite(string(word))
	return ok
}

// Raw consumes and checks any value, and gives its source.
func (s *Scanner) Raw() []byte {
	s.Peek()
	if s.source != nil && s.position > len(s.window)/2 { // The window cannot move on while it is pinned.
		s.discard()
	}
	start := s.position
	s.pinned = true
	s.Skip()
	if s.pinned = false; s.err != nil {
		return nil
	}
	return s.window[start:s.position:s.position]
}

// Skip consumes and checks any value.
func (s *Scanner) Skip() {
	switch s.Peek() {
	case '{':
		s.sequence('{', '}', func() {
			s.name()
			s.Expect(':')
			s.Skip()
		})
	case '[':
		s.List(s.Skip)
	case '"':
		s.Text()
	default:
		s.word()
	}
}
