package meta

import (
	"errors"
	"fmt"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/zarrcore/codec"
	"github.com/zarrfs/zarrfs/zarrcore/dtype"
	"github.com/zarrfs/zarrfs/zarrcore/grid"
)

var arrayMembersV3 = []string{
	"zarr_format", "node_type", "shape", "data_type", "fill_value", "chunk_grid", "chunk_key_encoding", "codecs",
	"dimension_names", "attributes", "storage_transformers",
}

// ParseV3 reads a zarr.json. It fails if that is no node at all; an array that cannot be read has Node.Err.
func ParseV3(zarrJSON []byte) (*Node, error) {
	document, err := parseNodeDocument(zarrJSON, 3)
	if err != nil {
		return nil, err
	}
	attributes, err := asAttributes(document.Value("attributes"))
	node := newNode(3, document, attributes)
	switch kind := document.Scalar("node_type"); {
	case kind == "array", kind == nil && document.Value("shape") != nil:
		if err != nil {
			return node.setArray(nil, err), nil
		}
		return node.setArray(parseArrayV3(document, node)), nil
	case kind != "group":
		return nil, fmt.Errorf(`node_type is %s, where "array" or "group" is expected`, jsondoc.Brief(kind))
	case err != nil:
		return nil, err
	}
	return node, nil
}

func parseArrayV3(document jsondoc.Object, node *Node) (*Array, error) {
	if err := checkUnderstood(document); err != nil {
		return nil, err
	}
	a := &Array{Version: 3}
	var err error
	if a.Shape, err = grid.ParseShape(document); err != nil {
		return nil, err
	}
	t, err := dtype.ParseV3(document.Scalar("data_type"))
	if err != nil {
		return nil, err
	}
	if err = a.setType(t, document); err != nil {
		return nil, err
	}
	if a.Grid, err = grid.Parse(document.Value("chunk_grid"), a.Shape); err != nil {
		return nil, err
	}
	if a.Keys, err = grid.ParseKeys(member(document, "chunk_key_encoding")); err != nil {
		return nil, err
	}
	codecs := jsondoc.Items(member(document, "codecs"))
	if a.Codecs, err = codec.NewV3(codecs, a.Type, a.Fill, len(a.Shape)); err != nil {
		return nil, err
	}
	if err = a.annotateV3(document, node); err != nil {
		return nil, err
	}
	if err = a.complete(codecs, document.Object("chunk_grid").Text("name") == "rectilinear"); err != nil {
		return nil, err
	}
	return a, nil
}

// checkUnderstood refuses whatever might change the meaning of the chunks.
func checkUnderstood(document jsondoc.Object) error {
	for _, m := range withoutNCZarr(document).Without(arrayMembersV3...) {
		if extension, _ := m.Value.(jsondoc.Object); !jsondoc.Blank(m.Value) && extension.Value("must_understand") != false {
			return fmt.Errorf(`the metadata has the unknown member %q; if it does not affect the values, remove it or give it "must_understand": false`, m.Name)
		}
	}
	if transformers := member(document, "storage_transformers"); transformers != nil {
		return fmt.Errorf("storage transformers are not supported (%s); rewrite the array without them", jsondoc.Brief(transformers))
	}
	return nil
}

func (a *Array) annotateV3(document jsondoc.Object, node *Node) error {
	a.annotate(node)
	if given := member(document, "dimension_names"); given != nil {
		var ok bool
		if a.Dimensions, ok = dimensionNames(given, len(a.Shape)); !ok {
			return errors.New("dimension_names must have one string or null for each axis")
		}
	}
	return nil
}
