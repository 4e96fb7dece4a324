package jsondoc

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxDepth = 1000

// Decode turns text as an editor saved it (UTF-8 or UTF-16 with a byte-order mark) into plain UTF-8.
func Decode(data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	return text, err
}

// Parse reads one JSON document. Of members with the same name the last counts, as in Python.
func Parse(data []byte) (any, error) {
	text, err := Decode(data)
	if err != nil {
		return nil, fmt.Errorf("invalid JSON: %w", err)
	}
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, errors.New("invalid JSON: the document is empty")
	}
	p := parser{text: text}
	value, err := p.value(0)
	if err != nil {
		return nil, err
	}
	if p.skipSpace(); p.at < len(text) {
		return nil, p.expected("the end of the document")
	}
	return value, nil
}

// ParseObject reads a document that must be an object.
func ParseObject(data []byte) (Object, error) {
	value, err := Parse(data)
	if err != nil {
		return nil, err
	}
	object, ok := value.(Object)
	if !ok {
		return nil, fmt.Errorf("expected a JSON object, found %s", Brief(value))
	}
	return object, nil
}

type parser struct {
	text []byte
	at   int
}

func (p *parser) expected(what string) error {
	before := p.text[:p.at]
	line, column := bytes.Count(before, []byte("\n"))+1, p.at-bytes.LastIndexByte(before, '\n')
	found := "the end of the document"
	if p.at < len(p.text) {
		found = fmt.Sprintf("%.12q", p.text[p.at:])
	}
	return fmt.Errorf("invalid JSON at line %d, column %d: expected %s, found %s", line, column, what, found)
}

func (p *parser) skipSpace() {
	for p.at < len(p.text) && (p.text[p.at] == ' ' || p.text[p.at] == '\n' || p.text[p.at] == '\r' || p.text[p.at] == '\t') {
		p.at++
	}
}

// take consumes the next character if it is c.
func (p *parser) take(c byte) bool {
	if p.skipSpace(); p.at < len(p.text) && p.text[p.at] == c {
		p.at++
		return true
	}
	return false
}

func (p *parser) value(depth int) (any, error) {
	switch {
	case depth > maxDepth:
		return nil, p.expected(fmt.Sprintf("at most %d levels of nesting", maxDepth))
	case p.take('{'):
		return p.object(depth + 1)
	case p.take('['):
		return p.list(depth + 1)
	case p.take('"'):
		return p.quoted()
	}
	return p.word()
}

// sequence calls item for each of the comma-separated things before the closing character.
func (p *parser) sequence(closing byte, item func() error) error {
	if p.take(closing) {
		return nil
	}
	for {
		if err := item(); err != nil {
			return err
		}
		if p.take(closing) {
			return nil
		}
		if !p.take(',') {
			return p.expected(fmt.Sprintf("',' or %q", closing))
		}
	}
}

func (p *parser) list(depth int) ([]any, error) {
	list := []any{}
	err := p.sequence(']', func() error {
		item, err := p.value(depth)
		list = append(list, item)
		return err
	})
	return list, err
}

func (p *parser) object(depth int) (Object, error) {
	object := Object{}
	err := p.sequence('}', func() error {
		if !p.take('"') {
			return p.expected("a name in double quotes")
		}
		name, err := p.quoted()
		if err != nil {
			return err
		}
		if !p.take(':') {
			return p.expected("':'")
		}
		value, err := p.value(depth)
		object = append(object, Member{name, value})
		return err
	})
	return withoutRepeats(object), err
}

func withoutRepeats(members Object) Object {
	places := map[string]int{}
	unique := members[:0]
	for _, member := range members {
		if place, repeated := places[member.Name]; repeated {
			unique[place] = member
			continue
		}
		places[member.Name] = len(unique)
		unique = append(unique, member)
	}
	return unique
}

// Some C writers leave line breaks and tabs in strings as they are.
var escapeWhitespace = strings.NewReplacer("\n", `\n`, "\r", `\r`, "\t", `\t`)

// quoted reads a string whose opening quote has been taken.
func (p *parser) quoted() (string, error) {
	start, escaped := p.at, false
	for ; p.at < len(p.text) && p.text[p.at] != '"'; p.at++ {
		if p.text[p.at] == '\\' {
			escaped = true
			p.at++
		}
	}
	if p.at >= len(p.text) {
		p.at = start - 1
		return "", p.expected("a string with a closing quote")
	}
	text := string(p.text[start:p.at])
	p.at++
	if !escaped {
		return text, nil
	}
	var unescaped string
	if json.Unmarshal([]byte(`"`+escapeWhitespace.Replace(text)+`"`), &unescaped) != nil {
		p.at = start - 1
		return "", p.expected("a string with valid escapes")
	}
	return unescaped, nil
}

func (p *parser) word() (any, error) {
	length := bytes.IndexAny(p.text[p.at:], ",]} \t\r\n")
	if length < 0 {
		length = len(p.text) - p.at
	}
	value, ok := literal(p.text[p.at : p.at+length])
	if !ok {
		return nil, p.expected("a value")
	}
	p.at += length
	return value, nil
}

func literal(word []byte) (any, bool) {
	switch string(word) {
	case "", "null":
		return nil, len(word) > 0
	case "true", "false":
		return word[0] == 't', true
	}
	if (word[0] == '-' || '0' <= word[0] && word[0] <= '9') && json.Valid(word) {
		return Number(word), true
	}
	return nonFinite(string(word))
}
