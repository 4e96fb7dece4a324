// Package tree is the hierarchy of groups and arrays in a store, kept no older than the ttl.
package tree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"time"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/dtype"
)

// Kind is what a node is.
type Kind int

// The kinds of node. A Folder has no metadata.
const (
	Folder Kind = iota
	Group
	Array
)

// Node is a folder, a group or an array as it was at one time. It is never altered.
type Node struct {
	Kind           Kind
	Attributes     jsondoc.Object
	AttributeTypes map[string]dtype.Type
	// Array is set unless Err is.
	Array *zarrcore.Array
	// Stored is nil for an array that is joined from several.
	Stored *zarrcore.Stored
	// Companions are made-up coordinates of an array that has no group to hold them.
	Companions map[string]*zarrcore.Array
	// Err says why an array cannot be read.
	Err error
	// Fingerprint changes with the node's metadata.
	Fingerprint uint64
	// Footprint is about how many bytes the node takes.
	Footprint int64
	// Checked is when the store last confirmed the node, which counts as current until Expires.
	Checked, Expires time.Time
}

// Tree is a hierarchy of nodes, named by paths with "/" between the names; "" is the root.
type Tree interface {
	// Node finds a node that has not expired. If there is none, the error is fs.ErrNotExist.
	Node(ctx context.Context, path string) (*Node, error)
	// Children streams the names under a folder or group. It ends with store.ErrCannotList if nothing tells them.
	Children(ctx context.Context, path string) iter.Seq2[string, error]
}

// CheckRoot fails, naming the cause, unless the tree has something to show.
func CheckRoot(ctx context.Context, t Tree) error {
	const expected = "give the folder that holds zarr.json, .zarray or .zgroup"
	root, err := t.Node(ctx, "")
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("not a Zarr store: nothing was found there; %s", expected)
	} else if err != nil {
		return err
	}
	if invalid, ok := errors.AsType[*InvalidError](root.Err); ok {
		return invalid
	}
	if foreign, ok := errors.AsType[*ForeignError](root.Err); ok {
		return foreign
	}
	if root.Kind != Folder {
		return nil
	}
	for _, err := range t.Children(ctx, "") {
		if !errors.Is(err, store.ErrCannotList) {
			return err
		}
	}
	return fmt.Errorf("not a Zarr store: it has neither metadata nor subdirectories; %s", expected)
}

// InvalidError says that a metadata document is unreadable, or is not one.
type InvalidError struct {
	Key string
	Err error
}

func (e *InvalidError) Error() string {
	return fmt.Sprintf("%s: %v; repair that file, or write the store again", e.Key, e.Err)
}

func (e *InvalidError) Unwrap() error { return e.Err }
