package view

import (
	"context"
	"fmt"
	"io/fs"
	"path"

	"github.com/zarrfs/zarrfs/conventions"
	"github.com/zarrfs/zarrfs/view/dataset"
	"github.com/zarrfs/zarrfs/view/layout"
	"github.com/zarrfs/zarrfs/view/selection"
	"github.com/zarrfs/zarrfs/zarrcore/tree"
)

// dataEntry finds a file that shows a whole array or group, or a selection from one.
func (v *View) dataEntry(ctx context.Context, at place, fileName string) (Entry, error) {
	name, ok := parseDataName(fileName)
	if !ok || at.Kind == tree.Folder || name.subgroups && at.Kind == tree.Array {
		return Entry{}, fs.ErrNotExist
	}
	if at.Err != nil {
		return Entry{}, refusal{at.Err}
	}
	var cut *selection.Selection
	if name.selected {
		parsed, err := selection.Parse(name.selection)
		if err != nil {
			return Entry{}, refusal{err}
		}
		cut = &parsed
	}
	return v.remembered(ctx, at, func(ctx context.Context) (*recipe, error) {
		if at.Kind == tree.Group {
			return v.groupRecipe(ctx, at, name, cut)
		}
		return v.arrayRecipe(ctx, at, name.format, cut)
	})
}

// variableName is the name of an array's node; a bare array has none, and is called "data".
func (p place) variableName() string {
	if p.path == "" {
		return "data"
	}
	return path.Base(p.path)
}

func (v *View) arrayRecipe(ctx context.Context, at place, f format, cut *selection.Selection) (*recipe, error) {
	r := v.modelRecipe(at.Node)
	shown, err := dataset.NewVariable(at.variableName(), at.Array, nil), error(nil)
	if !f.valuesOnly || cut != nil {
		if shown, err = v.variable(ctx, at, r); err != nil {
			return nil, err
		}
	}
	if cut != nil {
		if shown, err = cut.Variable(shown); err != nil {
			return nil, refusal{err}
		}
	}
	if !f.valuesOnly && f.extension != extensionNetCDF {
		shown = shown.Interpreted()
	}
	if !f.fits(shown) {
		return nil, refusal{fmt.Errorf("an array of %s with shape %v does not fit the format", shown.Array.Type, shown.Array.Shape)}
	}
	r.build = func(c dataset.Context) (layout.Layout, error) { return f.build(c, shown) }
	return r, nil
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
