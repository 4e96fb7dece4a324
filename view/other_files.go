package view

import (
	"context"
	"io/fs"
	"path"
	"strings"

	"github.com/zarrfs/zarrfs/view/layout"
	"github.com/zarrfs/zarrfs/zarrcore/tree"
)

// showsOtherFiles reports whether a folder's own files are shown: those at or below a Zarr group belong to the store.
// A plain folder of stores may be anything, such as a home directory.
func (p place) showsOtherFiles() bool {
	return p.inGroup && p.Kind != tree.Array && !strings.Contains("/"+p.path, "/.")
}

// isOtherFileName leaves out hidden files, and Zarr's own metadata, which names the source's codecs and not the mount's.
// SpatialData calls its consolidated metadata "zmetadata". Selections are always ours, which spares each a request.
func isOtherFileName(name string) bool {
	if parsed, ours := parseDataName(name); ours && parsed.selected {
		return false
	}
	return !strings.HasPrefix(name, ".") && name != "zarr.json" && name != "zmetadata"
}

// otherFile finds a file of the source that is shown unchanged.
func (v *View) otherFile(ctx context.Context, at place, name string) (Entry, error) {
	if !at.showsOtherFiles() || !isOtherFileName(name) {
		return Entry{}, fs.ErrNotExist
	}
	fullPath := path.Join(at.path, name)
	file, err := tree.FindFile(ctx, v.tree, fullPath)
	switch {
	case err != nil:
		return Entry{}, err
	case file.Foreign:
		return Entry{}, fs.ErrNotExist
	case file.Err != nil:
		return Entry{}, file.Err
	}
	content := layout.Whole(file.Array.Described(file.Array.Description))
	return Entry{File: v.newFile(fullPath, content, file.Footprint), Generation: file.Fingerprint, ValidFor: validFor(file.Expires)}, nil
}

// listsOtherFile is otherFile for a name in a listing, without a request to a remote store.
func (v *View) listsOtherFile(at place, name string) bool {
	return at.showsOtherFiles() && isOtherFileName(name) && tree.Encloses(v.tree, path.Join(at.path, name))
}
