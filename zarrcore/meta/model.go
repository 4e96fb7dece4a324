// Package meta reads the metadata documents of Zarr v2 and v3 into one model, and writes the documents that a mount
// shows. It does no I/O.
package meta

import (
	"errors"
	"fmt"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/zarrcore/codec"
	"github.com/zarrfs/zarrfs/zarrcore/dtype"
	"github.com/zarrfs/zarrfs/zarrcore/grid"
)

// Description is what any array, stored or derived, looks like.
type Description struct {
	Shape []int64
	// ChunkShape is the regular grid that the mount shows. Its edges are at least 1.
	ChunkShape []int64
	// Type is little-endian.
	Type dtype.Type
	// Fill is one item, or the content itself if the type has variable length.
	Fill []byte
	// Marker is the value that stands for missing data, in the same form as Fill.
	Marker    []byte
	HasMarker bool
	// Dimensions has one name for each axis; "" if it has none.
	Dimensions []string
	// Attributes are the user's: without _ARRAY_DIMENSIONS, NCZarr's keys, and a _FillValue that became the Marker.
	Attributes jsondoc.Object
	// AttributeTypes holds the types that NCZarr declares.
	AttributeTypes map[string]dtype.Type

	// How the source put things, which the shown documents follow where readers can tell the difference.
	fromV2, nullFill, markerIsFill bool
}

// KeyEncoding turns the position of a stored chunk into its key.
type KeyEncoding = grid.KeyEncoding

// Array is a stored array.
type Array struct {
	Description
	// Version is the Zarr format, 2 or 3.
	Version int
	// Grid is that of the stored objects: of shards, if the array is sharded.
	Grid   grid.Grid
	Codecs *codec.Chain
	Keys   KeyEncoding
	// ShardShape holds the largest edges of a shard. It is nil unless the array is sharded.
	ShardShape []int64
	// Encoding is equal for two documents whose chunks decode alike. Of a rectilinear grid, which gains edges as
	// the array grows, it holds only the kind.
	Encoding string
}

// Node is a group or an array.
type Node struct {
	Version        int
	IsArray        bool
	Attributes     jsondoc.Object
	AttributeTypes map[string]dtype.Type
	// An array has either Array, or in Err the reason why it cannot be read.
	Array *Array
	Err   error
	// Footprint is about how many bytes of memory the node keeps alive.
	Footprint int64
}

// newNode starts a node whose codecs and grid, if any, take no more than their description does.
func newNode(version int, document, attributes jsondoc.Object) *Node {
	n := &Node{Version: version, Footprint: jsondoc.Footprint(document.Without("attributes")) + jsondoc.Footprint(attributes)}
	n.setAttributes(attributes)
	return n
}

// setArray makes the node an array, readable or not.
func (n *Node) setArray(array *Array, err error) *Node {
	n.IsArray, n.Array, n.Err = true, array, err
	if err == nil {
		n.Attributes = array.Attributes
		n.Footprint += int64(len(array.Fill) + len(array.Marker))
	}
	return n
}

// parseDocument passes over consolidated metadata, and leaves large attributes unparsed.
func parseDocument(data []byte) (jsondoc.Object, error) {
	if len(data) > MaxDocumentBytes {
		return nil, errDocumentTooLarge
	}
	s := jsondoc.Scan(data)
	if s.Peek() != '{' {
		return jsondoc.ParseObject(data) // It says what is there instead.
	}
	document := s.Members(func(name string) any {
		switch name {
		case consolidatedMember:
			s.Skip()
			return nil
		case "attributes":
			return s.Shallow()
		}
		return s.Value()
	})
	return document, s.End()
}

// parseNodeDocument also checks the zarr_format, where there is one.
func parseNodeDocument(data []byte, version int64) (jsondoc.Object, error) {
	document, err := parseDocument(data)
	if err != nil {
		return nil, err
	}
	if format := document.Scalar("zarr_format"); format != nil {
		if format == "https://purl.org/zarr/spec/protocol/core/3.0" {
			return nil, errors.New("it is of the early draft of version 3, with a meta/root folder, which is not read")
		}
		if n, _ := jsondoc.Int(format); n != version {
			return nil, fmt.Errorf("zarr_format is %s, where %d is expected", jsondoc.Brief(format), version)
		}
	}
	return document, nil
}

// member returns a member of a document, or nil if it is blank.
func member(document jsondoc.Object, name string) any {
	if value := document.Value(name); !jsondoc.Blank(value) {
		return value
	}
	return nil
}
