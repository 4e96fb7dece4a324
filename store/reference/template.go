package reference

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/zarrfs/zarrfs/store/target"
)

// jinja matches an expression, a statement or a comment of the template language, closed or not.
var jinja = regexp.MustCompile(`(?s)\{[{%#].*?([}%#]\}|$)`)

// expand replaces each {{name}} in a URL, and refuses the rest of the template language.
func expand(url string, templates map[string]string) (expanded string, err error) {
	expanded = jinja.ReplaceAllStringFunc(url, func(expression string) string {
		name := strings.TrimSpace(strings.TrimSuffix(strings.TrimPrefix(expression, "{{"), "}}"))
		value, defined := templates[name]
		switch {
		case !defined || !strings.HasSuffix(expression, "}}"):
			err = fmt.Errorf(`the template expression %q is not supported: only {{NAME}} is, with a NAME from "templates"`, target.Redact(expression))
		case jinja.MatchString(value):
			err = fmt.Errorf("the template %q is not supported: it has expressions of its own", name)
		}
		return value
	})
	if err == nil && expanded == "" {
		err = fmt.Errorf("the URL %q is empty once its templates are filled in", url)
	}
	return expanded, err
}
