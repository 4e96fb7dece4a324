package view

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/zarrfs/zarrfs/conventions"
	"github.com/zarrfs/zarrfs/view/dataset"
	"github.com/zarrfs/zarrfs/view/layout"
	"github.com/zarrfs/zarrfs/view/ome"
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
	spacing, err := v.spacing(ctx, at, r)
	if len(spacing) == len(model.Axes) && strings.Join(model.Names(), "") == "" {
		for axis := range spacing {
			model.Axes[axis].Name = spacing[axis].Name
		}
	}
	shown := dataset.NewVariable(at.variableName(), at.Array, model)
	shown.Spacing = spacing
	return shown, err
}

func (p place) member() conventions.Member { return conventions.Member{Node: p.Node, Path: p.path} }

// spacing finds the meaning of an array's axes in the OME-Zarr image that it is a level of, or else in its own attributes.
func (v *View) spacing(ctx context.Context, at place, r *recipe) ([]dataset.Spacing, error) {
	for group := at.path; group != ""; {
		group = tree.Parent(group)
		node, err := v.tree.Node(ctx, group)
		if err != nil {
			return nil, err
		}
		r.expireBy(node.Expires)
		image, ok := ome.Parse(node.Attributes)
		if !ok {
			continue
		}
		for _, level := range image.Levels {
			if path.Join(group, level.Path) == at.path && len(level.Spacing) == len(at.Array.Shape) {
				return level.Spacing, nil
			}
		}
	}
	return ome.SpacingOf(&at.Array.Description), nil
}
