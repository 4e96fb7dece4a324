package meta

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/zarrcore/dtype"
)

func pair(name string, value any) jsondoc.Member {
	return jsondoc.Member{Name: name, Value: value}
}

// ShowGroupV3 is the zarr.json that a mount shows for a group.
func ShowGroupV3(attributes jsondoc.Object) []byte {
	return jsondoc.Indent(jsondoc.Object{pair("zarr_format", 3), pair("node_type", "group"), pair("attributes", attributes)})
}

// ShowGroupV2 is the .zgroup and .zattrs that a mount shows for a group.
func ShowGroupV2(attributes jsondoc.Object) (zgroup, zattrs []byte) {
	return jsondoc.Indent(jsondoc.Object{pair("zarr_format", 2)}), jsondoc.Indent(attributes)
}

// ShowV3 is the zarr.json that describes the chunks of a mount: a regular grid, uncompressed and little-endian.
func (d *Description) ShowV3() []byte {
	serializer := jsondoc.NewExtension("bytes", pair("endian", "little"))
	if d.Type.Variable() {
		serializer = jsondoc.Object{pair("name", d.framing()), pair("configuration", jsondoc.Object{})}
	}
	document := jsondoc.Object{
		pair("zarr_format", 3),
		pair("node_type", "array"),
		pair("shape", d.Shape),
		pair("data_type", d.Type.V3()),
		pair("fill_value", d.Type.FillV3(d.Fill)),
		pair("chunk_grid", jsondoc.NewExtension("regular", pair("chunk_shape", d.ChunkShape))),
		pair("chunk_key_encoding", jsondoc.NewExtension("default", pair("separator", "/"))),
		pair("codecs", []any{serializer}),
	}
	if d.anyNamed() {
		names := make([]any, len(d.Dimensions))
		for i, name := range d.Dimensions {
			if name != "" {
				names[i] = name
			}
		}
		document = append(document, pair("dimension_names", names))
	}
	return jsondoc.Indent(append(document, pair("attributes", d.attributesV3())))
}

// ShowV2 is ShowV3 as a .zarray and a .zattrs. It fails for a type that no reader of v2 knows.
func (d *Description) ShowV2() (zarray, zattrs []byte, err error) {
	if _, ok := d.Type.NumPy(); !ok && (d.Type.Kind == dtype.Complex || d.Type.Kind == dtype.Record) {
		return nil, nil, fmt.Errorf("the type %s cannot be described in Zarr v2; mount with --zarr-format 3", d.Type)
	}
	var filters any
	if d.Type.Variable() {
		filters = []any{jsondoc.Object{pair("id", d.framing())}}
	}
	fill, attributes := d.annotationsV2()
	return jsondoc.Indent(jsondoc.Object{
		pair("zarr_format", 2),
		pair("shape", d.Shape),
		pair("chunks", d.ChunkShape),
		pair("dtype", d.Type.V2()),
		pair("fill_value", fill),
		pair("order", "C"),
		pair("filters", filters),
		pair("compressor", nil),
		pair("dimension_separator", "/"),
	}), jsondoc.Indent(attributes), nil
}

// annotationsV2 gives the fill_value and the attributes. Beside dimension names, readers take the fill_value for the
// marker, so it is the marker or null. They never need it as a fill value, because every chunk has a file.
func (d *Description) annotationsV2() (fill any, attributes jsondoc.Object) {
	named := d.anyNamed() || len(d.Shape) == 0
	switch {
	case named && d.HasMarker:
		fill = d.Type.FillV2(d.Marker)
	case !named && (!d.nullFill || !bytes.Equal(d.Fill, d.Type.Zero())):
		fill = d.Type.FillV2(d.Fill)
	}
	attributes = d.Attributes
	if named {
		attributes = attributes.With(dimensionsAttribute, d.namesV2())
	}
	// netCDF-C takes the marker only from the attribute, and some releases would take "NaN" there for text.
	_, number := fill.(jsondoc.Number)
	if d.HasMarker && (!named || number && !d.markerIsFill) {
		attributes = attributes.With(markerAttribute, d.Type.FillV2(d.Marker))
	}
	return fill, attributes
}

// namesV2 names every axis, as v2's convention demands. The length keeps made-up names from clashing in a group.
func (d *Description) namesV2() []string {
	names := slices.Clone(d.Dimensions)
	for axis, name := range names {
		if name == "" {
			names[axis] = fmt.Sprintf("dim%d_%d", axis, d.Shape[axis])
		}
	}
	return names
}

func (d *Description) anyNamed() bool {
	return slices.ContainsFunc(d.Dimensions, func(name string) bool { return name != "" })
}

// framing is the codec of a variable-length type's chunks.
func (d *Description) framing() string {
	if d.Type.Kind == dtype.Bytes {
		return "vlen-bytes"
	}
	return "vlen-utf8"
}
