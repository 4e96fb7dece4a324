package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"unicode"
)

// complain prints an error as one line.
func complain(err error) {
	fmt.Fprintln(os.Stderr, "zarrfs:", printable(oneLine(err)))
}

func oneLine(err error) string {
	var lines []string
	for line := range strings.Lines(err.Error()) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, " ")
}

// printable quotes text from a store that would otherwise steer the terminal or break a line.
func printable(text string) string {
	if strings.ContainsFunc(text, unicode.IsControl) {
		return strconv.Quote(text)
	}
	return text
}
