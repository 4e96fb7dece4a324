package sample

import (
	"fmt"
	"strings"
	"unicode/utf16"
)

// Quote returns s as a JSON string of printable ASCII. What could end a quotation, a line or a field in
// some header is written as \uXXXX, the one escape that no such header gives another meaning.
func Quote(s string) string {
	quoted := []byte{'"'}
	for _, unit := range utf16.Encode([]rune(s)) {
		if unit < ' ' || unit > '~' || strings.ContainsRune(`"\=>`, rune(unit)) {
			quoted = fmt.Appendf(quoted, `\u%04x`, unit)
		} else {
			quoted = append(quoted, byte(unit))
		}
	}
	return string(append(quoted, '"'))
}

// QuoteAll quotes each text and puts the separator between them. It returns "" if every text is empty.
func QuoteAll(texts []string, separator string) string {
	if strings.Join(texts, "") == "" {
		return ""
	}
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = Quote(text)
	}
	return strings.Join(quoted, separator)
}
