// Package dataset holds what the file formats are given to lay out.
package dataset

import (
	"go.uber.org/zap"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/dtype"
)

// Context is what a format may use while it builds a layout.
type Context struct {
	*zarrcore.Reading
	// Limit is the memory budget, which bounds a file whose size depends on content.
	Limit int64
	Log   *zap.Logger
}

// Group is a set of variables, with any subgroups.
type Group struct {
	Name           string
	Attributes     jsondoc.Object
	AttributeTypes map[string]dtype.Type
	Variables      []Variable
	Groups         []*Group
	Skipped        []Skipped
}

// Skipped is a member of a group that cannot be shown.
type Skipped struct {
	Name, Reason string
	// Unreadable is set for an array that the store has and that cannot be read at all.
	Unreadable bool
}
