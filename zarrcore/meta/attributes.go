package meta

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/zarrcore/dtype"
)

// ScalarDimension names the one axis, of length 1, with which NCZarr stores a netCDF scalar.
const ScalarDimension = "_scalar_"

const (
	dimensionsAttribute = "_ARRAY_DIMENSIONS"
	ncZarrPrefix        = "_nczarr_"
)

func asAttributes(v any) (jsondoc.Object, error) {
	attributes, ok := v.(jsondoc.Object)
	if !ok && !jsondoc.Blank(v) {
		return nil, fmt.Errorf("the attributes are %s, where an object is expected", jsondoc.Brief(v))
	}
	return attributes, nil
}

// setAttributes parts the user's attributes from NCZarr's bookkeeping.
func (n *Node) setAttributes(attributes jsondoc.Object) {
	n.Attributes = withoutNCZarr(attributes)
	if len(n.Attributes) < len(attributes) {
		n.Attributes = n.Attributes.Without("_NCProperties")
	}
	for _, declared := range ncZarr(attributes, "attr").Object("types") {
		if t, err := dtype.ParseV2(declared.Value); err == nil { // "|J0", for JSON, is no type
			if n.AttributeTypes == nil {
				n.AttributeTypes = map[string]dtype.Type{}
			}
			n.AttributeTypes[declared.Name] = t.WithEndian(false)
		}
	}
}

// annotate takes the node's attributes, and from them the dimension names and the marker. An attribute that does
// not make sense as either stays an ordinary one.
func (d *Description) annotate(node *Node) {
	d.Attributes, d.AttributeTypes, d.Dimensions = node.Attributes, node.AttributeTypes, make([]string, len(d.Shape))
	if names, ok := dimensionNames(d.Attributes.Value(dimensionsAttribute), len(d.Shape)); ok {
		d.Dimensions, d.Attributes = names, d.Attributes.Without(dimensionsAttribute)
	}
	if marker, ok := ParseMarker(d.Type, d.Attributes.Scalar(markerAttribute)); ok {
		d.Marker, d.HasMarker, d.Attributes = marker, true, d.Attributes.Without(markerAttribute)
	}
}

func dimensionNames(v any, rank int) ([]string, bool) {
	items := jsondoc.Items(v)
	if len(items) != rank {
		return nil, false
	}
	names := make([]string, rank)
	for i, item := range items {
		var ok bool
		if names[i], ok = item.(string); !ok && !jsondoc.Blank(item) {
			return nil, false
		}
	}
	return names, true
}

func withoutNCZarr(object jsondoc.Object) jsondoc.Object {
	return slices.DeleteFunc(slices.Clone(object), func(m jsondoc.Member) bool {
		return strings.HasPrefix(strings.ToLower(m.Name), ncZarrPrefix)
	})
}

// ncZarr finds one of NCZarr's keys, which netCDF-C 4.8 wrote in capitals.
func ncZarr(object jsondoc.Object, key string) jsondoc.Object {
	if found := object.Object(ncZarrPrefix + key); found != nil {
		return found
	}
	return object.Object(strings.ToUpper(ncZarrPrefix + key))
}

// ncZarrDimensions looks in each place: newer netCDF-C writes to the attributes, older to the .zarray.
func ncZarrDimensions(rank int, places ...jsondoc.Object) ([]string, bool) {
	for _, place := range places {
		array := ncZarr(place, "array")
		if flag, _ := jsondoc.Int(array.Value("scalar")); rank == 1 && (flag == 1 || array.Text("storage") == "scalar") {
			return []string{ScalarDimension}, true
		}
		for _, key := range []string{"dimension_references", "dimrefs"} {
			if names, ok := dimensionNames(array.Value(key), rank); ok {
				for i, reference := range names {
					_, names[i] = path.Split(reference)
				}
				return names, true
			}
		}
	}
	return nil, false
}
