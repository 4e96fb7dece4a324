package selection

import (
	"errors"
	"fmt"
	"slices"

	"github.com/zarrfs/zarrfs/view/dataset"
)

// Variable cuts one variable.
func (s Selection) Variable(v dataset.Variable) (dataset.Variable, error) {
	cuts, err := s.Slices(&v.Array.Description)
	if err != nil {
		return dataset.Variable{}, err
	}
	return v.Select(cuts), nil
}

// Apply cuts every variable that has a named dimension, in g and its subgroups. It does not alter g.
func (s Selection) Apply(g *dataset.Group) (*dataset.Group, error) {
	if !s.Named() {
		return nil, errors.New("a group is selected by dimension name, as in NAME=START:STOP")
	}
	if err := s.checkNames(appendDimensions(nil, g)); err != nil {
		return nil, err
	}
	return s.cutGroup(g)
}

func appendDimensions(names []string, g *dataset.Group) []string {
	for _, v := range g.Variables {
		names = append(names, v.Array.Dimensions...)
	}
	for _, child := range g.Groups {
		names = appendDimensions(names, child)
	}
	return names
}

func (s Selection) cutGroup(g *dataset.Group) (*dataset.Group, error) {
	result := *g
	result.Variables, result.Groups = slices.Clone(g.Variables), slices.Clone(g.Groups)
	for i, v := range g.Variables {
		cuts, err := s.resolve(&v.Array.Description)
		if err != nil {
			return nil, fmt.Errorf("variable %q: %w", v.Name, err)
		}
		result.Variables[i] = v.Select(cuts)
	}
	for i, child := range g.Groups {
		var err error
		if result.Groups[i], err = s.cutGroup(child); err != nil {
			return nil, fmt.Errorf("group %q: %w", child.Name, err)
		}
	}
	return &result, nil
}
