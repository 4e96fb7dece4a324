// Package netcdf shows a group of arrays as a NetCDF-4 file. It decides on
// dimensions, types, attributes and chunks; package hdf5 encodes them.
package netcdf

import (
	"errors"
	"fmt"
	"strings"

	"go.uber.org/zap"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/view/dataset"
	"github.com/zarrfs/zarrfs/view/layout"
	"github.com/zarrfs/zarrfs/view/netcdf/hdf5"
)

// The global attributes that say where the file differs from its source.
const (
	skippedAttribute = "zarrfs_skipped"
	renamedAttribute = "zarrfs_renamed"
)

// unfitError is why a variable cannot be shown. Any other error fails the whole file.
type unfitError string

func (e unfitError) Error() string { return string(e) }

// builder holds what the groups of one file share.
type builder struct {
	dataset.Context
	dimensionCount   int
	skipped, renamed []string
}

// Build lays out a group and its subgroups. It reads no chunks but those of text variables, and at most one of a map's x.
func Build(c dataset.Context, g *dataset.Group) (layout.Layout, error) {
	b := &builder{Context: c}
	root, err := b.group(g, "", nil)
	if err != nil {
		return nil, err
	}
	root.Attributes = append(root.Attributes, report(skippedAttribute, b.skipped)...)
	root.Attributes = append(root.Attributes, report(renamedAttribute, b.renamed)...)
	return hdf5.File(root)
}

func report(name string, lines []string) []hdf5.Attribute {
	if len(lines) == 0 {
		return nil
	}
	return []hdf5.Attribute{{Name: name, Value: hdf5.Text(strings.Join(lines, "\n"))}}
}

// group converts one group. Its path is empty or ends in a slash.
func (b *builder) group(g *dataset.Group, path string, parent *scope) (*hdf5.Group, error) {
	if err := g.CheckCoordinates(); err != nil {
		return nil, err
	}
	g, err := withoutFalseLongitudes(b.Reading, withPlaces(g))
	if err != nil {
		return nil, err
	}
	g = withImages(g)
	warnOfMapOrder(b.Log, g)
	variables, err := b.variables(g, path)
	if err != nil {
		return nil, err
	}
	groupNames := b.nameMembers(variables, g.Groups, path)
	s := b.resolveDimensions(variables, groupNames, path, parent)
	s.chooseRecordDimension(variables)

	result := &hdf5.Group{Attributes: b.attributes(owner{path: path, types: g.AttributeTypes}, g.Attributes)}
	for _, d := range s.defined {
		if d.coordinate == nil {
			result.Datasets = append(result.Datasets, d.withoutCoordinate())
		}
	}
	for _, v := range variables {
		if err := b.describe(v, s, path); err != nil {
			return nil, fmt.Errorf("%s%s: %w", path, v.Name, err)
		}
		result.Datasets = append(result.Datasets, v.dataset)
	}
	for i, child := range g.Groups {
		converted, err := b.group(child, path+groupNames[i]+"/", s)
		if err != nil {
			return nil, err
		}
		converted.Name = groupNames[i]
		result.Groups = append(result.Groups, converted)
	}
	return result, nil
}

// variables gives a form to each array of a group that can have one, and reports the others.
func (b *builder) variables(g *dataset.Group, path string) ([]*variable, error) {
	for _, skipped := range g.Skipped {
		b.skip(path+skipped.Name, skipped.Reason)
	}
	var variables []*variable
	tieScalarCoordinates(g.Variables)
	for _, source := range g.Variables {
		source = withOwnTypeMarks(source.WithOneMarker())
		source.Array = withoutScalarAxis(source.Array)
		f, err := formOf(&source.Array.Description)
		if err == nil && f.measured {
			f, err = b.textForm(source.Array)
		}
		var unfit unfitError
		switch {
		case errors.As(err, &unfit):
			b.skip(path+source.Name, unfit.Error())
		case err != nil:
			return nil, fmt.Errorf("%s%s: %w", path, source.Name, err)
		default:
			variables = append(variables, &variable{Variable: source, form: f, dataset: &hdf5.Dataset{}})
		}
	}
	return variables, nil
}

// nameMembers names the variables, and returns the names of the subgroups.
func (b *builder) nameMembers(variables []*variable, groups []*dataset.Group, path string) []string {
	var wanted []string
	for _, v := range variables {
		wanted = append(wanted, v.Name)
	}
	for _, g := range groups {
		wanted = append(wanted, g.Name)
	}
	given := nameSet{}.giveAll(wanted)
	for i, name := range given {
		b.noteName(path, name, wanted[i])
	}
	for i, v := range variables {
		v.name = given[i]
	}
	return given[len(variables):]
}

func (b *builder) skip(path, reason string) {
	b.skipped = append(b.skipped, path+": "+reason)
	b.Log.Warn("left a variable out of a NetCDF file", zap.String("variable", path), zap.String("reason", reason))
}

// noteName keeps a record of a name that had to change.
func (b *builder) noteName(prefix, given, wanted string) {
	if given != wanted {
		b.renamed = append(b.renamed, fmt.Sprintf("%s%s was %s", prefix, given, jsondoc.Marshal(wanted)))
	}
}
