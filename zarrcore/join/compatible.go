package join

import (
	"bytes"
	"fmt"
	"math"
	"slices"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/dtype"
	"github.com/zarrfs/zarrfs/zarrcore/meta"
	"github.com/zarrfs/zarrfs/zarrcore/tree"
)

// meaningful are the attributes that say what a stored number stands for.
var meaningful = []string{"units", "calendar", "scale_factor", "add_offset", "missing_value", "_Unsigned", "_FillValue"}

// compatibleArrays gives each part's array, nil where it has none, if they can share one description.
func (j *joined) compatibleArrays(nodes []*tree.Node) ([]*zarrcore.Array, error) {
	model := slices.IndexFunc(nodes, func(n *tree.Node) bool { return n != nil && n.Kind == tree.Array })
	arrays := make([]*zarrcore.Array, len(nodes))
	for i, n := range nodes {
		switch {
		case n == nil:
			continue
		case n.Kind != tree.Array:
			return nil, j.differ(model, i, &difference{"kind", "an array", "a group"})
		case n.Err != nil:
			return nil, fmt.Errorf("%s: %w", j.parts[i].Name, n.Err)
		}
		if found := firstDifference(&nodes[model].Array.Description, &n.Array.Description); found != nil {
			return nil, j.differ(model, i, found)
		}
		arrays[i] = n.Array
	}
	return arrays, nil
}

// difference is a property, and its value in each of two parts.
type difference struct{ what, a, b string }

func (j *joined) differ(a, b int, d *difference) error {
	return fmt.Errorf("the parts differ in %s: %s in %s, %s in %s", d.what, d.a, j.parts[a].Name, d.b, j.parts[b].Name)
}

func firstDifference(a, b *meta.Description) *difference {
	switch {
	case !a.Type.Equal(b.Type):
		return &difference{"data type", a.Type.String(), b.Type.String()}
	case len(a.Shape) != len(b.Shape):
		return &difference{"rank and dimension names", fmt.Sprintf("%d %q", len(a.Shape), a.Dimensions), fmt.Sprintf("%d %q", len(b.Shape), b.Dimensions)}
	case !slices.Equal(a.Dimensions, b.Dimensions):
		return &difference{"dimension names", fmt.Sprintf("%q", a.Dimensions), fmt.Sprintf("%q", b.Dimensions)}
	}
	for _, name := range meaningful {
		if x, y := a.Attributes.Value(name), b.Attributes.Value(name); !jsondoc.Equal(x, y) {
			return &difference{name, describeValue(x), describeValue(y)}
		}
	}
	if !sameMarker(a, b) {
		return &difference{"missing-data marker (_FillValue)", describeMarker(a), describeMarker(b)}
	}
	return nil
}

func describeValue(v any) string {
	if v == nil {
		return "none"
	}
	return jsondoc.Brief(v)
}

func describeMarker(d *meta.Description) string {
	if !d.HasMarker {
		return describeValue(nil)
	}
	return describeValue(d.Type.FillV3(d.Marker))
}

// sameMarker takes all NaNs for one, since any of them masks the others.
func sameMarker(a, b *meta.Description) bool {
	if !a.HasMarker || !b.HasMarker {
		return a.HasMarker == b.HasMarker
	}
	bothNaN := a.Type.Kind == dtype.Float && math.IsNaN(floatOf(a.Type, a.Marker)) && math.IsNaN(floatOf(b.Type, b.Marker))
	return bothNaN || bytes.Equal(a.Marker, b.Marker)
}
