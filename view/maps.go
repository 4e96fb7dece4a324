package view

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"github.com/zarrfs/zarrfs/conventions"
	"github.com/zarrfs/zarrfs/view/dataset"
	"github.com/zarrfs/zarrfs/view/layout"
	"github.com/zarrfs/zarrfs/view/selection"
	"github.com/zarrfs/zarrfs/view/tiff"
	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/tree"
)

const (
	extensionGeoTIFF = "geo.tif"
	mapFile          = "data." + extensionGeoTIFF
)

// mapSubject is the levels of a multiscale group, for its GeoTIFF.
func (v *View) mapSubject(ctx context.Context, at place, r *recipe) (subject, error) {
	levels, err := v.mapLevels(ctx, at, r)
	return subject{selection.Subject{Group: levels}, func(s selection.Subject) (builder, error) { return showMap(s.Groups), nil }}, err
}

func showMap(levels []*dataset.Group) builder {
	return func(c dataset.Context) (layout.Layout, error) { return tiff.BuildGeoPyramid(c, levels) }
}

// offersMap reports whether a group has a GeoTIFF.
func (v *View) offersMap(ctx context.Context, at place) bool {
	levels, err := v.mapLevels(ctx, at, v.modelRecipe(at.Node))
	return err == nil && tiff.HasGeoPyramid(zarrcore.NewReading(ctx), levels.Groups)
}

// mapLevels has a subgroup for each level of a multiscale group. A level may be a group of variables, or one array.
func (v *View) mapLevels(ctx context.Context, at place, r *recipe) (*dataset.Group, error) {
	paths := conventions.MapLevels(at.Attributes)
	if len(paths) == 0 {
		return nil, fs.ErrNotExist
	}
	if i := slices.IndexFunc(paths, func(p string) bool { return !fs.ValidPath(p) }); i >= 0 {
		return nil, refusal{fmt.Errorf("the level %q lies outside the group", paths[i])}
	}
	members, err := r.members(ctx, at.path, paths)
	if err != nil {
		return nil, err
	}
	levels := &dataset.Group{}
	for i, name := range paths {
		if i >= len(members) || members[i].name != name || members[i].Err != nil {
			return nil, refusal{fmt.Errorf("the level %q is absent, or cannot be read", name)}
		}
		level, levelPath := &dataset.Group{Name: name}, path.Join(at.path, name)
		if levelPath == "." {
			levelPath = ""
		}
		if members[i].Kind != tree.Array {
			level, err = v.gather(ctx, members[i], levelPath, 0, r)
		} else {
			var shown dataset.Variable
			shown, err = v.variable(ctx, place{Node: members[i].Node, path: levelPath}, r)
			shown.Name = at.variableName()
			level.Variables = []dataset.Variable{shown}
		}
		if err != nil {
			return nil, err
		}
		levels.Groups = append(levels.Groups, level)
	}
	return levels, nil
}
