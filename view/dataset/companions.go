package dataset

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/zarrfs/zarrfs/conventions"
	"github.com/zarrfs/zarrfs/internal/jsondoc"
)

// WithCompanions is a group of the variable, which comes first, and of the arrays that it needs.
func (v Variable) WithCompanions() *Group {
	g := &Group{Variables: []Variable{v}}
	g.AddCompanions(func(string) bool { return false })
	return g
}

// AddCompanions adds the arrays that the group's variables need, unless the file has that path already, or the group
// has that name. References to paths then become names: those to the added arrays, and in a group that is a whole
// file also those to its own.
func (g *Group) AddCompanions(inFile func(path string) bool) {
	taken := map[string]bool{}
	for _, v := range g.Variables {
		taken[v.Name] = true
	}
	for _, s := range g.Skipped {
		taken[s.Name] = true
	}
	local := map[string]bool{}
	if g.Name == "" && len(g.Groups) == 0 {
		maps.Copy(local, taken)
	}
	adopted := map[string]string{}
	for _, v := range g.Variables {
		for _, c := range v.Model.Companions {
			if c.Path != "" && inFile(c.Path) {
				continue
			} else if taken[c.Name] {
				// A path to another array of the same name must not come to mean this one.
				local[c.Name] = local[c.Name] && adopted[c.Name] == c.Path
				continue
			}
			taken[c.Name], local[c.Name], adopted[c.Name] = true, true, c.Path
			if c.Array != nil {
				g.Variables = append(g.Variables, NewVariable(c.Name, c.Array, c.Model))
			} else {
				mismatched := errors.Is(c.Err, conventions.ErrOtherLength) || errors.Is(c.Err, conventions.ErrCutTwice)
				g.Skipped = append(g.Skipped, Skipped{Name: c.Name, Reason: c.Err.Error(), Unreadable: !mismatched})
			}
		}
	}
	for i, v := range g.Variables {
		g.Variables[i] = v.withNamesForPaths(local)
	}
}

func (v Variable) withNamesForPaths(names map[string]bool) Variable {
	for _, attribute := range conventions.ReferringAttributes {
		var words []string
		changed := false
		for _, item := range jsondoc.Items(v.Array.Attributes.Value(attribute)) {
			text, _ := item.(string)
			for word := range strings.FieldsSeq(text) {
				if name := path.Base(word); name != word && names[strings.TrimSuffix(name, ":")] {
					word, changed = name, true
				}
				words = append(words, word)
			}
		}
		if changed {
			v = v.WithAttribute(attribute, strings.Join(words, " "))
		}
	}
	return v
}

// CheckCoordinates fails if a dimension has a coordinate that cannot be read. A file without it would pass the
// indices off as its values.
func (g *Group) CheckCoordinates() error {
	for _, s := range g.Skipped {
		if s.Unreadable && g.Uses(s.Name) {
			return fmt.Errorf("the coordinate %s cannot be read: %s", s.Name, s.Reason)
		}
	}
	return nil
}

// Uses reports whether a variable here or in a subgroup has a dimension, or had it before a selection.
func (g *Group) Uses(dimension string) bool {
	return slices.ContainsFunc(g.Variables, func(v Variable) bool {
		return slices.ContainsFunc(slices.Concat(v.Model.Axes, v.Model.Dropped), func(a conventions.Axis) bool { return a.Name == dimension && a.Coordinate == nil })
	}) || slices.ContainsFunc(g.Groups, func(child *Group) bool { return child.Uses(dimension) })
}
