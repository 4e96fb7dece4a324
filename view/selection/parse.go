// Package selection reads the part of a file name that cuts an array, such as "0:10,:,5" or
// "time=0..24+lat=3", and applies it with NumPy's meaning.
package selection

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Selection is one term for each leading axis, or for each of some named dimensions.
type Selection struct {
	terms []term
}

// Named reports whether the selection goes by dimension name.
func (s Selection) Named() bool {
	return len(s.terms) > 0 && s.terms[0].name != ""
}

// A name may hold any character, separators included: it ends at the first "=" that a whole index follows.
var (
	namedTerm  = regexp.MustCompile(`(?s)^(.+?)=([-0-9:.]+)([,+]|$)`)
	positional = regexp.MustCompile(`^[-0-9:.]+([,+]|$)`)
	integer    = regexp.MustCompile(`^-?[0-9]+$`)
)

var errMixed = errors.New("positions and dimension names cannot be mixed")

// Parse reads what stands between "@" and the extension.
func Parse(text string) (Selection, error) {
	parse := parsePositional
	if strings.Contains(text, "=") {
		parse = parseNamed
	}
	terms, err := parse(text)
	if err != nil {
		return Selection{}, fmt.Errorf("selection %q: %w", text, err)
	}
	return Selection{terms}, nil
}

func parsePositional(text string) ([]term, error) {
	var terms []term
	for index := range strings.SplitSeq(strings.ReplaceAll(text, "+", ","), ",") {
		t, err := parseIndex(index)
		if err != nil {
			return nil, err
		}
		terms = append(terms, t)
	}
	return terms, nil
}

func parseNamed(text string) ([]term, error) {
	var terms []term
	seen := map[string]bool{}
	for more := true; more; {
		if positional.MatchString(text) {
			return nil, errMixed
		}
		match := namedTerm.FindStringSubmatch(text)
		if match == nil {
			return nil, fmt.Errorf("%q is not NAME=INDEX or NAME=START:STOP:STEP", text)
		}
		t, err := parseIndex(match[2])
		if err != nil {
			return nil, err
		}
		if t.name = match[1]; seen[t.name] {
			return nil, fmt.Errorf("the dimension %q is named twice", t.name)
		}
		seen[t.name] = true
		terms = append(terms, t)
		text, more = text[len(match[0]):], match[3] != ""
	}
	return terms, nil
}

func parseIndex(text string) (term, error) {
	fields := strings.Split(strings.ReplaceAll(text, "..", ":"), ":")
	t := everything
	t.text, t.single = text, len(fields) == 1
	numbers := []*int64{&t.start, &t.stop, &t.step}
	for i, field := range fields {
		if i >= len(numbers) || !integer.MatchString(field) && (field != "" || t.single) {
			return term{}, fmt.Errorf("%q is neither an integer nor START:STOP:STEP", text)
		}
		if field != "" {
			// The only error left is overflow, which gives the nearest int64: past any axis, as is the number.
			*numbers[i], _ = strconv.ParseInt(field, 10, 64)
		}
	}
	if t.step <= 0 {
		return term{}, fmt.Errorf("the step in %q is not positive", text)
	}
	return t, nil
}
