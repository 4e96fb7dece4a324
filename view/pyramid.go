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
func pyramidFormat(extension, takes string, fits func(dataset.Variable) bool, build pyramidBuilder) format {
	return format{extension: extension, takes: takes, fits: fits, buildPyramid: build, build: func(c dataset.Context, v dataset.Variable) (layout.Layout, error) {
		return build(c, v.Name, []dataset.Variable{v})
	}}
}

// pyramidFiles names the files of a group that show it as a pyramid.
func (v *View) pyramidFiles(ctx context.Context, at place) (names []string) {
	_, levels, err := readPyramid(ctx, at, v.modelRecipe(at.Node))
	for _, f := range formats {
		if err == nil && f.buildPyramid != nil && f.checkLevels(levels) == nil {
			names = append(names, f.fileName())
		}
	}
	return names
}

// levelsSubject is the levels of a multiscale group. A format that has no levels shows a selection of an image's finest.
// For any other group it gives fs.ErrNotExist.
func (v *View) levelsSubject(ctx context.Context, at place, name dataName, r *recipe) (subject, error) {
	if name.extension == extensionGeoTIFF && (!name.selected || len(conventions.MapLevels(at.Attributes)) > 0) {
		return v.mapSubject(ctx, at, r)
	}
	if name.buildPyramid == nil && !name.selected && !name.folder && !name.table {
		return subject{}, fs.ErrNotExist
	}
	image, levels, err := readPyramid(ctx, at, r)
	if err != nil {
		return subject{}, err
	}
	if name.buildPyramid == nil {
		levels[0].Name = at.variableName()
		return arraySubject(name, levels[0]), nil
	}
	whole := selection.Subject{Group: &dataset.Group{Variables: levels}, Positional: true}
	return subject{whole, func(s selection.Subject) (builder, error) {
		var shown []dataset.Variable
		for _, level := range s.Variables {
			if err := checkCutAxes(level.Model, levels); err != nil {
				return nil, err
			}
			shown = append(shown, level.Interpreted())
		}
		return func(c dataset.Context) (layout.Layout, error) { return name.buildPyramid(c, image, shown) }, name.checkLevels(shown)
	}}, nil
}

func (f format) checkLevels(levels []dataset.Variable) error {
	for _, level := range levels {
		a, finest := level.Array, levels[0].Array
		if _, err := f.show(level); err != nil {
			return fmt.Errorf("the level %q: %w", level.Name, err)
		} else if !a.Type.Equal(finest.Type) || len(a.Shape) != len(finest.Shape) {
			return fmt.Errorf("the level %q, of %s with shape %v, does not fit the first level", level.Name, a.Type, a.Shape)
		}
	}
	return nil
}

// readPyramid gives the levels of an image's group.
func readPyramid(ctx context.Context, at place, r *recipe) (name string, levels []dataset.Variable, err error) {
	pyramid, err := r.models.Pyramid(ctx, at.member())
	if _, unusable := errors.AsType[*conventions.UnusableError](err); unusable {
		return "", nil, refusal{err}
	} else if err != nil {
		return "", nil, err
	} else if pyramid == nil {
		return "", nil, fs.ErrNotExist
	}
	for _, level := range pyramid.Levels {
		levels = append(levels, dataset.NewVariable(level.Path, level.Array, level.Model))
	}
	return pyramid.Name, levels, nil
}

// checkCutAxes fails if a selection has cut an axis on which the levels differ, where an index means another place in each.
func checkCutAxes(cut *conventions.Model, levels []dataset.Variable) error {
	for _, a := range slices.Concat(cut.Axes, cut.Dropped) {
		axis := a.Stored.Axis
		differs := func(level dataset.Variable) bool {
			return axis >= len(level.Model.Axes) || level.Model.Axes[axis].Length != a.Stored.Of
		}
		if a.IsCut() && slices.ContainsFunc(levels, differs) {
			return fmt.Errorf("the levels of the pyramid differ along axis %d (%q); select from one level's directory", axis, a.Name)
		}
	}
	return nil
}
