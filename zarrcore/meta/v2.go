package meta

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/zarrcore/codec"
	"github.com/zarrfs/zarrfs/zarrcore/dtype"
	"github.com/zarrfs/zarrfs/zarrcore/grid"
)

// ParseV2Group reads a .zgroup and its .zattrs, which is nil if absent.
func ParseV2Group(zgroup, zattrs []byte) (*Node, error) {
	if _, err := parseNodeDocument(zgroup, 2); err != nil {
		return nil, err
	}
	attributes, err := parseZattrs(zattrs)
	if err != nil {
		return nil, err
	}
	return newNode(2, nil, attributes), nil
}

// ParseV2Array reads a .zarray and its .zattrs, which is nil if absent. It fails if the former is no v2 document;
// an array that cannot be read has Node.Err.
func ParseV2Array(zarray, zattrs []byte) (*Node, error) {
	document, err := parseNodeDocument(zarray, 2)
	if err != nil {
		return nil, err
	}
	attributes, err := parseZattrs(zattrs)
	node := newNode(2, document, attributes)
	if err != nil {
		return node.setArray(nil, err), nil
	}
	return node.setArray(parseArrayV2(document, attributes, node)), nil
}

func parseZattrs(zattrs []byte) (jsondoc.Object, error) {
	if zattrs == nil {
		return nil, nil
	}
	if len(zattrs) > MaxDocumentBytes {
		return nil, fmt.Errorf(".zattrs: %w", errDocumentTooLarge)
	}
	s := jsondoc.Scan(zattrs)
	value := s.Shallow()
	if err := s.End(); err != nil {
		return nil, fmt.Errorf(".zattrs: %w", err)
	}
	return asAttributes(value)
}

func parseArrayV2(document, attributes jsondoc.Object, node *Node) (*Array, error) {
	a := &Array{Version: 2}
	var err error
	if a.Shape, a.Grid, a.Keys, err = grid.ParseV2(document); err != nil {
		return nil, err
	}
	order, err := parseOrder(document.Scalar("order"))
	if err != nil {
		return nil, err
	}
	filters := slices.DeleteFunc(slices.Clone(jsondoc.Items(document.Value("filters"))), noCodec)
	compressor := document.Value("compressor")
	if noCodec(compressor) {
		compressor = nil
	}
	stored, err := storedTypeV2(spelledType(document), append(slices.Clone(filters), compressor))
	if err != nil {
		return nil, err
	}
	_, ncZarrNamed := ncZarrDimensions(len(a.Shape), attributes, document)
	named := ncZarrNamed || attributes.Value(dimensionsAttribute) != nil
	likeNetCDF := named || len(filters) > 1 || len(filters) == 1 && compressor != nil
	for i, filter := range filters {
		filters[i] = withShuffleSize(filter, likeNetCDF, stored.Size)
	}
	compressor = withShuffleSize(compressor, likeNetCDF, stored.Size)
	if a.Codecs, err = codec.NewV2(filters, compressor, order, stored, len(a.Shape)); err != nil {
		return nil, err
	}
	if err = a.setType(stored, document); err != nil {
		return nil, err
	}
	a.annotateV2(document, attributes, node)
	if err = a.complete([]any{spelledType(document), order, filters, compressor}, false); err != nil {
		return nil, err
	}
	return a, nil
}

func parseOrder(v any) (string, error) {
	switch v {
	case nil, "C", "c":
		return "C", nil
	case "F", "f":
		return "F", nil
	}
	return "", fmt.Errorf(`order is %s, where "C" or "F" is expected`, jsondoc.Brief(v))
}

// noCodec knows how writers in Java and C++ say that there is no compression.
func noCodec(v any) bool {
	object, _ := v.(jsondoc.Object)
	id, hasID := object.Get("id")
	if !hasID {
		return jsondoc.Blank(v) || object.Text("type") == "raw"
	}
	return id == nil || id == "raw" || id == "null" || id == "none"
}

// withShuffleSize spells out a shuffle's element size of zero, by which netCDF-C means the item size. To numcodecs
// it means no shuffle, which is taken to be meant only if it is a number and nothing else points to netCDF.
func withShuffleSize(v any, likeNetCDF bool, itemSize int) any {
	config, _ := v.(jsondoc.Object)
	size, ok := jsondoc.Int(config.Value("elementsize"))
	if config.Text("id") != "shuffle" || !ok || size != 0 || !likeNetCDF && config.Text("elementsize") == "" {
		return v
	}
	return config.With("elementsize", jsondoc.Number(strconv.Itoa(itemSize)))
}

// spelledType is the dtype, except that netCDF-C up to 4.9.0 gave the name of UTF-32 to its one-byte characters.
func spelledType(document jsondoc.Object) any {
	given := document.Scalar("dtype")
	if (given == "<U1" || given == ">U1") && ncZarr(document, "array") != nil {
		return "|S1"
	}
	return given
}

// storedTypeV2 lets a variable-length codec decide the type of strings: "|O" says too little, and zarr-python 3.0
// put these codecs on fixed-length types, where the width then meant nothing.
func storedTypeV2(given any, codecs []any) (dtype.Type, error) {
	spelling, _ := given.(string)
	if strings.IndexAny(strings.TrimLeft(spelling, "<>|"), "OSU") == 0 {
		for _, c := range codecs {
			switch object, _ := c.(jsondoc.Object); object.Text("id") {
			case "vlen-utf8":
				return dtype.Named("string"), nil
			case "vlen-bytes":
				return dtype.Named("bytes"), nil
			}
		}
	}
	return dtype.ParseV2(given)
}

func (a *Array) annotateV2(document, attributes jsondoc.Object, node *Node) {
	a.annotate(node)
	if names, ok := ncZarrDimensions(len(a.Shape), attributes, document); ok {
		a.Dimensions, a.Attributes = names, a.Attributes.Without(dimensionsAttribute)
	}
	// For xarray, the fill value outranks an attribute _FillValue that disagrees with it.
	if _, named := attributes.Get(dimensionsAttribute); named && !a.nullFill && (!a.HasMarker || !bytes.Equal(a.Marker, a.Fill)) {
		a.Marker, a.HasMarker, a.markerIsFill = a.Fill, true, true
	}
	a.fromV2 = true
}
