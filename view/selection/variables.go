package selection

import (
	"fmt"
	"slices"

	"github.com/zarrfs/zarrfs/view/dataset"
)

// keepNamed is the group with only the named variables, in that order, and their companions.
func keepNamed(s Subject) (*dataset.Group, error) {
	var known []string
	for _, v := range allVariables(s.Group) {
		known = append(known, v.Name)
	}
	for _, name := range s.Named {
		if !slices.Contains(known, name) {
			return nil, unknownName(s, name, known)
		}
	}
	return keep(s.Group, s.Named, !s.Positional), nil
}

func keep(g *dataset.Group, names []string, withCompanions bool) *dataset.Group {
	result := *g
	result.Variables, result.Groups, result.Skipped = nil, nil, nil
	for _, name := range names {
		if i := slices.IndexFunc(g.Variables, func(v dataset.Variable) bool { return v.Name == name }); i >= 0 {
			result.Variables = append(result.Variables, g.Variables[i])
		}
	}
	if withCompanions {
		result.AddCompanions(func(string) bool { return false })
	}
	for _, child := range g.Groups {
		if kept := keep(child, names, withCompanions); len(kept.Variables)+len(kept.Groups) > 0 {
			result.Groups = append(result.Groups, kept)
		}
	}
	return &result
}

func unknownName(s Subject, name string, known []string) error {
	const mostShown = 40
	dimensions := dimensionsOf(s.Group)
	for _, skipped := range s.Skipped {
		if skipped.Name == name {
			return fmt.Errorf("the variable %q cannot be read: %s", name, skipped.Reason)
		}
	}
	switch {
	case positions.MatchString(name) && s.Positional:
		return errMixed
	case positions.MatchString(name):
		return fmt.Errorf("%q stands alone, but a group is selected by dimension name, as in NAME=0..10 or NAME~52.5; the names are %q", name, dimensions)
	case slices.Contains(dimensions, name):
		return fmt.Errorf("%q is a dimension; write %s=INDEX or %[2]s~VALUE, or each@%[2]s for a file for each index", name, Escape(name))
	case s.Positional && len(known) == 1:
		return fmt.Errorf("%q is not NAME=INDEX or NAME~VALUE; the dimensions are %q", name, dimensions)
	}
	known = slices.Compact(slices.Sorted(slices.Values(known)))
	if len(known) > mostShown {
		return fmt.Errorf("no variable is named %q; the first of %d are %q", name, len(known), known[:mostShown])
	}
	return fmt.Errorf("no variable is named %q; the names are %q", name, known)
}
