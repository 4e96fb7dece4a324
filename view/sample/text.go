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

// Note is a JSON object of the marker and the dimension names, for formats that have only a place for
// comments. It is empty if there is nothing to say.
func Note(marker string, dimensions []string) string {
	var members []string
	if marker != "" {
		members = append(members, `"_FillValue":`+Quote(marker))
	}
	if names := QuoteAll(dimensions, ","); names != "" {
		members = append(members, `"dimensions":[`+names+"]")
	}
	if members == nil {
		return ""
	}
	return "{" + strings.Join(members, ",") + "}"
}
