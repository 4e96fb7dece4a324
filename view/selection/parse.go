// Package selection reads the part of a file name that cuts an array or a group, such as "0:10,:,5" or
// "t2m+time~2020-07+level=0..3", and applies it. Indices have NumPy's meaning, and values are looked up in the model's
// coordinates. It also splits what is selected into the files of a folder.
package selection

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// The marks between a term's name and its text.
const (
	byIndex = '='
	byValue = '~'
)

// term is one part of a selection as it is written. A position has no name, and a bare name has no mark.
type term struct {
	name string
	mark byte
	text string
}

func (t term) String() string { return t.name + string(t.mark) + t.text }

var (
	positions = regexp.MustCompile(`^[-0-9:.,+]*$`)
	errMixed  = errors.New("positions and dimension names cannot be mixed, and a decimal takes a point and not a comma")
)

// OnlyIndices reports whether a selection holds nothing but positions, or indices of the given dimensions.
func OnlyIndices(text string, dimensions []string) bool {
	if positions.MatchString(text) {
		return true
	}
	terms, err := parseNamed(text, dimensions)
	return err == nil && !slices.ContainsFunc(terms, func(t term) bool { return t.mark != byIndex || !slices.Contains(dimensions, t.name) })
}

// parsePositions reads a selection that has a term for each leading axis.
func parsePositions(text string) (terms []term) {
	for index := range strings.SplitSeq(strings.ReplaceAll(text, "+", ","), ",") {
		terms = append(terms, term{mark: byIndex, text: index})
	}
	return terms
}

// parseNamed splits a selection into its terms. One of the known dimensions may hold the selection's own characters
// unescaped. Before a dimension, "@" separates terms too, since GMT's grdtrack takes the "+l" of "+lat" for an option.
func parseNamed(text string, dimensions []string) (terms []term, err error) {
	for _, name := range dimensions {
		text = strings.ReplaceAll(strings.ReplaceAll(text, "@"+name+"~", "+"+name+"~"), "@"+name+"=", "+"+name+"=")
	}
	for more := true; more; {
		var t term
		for _, name := range dimensions {
			if len(name) > len(t.name) && (strings.HasPrefix(text, name+"=") || strings.HasPrefix(text, name+"~")) {
				t.name = name
			}
		}
		known := len(t.name)
		end := strings.IndexAny(text[known:], ",+")
		if more = end >= 0; !more {
			end = len(text) - known
		}
		whole := text[:known+end]
		text = text[min(len(whole)+1, len(text)):]

		t.name = unescape(whole)
		if at := strings.IndexAny(whole[known:], "=~"); at >= 0 {
			at += known
			if t.name, t.mark, t.text = whole[:at], whole[at], whole[at+1:]; known == 0 {
				t.name = unescape(t.name)
			}
		}
		if t.name == "" || t.mark != 0 && t.text == "" {
			return nil, fmt.Errorf("%q is not NAME=INDEX, NAME~VALUE or a name", whole)
		}
		terms = append(terms, t)
	}
	return terms, nil
}

// unescape reads %2B and the like. Text that is not escaped in that way, such as "50%", stands for itself.
func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

// Escape spells a name or a label so that a selection reads it back.
var Escape = strings.NewReplacer("%", "%25", "+", "%2B", ",", "%2C", "=", "%3D", "~", "%7E", "/", "%2F", "@", "%40", "..", "%2E%2E").Replace
