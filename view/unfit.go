package view

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/zarrfs/zarrfs/conventions"
	"github.com/zarrfs/zarrfs/view/arrange"
	"github.com/zarrfs/zarrfs/view/dataset"
	"github.com/zarrfs/zarrfs/view/layout"
	"github.com/zarrfs/zarrfs/view/sample"
	"github.com/zarrfs/zarrfs/view/selection"
	"github.com/zarrfs/zarrfs/view/table"
	"github.com/zarrfs/zarrfs/zarrcore"
)

// show is the builder of one variable's file. If the format cannot hold it, the error says why, and what would work.
func (f format) show(v dataset.Variable) (builder, error) {
	shown := f.given(v)
	if !f.fits(shown) {
		return nil, fmt.Errorf("%w%s", sample.Unfit(shown.Array, f.takes), f.advice(v))
	}
	if err := f.checkSteps(v.Model); err != nil {
		return nil, fmt.Errorf("%w%s", err, f.otherFormats(v))
	}
	return func(c dataset.Context) (layout.Layout, error) {
		l, err := f.build(c, shown)
		if errors.Is(err, layout.ErrUnfit) {
			err = fmt.Errorf("%w%s", err, f.otherFormats(v))
		}
		return l, err
	}, nil
}

// checkSteps fails if the format would have to invent a voxel size, because the selection has left uneven steps in space.
func (f format) checkSteps(m *conventions.Model) error {
	for _, a := range slices.Concat(m.Axes, m.Dropped) {
		if f.needsSteps && a.Role.Spatial() && a.Coordinate != nil && a.Coordinate.Path == "" {
			return fmt.Errorf("%w: it states one voxel size, and the positions selected along %q are not evenly spaced; select one range", layout.ErrUnfit, a.Label())
		}
	}
	return nil
}

// given is a variable as the format gets it.
func (f format) given(v dataset.Variable) dataset.Variable {
	if f.valuesOnly || f.extension == extensionNetCDF {
		return v
	}
	return v.Interpreted()
}

// advice names the selection that would fit the format, if there is one, and the formats that fit as it is.
func (f format) advice(v dataset.Variable) string {
	if terms := f.fittingTerms(v); terms != "" {
		return fmt.Sprintf("; it fits with %s in the selection, and each.%s has a file for each plane%s", terms, f.extension, f.otherFormats(v))
	}
	return f.otherFormats(v)
}

// fittingTerms fixes the axes other than a plane's, one after another, until the format fits.
func (f format) fittingTerms(v dataset.Variable) string {
	if len(v.Model.Axes) <= 2 {
		return ""
	}
	row, column := arrange.Plane(v.Model)
	spare := arrange.Rest(v.Model, row, column, arrange.Colour(v.Model))
	if colour := arrange.Colour(v.Model); colour >= 0 {
		spare = append(spare, colour)
	}
	var terms []string
	cuts := conventions.WholeSlices(v.Array.Shape)
	for _, axis := range spare {
		a := v.Model.Axes[axis]
		if a.Length == 0 {
			break
		}
		cuts[axis] = zarrcore.Slice{Count: 1, Step: 1, Drop: true}
		terms = append(terms, fmt.Sprintf("%s=%d", selection.Escape(a.Label()), a.Stored.At(0)))
		if f.fits(f.given(v.Select(cuts))) {
			return strings.Join(terms, "+")
		}
	}
	return ""
}

func (f format) otherFormats(v dataset.Variable) string {
	var others []string
	for _, other := range formats {
		plain := other.offered == nil && other.extension != f.extension && !strings.HasPrefix(other.extension, "F.")
		if plain && other.fits(other.given(v)) && other.checkSteps(v.Model) == nil && (other.objection == nil || other.objection(v.Model) == nil) {
			others = append(others, other.fileName())
		}
	}
	if _, err := table.NewPlan(&dataset.Group{Variables: []dataset.Variable{v}}, []string{v.Name}); err == nil {
		others = append(others, tableFile)
	}
	if others == nil {
		return ""
	}
	return "; these hold it as it is: " + strings.Join(others, ", ")
}
