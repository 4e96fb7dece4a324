package view

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/zarrfs/zarrfs/conventions"
	"github.com/zarrfs/zarrfs/view/dataset"
	"github.com/zarrfs/zarrfs/view/layout"
	"github.com/zarrfs/zarrfs/view/selection"
)

// pyramidBuilder lays out the levels of a named image, finest first.
type pyramidBuilder func(c dataset.Context, name string, levels []dataset.Variable) (layout.Layout, error)

// pyramidFormat is a format that shows all levels on a pyramid's group, and one on an array.
func pyramidFormat(extension string, fits func(dataset.Variable) bool, build pyramidBuilder) format {
	return format{extension: extension, fits: fits, buildPyramid: build, build: func(c dataset.Context, v dataset.Variable) (layout.Layout, error) {
		return build(c, v.Name, []dataset.Variable{v})
	}}
}

// pyramidFiles names the files of a group that show it as a pyramid.
func (v *View) pyramidFiles(ctx context.Context, at place) (names []string) {
	_, levels, err := readPyramid(ctx, at, v.modelRecipe(at.Node), nil)
	for _, f := range formats {
		if err == nil && f.buildPyramid != nil && f.checkLevels(levels) == nil {
			names = append(names, f.fileName())
		}
	}
	return names
}

func (v *View) pyramidRecipe(ctx context.Context, at place, f format, cut *selection.Selection) (*recipe, error) {
	r := v.modelRecipe(at.Node)
	name, levels, err := readPyramid(ctx, at, r, cut)
	if err != nil {
		return nil, err
	}
	if err := f.checkLevels(levels); err != nil {
		return nil, refusal{err}
	}
	r.build = func(c dataset.Context) (layout.Layout, error) { return f.buildPyramid(c, name, levels) }
	return r, nil
}

func (f format) checkLevels(levels []dataset.Variable) error {
	for _, level := range levels {
		a, finest := level.Array, levels[0].Array
		if !f.fits(level) || !a.Type.Equal(finest.Type) || len(a.Shape) != len(finest.Shape) {
			return fmt.Errorf("the level %q, of %s with shape %v, does not fit the format or the first level", level.Name, a.Type, a.Shape)
		}
	}
	return nil
}

// readPyramid gives the levels of a group, each cut by a selection, which may be nil.
func readPyramid(ctx context.Context, at place, r *recipe, cut *selection.Selection) (name string, levels []dataset.Variable, err error) {
	pyramid, err := r.models.Pyramid(ctx, at.member())
	if _, unusable := errors.AsType[*conventions.UnusableError](err); unusable {
		return "", nil, refusal{err}
	} else if err != nil {
		return "", nil, err
	} else if pyramid == nil {
		return "", nil, fs.ErrNotExist
	}
	for _, level := range pyramid.Levels {
		shown := dataset.NewVariable(level.Path, level.Array, level.Model)
		if cut != nil {
			if shown, err = cut.Variable(shown); err == nil {
				err = checkCutAxes(level.Model, shown.Model, pyramid.Levels)
			}
			if err != nil {
				return "", nil, refusal{err}
			}
		}
		levels = append(levels, shown.Interpreted())
	}
	return pyramid.Name, levels, nil
}

// checkCutAxes fails if a selection has cut an axis on which the levels differ, where an index means another place in each.
func checkCutAxes(whole, cut *conventions.Model, levels []conventions.Level) error {
	for _, a := range slices.Concat(cut.Axes, cut.Dropped) {
		axis := a.Stored.Axis
		differs := func(level conventions.Level) bool {
			return axis >= len(level.Model.Axes) || level.Model.Axes[axis].Length != whole.Axes[axis].Length
		}
		if a.Length != whole.Axes[axis].Length && slices.ContainsFunc(levels, differs) {
			return fmt.Errorf("the levels of the pyramid differ along axis %d (%q); select from one level's directory", axis, a.Name)
		}
	}
	return nil
}
