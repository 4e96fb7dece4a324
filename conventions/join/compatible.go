package join

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/zarrfs/zarrfs/conventions"
	"github.com/zarrfs/zarrfs/conventions/crs"
	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/meta"
	"github.com/zarrfs/zarrfs/zarrcore/tree"
)

// compatibleArrays gives each part's array, nil where it has none, if they can share one description.
// Times are rebased so that they can.
func (j *joined) compatibleArrays(nodes []*tree.Node, meant meanings) ([]*zarrcore.Array, error) {
	model := slices.IndexFunc(nodes, func(n *tree.Node) bool { return n != nil && n.Kind == tree.Array })
	arrays := make([]*zarrcore.Array, len(nodes))
	for i, n := range nodes {
		switch {
		case n == nil:
			continue
		case n.Kind != tree.Array:
			return nil, j.differ(model, i, &conventions.Difference{What: "kind", A: "an array", B: "a group"})
		case n.Err != nil:
			return nil, fmt.Errorf("%s: %w", j.parts[i].Name, n.Err)
		}
		arrays[i] = n.Array
	}
	if err := j.nameAxes(arrays, meant.models); err != nil {
		return nil, err
	}
	if err := j.rebase(arrays, meant.bounded); err != nil {
		return nil, err
	}
	values := conventions.Describe(&arrays[model].Description).Values
	for i, a := range arrays {
		if a == nil {
			continue
		}
		if found := firstDifference(&arrays[model].Description, &a.Description, values); found != nil {
			return nil, j.differ(model, i, found)
		}
	}
	return arrays, nil
}

// nameAxes gives arrays without dimension names those of their models, as OME-Zarr has them before version 0.5. It does
// so only where the join needs them: to find its axis, or to match a part that has names.
func (j *joined) nameAxes(arrays []*zarrcore.Array, models []*conventions.Model) error {
	named := func(a *zarrcore.Array) bool { return a != nil && strings.Join(a.Dimensions, "") != "" }
	anyNamed := slices.ContainsFunc(arrays, named)
	for i, a := range arrays {
		if a == nil || named(a) || !anyNamed && !slices.Contains(models[i].Names(), j.Dimension) {
			continue
		}
		if lacking := slices.Index(arrays, nil); lacking >= 0 && !j.Stack {
			return fmt.Errorf("%s lacks this array, and the length of its %q is unknown", j.parts[lacking].Name, j.Dimension)
		}
		d := a.Description
		d.Dimensions = models[i].Names()
		arrays[i] = a.Described(d)
	}
	return nil
}

func (j *joined) differ(a, b int, d *conventions.Difference) error {
	return fmt.Errorf("the parts differ in %s: %s in %s, %s in %s", d.What, d.A, j.parts[a].Name, d.B, j.parts[b].Name)
}

// listingAttributes name any number of companions, so a joined array names those of every part.
var listingAttributes = []string{"coordinates", "ancillary_variables"}

// firstDifference is also given the values of a.
func firstDifference(a, b *meta.Description, values conventions.Values) *conventions.Difference {
	switch {
	case !a.Type.Equal(b.Type):
		return &conventions.Difference{What: "data type", A: a.Type.String(), B: b.Type.String()}
	case len(a.Shape) != len(b.Shape):
		return &conventions.Difference{
			What: "rank and dimension names", A: fmt.Sprintf("%d %q", len(a.Shape), a.Dimensions), B: fmt.Sprintf("%d %q", len(b.Shape), b.Dimensions),
		}
	case !slices.Equal(a.Dimensions, b.Dimensions):
		return &conventions.Difference{What: "dimension names", A: fmt.Sprintf("%q", a.Dimensions), B: fmt.Sprintf("%q", b.Dimensions)}
	}
	other := conventions.Describe(b)
	if found := cmp.Or(values.Difference(other.Values), gridMappingDifference(a.Attributes, b.Attributes)); found != nil {
		return found
	}
	// What the model could not read must be the same to the letter.
	exact := []string{"positive", "_FillValue"}
	if values.Time == nil {
		exact = append(exact, "calendar")
	}
	if len(other.Problems) > 0 {
		exact = append(exact, conventions.ValueAttributes...)
	}
	for _, name := range conventions.ReferringAttributes {
		if a.Attributes.Value(name) != nil && b.Attributes.Value(name) != nil && !slices.Contains(listingAttributes, name) {
			exact = append(exact, name)
		}
	}
	for _, name := range exact {
		if x, y := a.Attributes.Value(name), b.Attributes.Value(name); !jsondoc.Equal(x, y) {
			return &conventions.Difference{What: name, A: describeValue(x), B: describeValue(y)}
		}
	}
	return nil
}

func describeValue(v any) string {
	if v == nil {
		return "none"
	}
	return jsondoc.Brief(v)
}

// reconciled gives compatible arrays one spelling of the attributes in which they mean the same, so that those are
// not left out as differing. It is the first part's, and companions are those of any part.
func reconciled(sets []attributeSet) []attributeSet {
	model := sets[0].values
	names := slices.Clone(conventions.ValueAttributes)
	if crs.IsGridMapping(model) {
		for name := range model.All() {
			names = append(names, name)
		}
		names = slices.DeleteFunc(names, func(name string) bool { return name == "GeoTransform" })
	}
	for _, name := range conventions.ReferringAttributes {
		names = append(names, name)
		for _, set := range sets[1:] {
			have := conventions.References(model, name)
			more := slices.DeleteFunc(conventions.References(set.values, name), func(target string) bool { return slices.Contains(have, target) })
			if len(more) > 0 && have == nil {
				model = model.With(name, set.values.Value(name))
			} else if len(more) > 0 && slices.Contains(listingAttributes, name) {
				model = model.With(name, strings.Join(append(have, more...), " "))
			}
		}
	}
	result := slices.Clone(sets)
	for i := range result {
		for _, name := range names {
			if value := model.Value(name); jsondoc.Equal(value, result[i].values.Value(name)) {
				continue
			} else if value == nil {
				result[i].values = result[i].values.Without(name)
			} else {
				result[i].values = result[i].values.With(name, value)
			}
		}
	}
	return result
}
