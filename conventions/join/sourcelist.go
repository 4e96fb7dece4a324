package join

import (
	"fmt"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
)

// ReadSourceList reads sources, one a line, as any editor saves them. Blank lines, white space
// around a source, and the quotes that "copy as path" adds do not count.
func ReadSourceList(path string) ([]string, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if data, err = jsondoc.Decode(data); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	text := string(data)
	if strings.ContainsRune(text, 0) || strings.ContainsRune(text, utf8.RuneError) {
		return nil, fmt.Errorf("%s is not a list of sources in UTF-8, or in UTF-16 with a byte-order mark", path)
	}
	var sources []string
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		if source := unquote(strings.TrimSpace(line)); source != "" {
			sources = append(sources, source)
		}
	}
	if len(sources) == 0 {
		return nil, fmt.Errorf("%s names no source", path)
	}
	return sources, nil
}

func unquote(line string) string {
	if last := len(line) - 1; last > 0 && line[0] == line[last] && (line[0] == '"' || line[0] == '\'') {
		return line[1:last]
	}
	return line
}
