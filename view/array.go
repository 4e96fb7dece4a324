package view

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/zarrfs/zarrfs/view/dataset"
	"github.com/zarrfs/zarrfs/view/layout"
	"github.com/zarrfs/zarrfs/view/netcdf"
	"github.com/zarrfs/zarrfs/view/ome"
	"github.com/zarrfs/zarrfs/view/selection"
	"github.com/zarrfs/zarrfs/zarrcore"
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
		switch {
		case at.Kind == tree.Group:
			return v.groupRecipe(ctx, at, name, cut)
		case name.extension == extensionNetCDF && netcdf.Fits(&at.Array.Description):
			return v.arrayNetCDFRecipe(ctx, at, cut)
		}
		return v.arrayRecipe(ctx, at, name.format, cut)
	})
}

// variable names an array for one file, which gets a readahead of its own.
func variable(name string, a *zarrcore.Array) dataset.Variable {
	return dataset.Variable{Name: name, Array: a.Described(a.Description)}
}

// variableName is the name of an array's node; a bare array has none, and is called "data".
func (p place) variableName() string {
	if p.path == "" {
		return "data"
	}
	return path.Base(p.path)
}

func (v *View) arrayRecipe(ctx context.Context, at place, f format, cut *selection.Selection) (*recipe, error) {
	r := newRecipe(at.Node)
	shown, err := v.placedVariable(ctx, at, r)
	if err != nil {
		return nil, err
	}
	if cut != nil {
		if shown, err = cut.Variable(shown); err != nil {
			return nil, refusal{err}
		}
	}
	if d := &shown.Array.Description; !f.fits(d) {
		return nil, refusal{fmt.Errorf("an array of %s with shape %v does not fit the format", d.Type, d.Shape)}
	}
	r.build = func(c dataset.Context) (layout.Layout, error) { return f.build(c, shown) }
	return r, nil
}

// placedVariable is an array with what is known of its axes. OME-Zarr 0.4 names them only in the image's group.
func (v *View) placedVariable(ctx context.Context, at place, r *recipe) (dataset.Variable, error) {
	spacing, err := v.spacing(ctx, at, r)
	d := at.Array.Description
	if len(spacing) == len(d.Shape) && strings.Join(d.Dimensions, "") == "" {
		d.Dimensions = make([]string, len(spacing))
		for axis := range spacing {
			d.Dimensions[axis] = spacing[axis].Name
		}
	}
	return dataset.Variable{Name: at.variableName(), Array: at.Array.Described(d), Spacing: spacing}, err
}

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
				r.uses(group, node)
				return level.Spacing, nil
			}
		}
	}
	return ome.SpacingOf(&at.Array.Description), nil
}

func (v *View) arrayNetCDFRecipe(ctx context.Context, at place, cut *selection.Selection) (*recipe, error) {
	r := newRecipe(at.Node)
	main, err := v.placedVariable(ctx, at, r)
	if err != nil {
		return nil, err
	}
	group, err := v.companions(ctx, at, r)
	if err != nil {
		return nil, err
	}
	if cut != nil {
		if group.Variables, err = cut.WithCompanions(main, group.Variables); err != nil {
			return nil, refusal{err}
		}
	} else {
		group.Variables = slices.Insert(group.Variables, 0, main)
	}
	r.build = func(c dataset.Context) (layout.Layout, error) { return netcdf.Build(c, group) }
	return r, nil
}

// companions gathers the siblings that an array's metadata points to, and those that theirs does.
func (v *View) companions(ctx context.Context, at place, r *recipe) (*dataset.Group, error) {
	group := &dataset.Group{}
	seen := map[string]bool{at.variableName(): true}
	for _, name := range slices.Sorted(maps.Keys(at.Companions)) {
		group.Variables, seen[name] = append(group.Variables, variable(name, at.Companions[name])), true
	}
	wanted := netcdf.Companions(&at.Array.Description)
	for at.path != "" && len(wanted) > 0 {
		names := slices.DeleteFunc(wanted, func(name string) bool {
			repeated := seen[name]
			seen[name] = true
			return repeated || !fs.ValidPath(name) || name == "." || strings.Contains(name, "/")
		})
		siblings, err := v.members(ctx, tree.Parent(at.path), names, r)
		if err != nil {
			return nil, err
		}
		wanted = nil
		for _, sibling := range siblings {
			if sibling.Array != nil && !agree(sibling.Array, at.Array) {
				group.Skipped = append(group.Skipped, dataset.Skipped{Name: sibling.name, Reason: errOtherLength.Error()})
			} else if sibling.addTo(group) {
				wanted = append(wanted, netcdf.Companions(&sibling.Array.Description)...)
			}
		}
	}
	return group, nil
}

var errOtherLength = errors.New("it has another length along a dimension of the same name")

// agree reports whether two arrays have the same length along each dimension that they share.
func agree(a, b *zarrcore.Array) bool {
	for axis, name := range a.Dimensions {
		if other := slices.Index(b.Dimensions, name); name != "" && other >= 0 && a.Shape[axis] != b.Shape[other] {
			return false
		}
	}
	return true
}
