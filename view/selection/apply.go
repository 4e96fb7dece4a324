package selection

import (
	"errors"
	"fmt"
	"hash/maphash"
	"maps"
	"math"
	"slices"

	"github.com/zarrfs/zarrfs/conventions"
	"github.com/zarrfs/zarrfs/view/dataset"
	"github.com/zarrfs/zarrfs/zarrcore"
)

// Subject is what a selection applies to.
type Subject struct {
	*dataset.Group
	// Positional is set where the variables have the same axes, as one array or a pyramid's levels do.
	Positional bool
	// Named are the variables that a selection has asked for by name. The group's others are then their companions.
	Named []string
	// Footprint is about how many bytes a selection of several runs keeps alive.
	Footprint int64
	// Fingerprint changes with the positions that values were found at.
	Fingerprint uint64
}

var seed = maphash.MakeSeed()

// mixedInto is a fingerprint that depends on the cut too.
func (c cut) mixedInto(fingerprint uint64) uint64 {
	for _, run := range c.Runs {
		fingerprint = maphash.Comparable(seed, [3]any{fingerprint, run, c.drop})
	}
	return fingerprint
}

// Apply cuts every variable of a subject, which it does not alter. It reads coordinates to find values. Any error but a
// ReadError says what is wrong with the selection.
func Apply(r *zarrcore.Reading, text string, s Subject) (Subject, error) {
	if s.Positional && positions.MatchString(text) {
		return applyPositions(parsePositions(text), s)
	}
	terms, err := parseNamed(text, dimensionsOf(s.Group))
	if err != nil {
		return s, err
	}
	return applyNamed(r, terms, s)
}

func applyPositions(terms []term, s Subject) (_ Subject, err error) {
	s.Group, err = mapVariables(s.Group, func(v dataset.Variable) (dataset.Variable, error) {
		if len(terms) > len(v.Array.Shape) {
			return v, fmt.Errorf("too many indices: %d, for an array of %d axes", len(terms), len(v.Array.Shape))
		}
		cuts := conventions.WholeSlices(v.Array.Shape)
		for axis, t := range terms {
			c, err := indexCut(t.text, v.Array.Shape[axis])
			if err != nil {
				return v, fmt.Errorf("axis %d: %w", axis, err)
			}
			cuts[axis], _ = c.slice()
		}
		return v.Select(cuts), nil
	})
	return s, err
}

// mapVariables is a copy of a group, with each variable in it and in its subgroups replaced.
func mapVariables(g *dataset.Group, replace func(dataset.Variable) (dataset.Variable, error)) (_ *dataset.Group, err error) {
	result := *g
	result.Variables, result.Groups = slices.Clone(g.Variables), slices.Clone(g.Groups)
	for i, v := range g.Variables {
		if result.Variables[i], err = replace(v); err != nil {
			return nil, err
		}
	}
	for i, child := range g.Groups {
		if result.Groups[i], err = mapVariables(child, replace); err != nil {
			return nil, err
		}
	}
	return &result, nil
}

// allVariables are those of a group and of its subgroups.
func allVariables(g *dataset.Group) []dataset.Variable {
	all := slices.Clone(g.Variables)
	for _, child := range g.Groups {
		all = append(all, allVariables(child)...)
	}
	return all
}

// dimensionsOf names the axes of all variables.
func dimensionsOf(g *dataset.Group) []string {
	names := map[string]bool{}
	for _, v := range allVariables(g) {
		for _, a := range v.Model.Axes {
			names[a.Label()] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}

func applyNamed(r *zarrcore.Reading, terms []term, s Subject) (_ Subject, err error) {
	var cutting []term
	for _, t := range terms {
		if t.mark != 0 {
			cutting = append(cutting, t)
		} else if !slices.Contains(s.Named, t.name) {
			s.Named = append(s.Named, t.name)
		}
	}
	if s.Named != nil {
		if s.Group, err = keepNamed(s); err != nil {
			return s, err
		}
	}
	c := &cutter{reading: r, terms: map[string][]term{}, cuts: map[axisKey]cut{}, standAlone: s.Positional}
	dimensions := dimensionsOf(s.Group)
	for _, t := range cutting {
		dimension := t.name
		if !slices.Contains(dimensions, t.name) {
			if dimension = auxiliaryDimension(s.Group, t); dimension == "" {
				return s, unknownDimension(s, t, dimensions)
			}
		}
		c.terms[dimension] = append(c.terms[dimension], t)
	}
	s.Group, err = c.cutGroup(s.Group, nil)
	s.Footprint, s.Fingerprint = c.footprint, c.fingerprint
	return s, err
}

// unknownDimension says why a term's name selects along nothing.
func unknownDimension(s Subject, t term, dimensions []string) error {
	for _, v := range allVariables(s.Group) {
		c := v.Model.Companion(t.name)
		if c == nil || !c.Auxiliary || c.Array == nil {
			continue
		}
		switch along := c.Array.Dimensions; {
		case auxiliary(v.Model, t.name) != nil && t.mark == byIndex:
			return fmt.Errorf("%s is a coordinate along %s; = takes the indices of a dimension, so for values write %s~%s", t.name, along[0], Escape(t.name), t.text)
		case len(along) > 1:
			return fmt.Errorf("%s varies along all of %q, so its values name no row or column; select along those, as in %s=0..10", t.name, along, Escape(along[0]))
		}
	}
	if s.Named != nil {
		return fmt.Errorf("no dimension is named %q in %q; the names there are %q", t.name, s.Named, dimensions)
	}
	return fmt.Errorf("no dimension is named %q; the names are %q", t.name, dimensions)
}

// cutter applies terms to variables. It resolves them once for each axis.
type cutter struct {
	reading *zarrcore.Reading
	terms   map[string][]term // by dimension
	cuts    map[axisKey]cut
	// standAlone says that the group holds no companions besides those in its variables' models.
	standAlone  bool
	footprint   int64
	fingerprint uint64
}

// charge counts the memory that a cut takes in a variable and its companions.
func (c *cutter) charge(v dataset.Variable, part cut) error {
	const bytesPerRun, most = 512, 16 << 20
	if _, plain := part.slice(); !plain {
		c.footprint += bytesPerRun * int64(len(part.Runs)*(2+len(v.Model.Companions)))
	}
	if c.footprint > most {
		return fmt.Errorf("%d separate stretches of an axis are too many for so many arrays; name fewer variables, or select less", len(part.Runs))
	}
	return nil
}

// addMadeCoordinates gives a group the coordinates that a selection has made of a variable's origin and step.
func addMadeCoordinates(g *dataset.Group, v dataset.Variable) {
	for _, a := range v.Model.Axes {
		taken := func(other dataset.Variable) bool { return other.Name == a.Name }
		if c := a.Coordinate; c != nil && c.Path == "" && !slices.ContainsFunc(g.Variables, taken) {
			g.Variables = append(g.Variables, dataset.NewVariable(c.Name, c.Array, c.Model))
		}
	}
}

func (c *cutter) cutGroup(g *dataset.Group, above scales) (_ *dataset.Group, err error) {
	result, known := *g, scalesOf(g, above)
	result.Variables, result.Groups = slices.Clone(g.Variables), slices.Clone(g.Groups)
	here := map[axisKey]cut{}
	for i, v := range g.Variables {
		cuts := map[int]cut{}
		for axis, a := range v.Model.Axes {
			if c.terms[a.Label()] == nil {
				continue
			}
			key := keyOf(a)
			if _, done := here[key]; !done {
				if here[key], err = c.resolve(known.of(&scale{Axis: a, model: v.Model, longitude: v.Model.IsLongitude(a)}), known); err != nil {
					return nil, err
				}
			}
			cuts[axis] = here[key]
			if err := c.charge(v, here[key]); err != nil {
				return nil, err
			}
		}
		if result.Variables[i], err = cutVariable(v, cuts); err != nil {
			return nil, err
		} else if !c.standAlone {
			addMadeCoordinates(&result, result.Variables[i])
		}
	}
	for i, child := range g.Groups {
		if result.Groups[i], err = c.cutGroup(child, known); err != nil {
			return nil, fmt.Errorf("group %q: %w", child.Name, err)
		}
	}
	return &result, nil
}

// cutVariable applies the cuts of some axes.
func cutVariable(v dataset.Variable, cuts map[int]cut) (_ dataset.Variable, err error) {
	kept := conventions.WholeSlices(v.Array.Shape)
	for axis := range kept {
		c, ok := cuts[axis]
		if !ok {
			continue
		}
		if kept[axis], ok = c.slice(); !ok {
			if v, err = v.Pick(axis, c.Pick); err != nil {
				return v, err
			}
			kept[axis] = zarrcore.Slice{Count: c.Length(), Step: 1}
		}
	}
	return v.Select(kept), nil
}

// resolve gives the positions of all terms for an axis, one after another.
func (c *cutter) resolve(s *scale, known scales) (all cut, err error) {
	key, terms := keyOf(s.Axis), c.terms[s.Label()]
	if done, ok := c.cuts[key]; ok && key.coordinate != "" {
		return done, nil
	}
	for _, t := range terms {
		if t.name != terms[0].name {
			return all, fmt.Errorf("%s and %s both select along %s; use one of them", terms[0], t, s.Label())
		}
		var part cut
		switch {
		case t.mark == byIndex:
			part, err = c.index(s, t)
		case t.name == s.Label():
			part, err = known.identifying(s).find(c.reading, t.name, t.text)
		default:
			part, err = known.by(t.name, s).find(c.reading, t.name, t.text)
		}
		if err == nil && part.Length() > math.MaxInt64-all.Length() {
			err = errors.New("the axis would be longer than 2^63-1")
		}
		for _, run := range part.Runs {
			if err == nil {
				err = all.add(run)
			}
		}
		if err != nil {
			return all, fmt.Errorf("%s: %w", t, err)
		}
		all.Shifted, all.drop = append(all.Shifted, part.Shifted...), part.drop && len(terms) == 1
	}
	c.cuts[key], c.fingerprint = all, all.mixedInto(c.fingerprint)
	return all, nil
}

var errNothingLeft = errors.New("these indices leave nothing")

// index resolves the text after a "=". A wrong one was most likely meant as a value.
func (c *cutter) index(s *scale, t term) (cut, error) {
	found, err := indexCut(t.text, s.Length)
	if err == nil && len(found.Runs) == 0 && s.Length > 0 {
		err = fmt.Errorf("%w of a length of %d", errNothingLeft, s.Length)
	}
	switch {
	case err == nil || s.Length == 0:
		return found, err
	case !s.hasValues():
		return found, fmt.Errorf("%w; ~ selects by value, but %s has no coordinates", err, t.name)
	}
	if _, wrong := s.find(c.reading, t.name, t.text); wrong == nil {
		err = fmt.Errorf("%w; = takes indices, so for values write %s~%s", err, Escape(t.name), t.text)
	} else {
		err = fmt.Errorf("%w; = takes indices, and ~ values", err)
	}
	return found, fmt.Errorf("%w; %s", err, s.describe(c.reading, t.name))
}
