package login

import (
	"net/url"
	"regexp"
	"strings"
)

// machine is one entry of a netrc file.
type machine struct{ name, login, password string }

var (
	// A word is quoted, or runs to the next white space. A backslash escapes the next character, as
	// it does for wget and Python, and as Earthdata's instructions assume.
	netrcWord = regexp.MustCompile(`^\s*(?:"((?:\\.|[^"\\\r\n])*)"(?:\s|$)|((?:\\[^\r\n]|\S)+))`)
	escape    = regexp.MustCompile(`\\(.)`)
	lineEnd   = regexp.MustCompile(`[\r\n]|$`)
	blankLine = regexp.MustCompile(`\n[ \t]*\r?\n|$`)
)

// findMachine returns the first entry for an address's host. The entry "default" is never used,
// since any redirect or reference file could then collect its password.
func findMachine(text string, address *url.URL) (machine, bool) {
	for _, entry := range parseNetrc(text) {
		if entry.password != "" && (strings.EqualFold(entry.name, address.Hostname()) || strings.EqualFold(entry.name, address.Host)) {
			return entry, true
		}
	}
	return machine{}, false
}

// parseNetrc passes over words that it does not know, as curl does: the file is shared with other
// programs, which have keywords of their own.
func parseNetrc(text string) []machine {
	word := func() string {
		match := netrcWord.FindStringSubmatch(text)
		if match == nil {
			text = ""
			return ""
		}
		text = text[len(strings.TrimRight(match[0], "\r\n")):]
		return escape.ReplaceAllString(match[1]+match[2], "$1")
	}
	entries := []machine{{}} // The first takes what stands before any machine.
	for text != "" {
		last := &entries[len(entries)-1]
		switch keyword := strings.ToLower(word()); {
		case keyword == "machine":
			entries = append(entries, machine{name: word()})
		case keyword == "default":
			entries = append(entries, machine{})
		case keyword == "login", keyword == "user":
			last.login = word()
		case keyword == "password":
			last.password = word()
		case keyword == "account":
			word()
		case keyword == "macdef":
			text = text[blankLine.FindStringIndex(text)[1]:]
		case strings.HasPrefix(keyword, "#"):
			text = text[lineEnd.FindStringIndex(text)[1]:]
		}
	}
	return entries
}
