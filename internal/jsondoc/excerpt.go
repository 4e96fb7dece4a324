package jsondoc

import "fmt"

// Excerpt is the first so many characters of a member's value, for people to read. A string is shown without quotes. A large
// value that has not been parsed is not parsed for this either.
func (m Member) Excerpt(characters int) string {
	switch v := m.Value.(type) {
	case string:
		return Shorten(v, characters)
	case *unparsed:
		return fmt.Sprintf("%.*s…", characters, v.source)
	default:
		return Shorten(string(Marshal(v)), characters)
	}
}

// Shorten cuts a text after so many characters, and marks the cut.
func Shorten(text string, characters int) string {
	if short := fmt.Sprintf("%.*s", characters, text); len(short) < len(text) {
		return short + "…"
	}
	return text
}
