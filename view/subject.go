package view

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/zarrfs/zarrfs/view/dataset"
	"github.com/zarrfs/zarrfs/view/layout"
	"github.com/zarrfs/zarrfs/view/selection"
	"github.com/zarrfs/zarrfs/zarrcore/tree"
)

// builder lays a file out.
type builder = func(dataset.Context) (layout.Layout, error)

// subject is the variables that a name stands for before any selection, and how its format shows a selection of them.
type subject struct {
	selection.Subject
	// show fails with the reason why the format cannot hold what is selected. It reads no chunk.
	show func(selection.Subject) (builder, error)
}

// dataEntry finds a file that shows a whole array or group, or a selection from one.
func (v *View) dataEntry(ctx context.Context, at place, fileName string) (Entry, error) {
	name, ok := parseDataName(fileName)
	if !ok || name.folder {
		return Entry{}, fs.ErrNotExist
	}
	return v.remembered(ctx, at, func(ctx context.Context) (*recipe, error) {
		r := v.modelRecipe(at.Node)
		if s, ok := v.valuesByIndex(ctx, at, name, r); ok {
			return r, s.complete(r)
		}
		s, err := v.subject(ctx, at, name, r)
		if err != nil {
			return nil, err
		}
		if name.selected {
			if s.Subject, err = selection.Apply(v.reading(ctx, r), name.selection, s.Subject); err != nil {
				return nil, wrongSelection(err)
			}
		}
		return r, s.complete(r)
	})
}

// valuesByIndex selects for a file that needs only the array's own metadata. That spares the search for coordinates,
// which a join makes in every part. A wrong selection is left to the model, which can say what to write instead.
func (v *View) valuesByIndex(ctx context.Context, at place, name dataName, r *recipe) (s subject, ok bool) {
	if !name.valuesOnly || at.Array == nil || at.Err != nil || !selection.OnlyIndices(name.selection, at.Array.Dimensions) {
		return s, false
	}
	var err error
	if s = arraySubject(name, dataset.NewVariable(at.variableName(), at.Array, nil)); name.selected {
		s.Subject, err = selection.Apply(v.reading(ctx, r), name.selection, s.Subject)
	}
	return s, err == nil
}

// complete gives a recipe the layout of what is selected.
func (s subject) complete(r *recipe) (err error) {
	r.footprint, r.fingerprint = r.footprint+s.Footprint, r.fingerprint+s.Fingerprint
	if r.build, err = s.show(s.Subject); err != nil {
		return refusal{err}
	}
	return nil
}

// wrongSelection makes a refusal of an error, unless it was the store that failed.
func wrongSelection(err error) error {
	if _, failed := errors.AsType[selection.ReadError](err); failed {
		return err
	}
	return refusal{err}
}

// subject reads what a name shows of a node, and adds its inputs to a recipe.
func (v *View) subject(ctx context.Context, at place, name dataName, r *recipe) (subject, error) {
	switch {
	case at.Kind == tree.Folder || name.subgroups && at.Kind == tree.Array:
		return subject{}, fs.ErrNotExist
	case at.Err != nil:
		return subject{}, refusal{at.Err}
	case at.Kind == tree.Group:
		return v.groupSubject(ctx, at, name, r)
	}
	shown, err := v.variable(ctx, at, r)
	return arraySubject(name, shown), err
}

func arraySubject(name dataName, shown dataset.Variable) subject {
	whole := selection.Subject{Group: &dataset.Group{Variables: []dataset.Variable{shown}}, Positional: true}
	return subject{whole, func(s selection.Subject) (builder, error) {
		if name.table {
			s.Named = []string{shown.Name}
			return showTable(s)
		}
		return name.show(s.Variables[0])
	}}
}

// groupSubject chooses between a group's levels, its data frame and its arrays.
func (v *View) groupSubject(ctx context.Context, at place, name dataName, r *recipe) (subject, error) {
	if name.extension == extensionNetCDF {
		return v.netCDFSubject(ctx, at, name, r)
	}
	s, err := v.levelsSubject(ctx, at, name, r)
	if errors.Is(err, fs.ErrNotExist) && !isRefusal(err) {
		s, err = v.frameSubject(ctx, at, name, r)
	}
	if !errors.Is(err, fs.ErrNotExist) || isRefusal(err) || !name.selected && !name.table && !name.folder {
		return s, err
	}
	group, err := v.gather(ctx, member{Node: at.Node}, at.path, 0, r)
	return subject{selection.Subject{Group: group}, name.showNamed}, err
}

// showNamed shows the variables of a group in a format other than NetCDF.
func (n dataName) showNamed(s selection.Subject) (builder, error) {
	switch {
	case n.isGroupsTable():
		return showTable(s)
	case len(s.Named) == 1:
		return n.show(s.Variables[0])
	case len(s.Named) > 1 && n.extension == extensionGeoTIFF:
		return showMap([]*dataset.Group{{Variables: s.Variables[:len(s.Named)]}}), nil
	}
	return nil, fmt.Errorf("a .%s file holds one array, so name one of the group's, as in data@NAME.%[1]s; data.nc and table.csv hold several", n.extension)
}

func isRefusal(err error) bool {
	_, refused := errors.AsType[refusal](err)
	return refused
}
