package store

import (
	"strings"
)

// Redact returns a URL without the parts that may be secret: user information, query and fragment.
// It needs no valid URL, since a mistyped one holds the same secrets. A plain path is left as it is.
func Redact(location string) string {
	scheme, rest, isURL := strings.Cut(location, "://")
	if !isURL {
		return location
	}
	if end := strings.IndexAny(rest, "?#"); end >= 0 {
		// In "user:pass?word@host", what precedes the mark is secret too.
		if at := strings.LastIndexByte(rest, '@'); at > end && !strings.Contains(rest[:end], "/") {
			return Redact(scheme + "://" + rest[at+1:])
		}
		rest = rest[:end]
	}
	authority, _, _ := strings.Cut(rest, "/")
	at := strings.LastIndexByte(authority, '@')
	if _, port, ok := strings.Cut(authority[strings.LastIndexByte(authority, ']')+1:], ":"); at < 0 && ok && strings.Trim(port, "0123456789") != "" {
		at = strings.LastIndexByte(rest, '@') // the password holds a slash
	}
	return scheme + "://" + rest[at+1:]
}
