package view

import (
	"context"
	"path"

	"github.com/zarrfs/zarrfs/conventions"
	"github.com/zarrfs/zarrfs/view/dataset"
)

// variableName is the name of an array's node; a bare array has none, and is called "data".
func (p place) variableName() string {
	if p.path == "" {
		return "data"
	}
	return path.Base(p.path)
}

// variable is an array with its model, whose inputs are added to a recipe.
func (v *View) variable(ctx context.Context, at place, r *recipe) (dataset.Variable, error) {
	model, err := r.models.Read(ctx, at.member())
	if err != nil {
		return dataset.Variable{}, err
	}
	return dataset.NewVariable(at.variableName(), at.Array, model), nil
}

func (p place) member() conventions.Member { return conventions.Member{Node: p.Node, Path: p.path} }
