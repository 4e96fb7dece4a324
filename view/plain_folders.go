package view

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"

	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/zarrcore/tree"
)

// isPlainFolder reports whether a folder below a group holds other files and no Zarr, and so is shown without metadata.
// Programs take all that is in a folder such as SpatialData's points.parquet for a part of the table.
//
// The search is short, and goes depth first, since a partitioned table has its files only in the deepest folders.
func (v *View) isPlainFolder(ctx context.Context, at place) (bool, error) {
	if at.Kind != tree.Folder || !at.showsOtherFiles() {
		return false, nil
	}
	const mostFolders, mostEntries = 16, 1000
	foundFile, waiting := false, []string{at.path}
	for visited := 0; len(waiting) > 0 && visited < mostFolders; visited++ {
		folder := waiting[0]
		node, err := v.tree.Node(ctx, folder)
		if waiting = waiting[1:]; errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil || node.Kind != tree.Folder {
			return false, err
		}
		var below []string
		entries := 0
		for entry, err := range tree.Entries(ctx, v.tree, folder) {
			if entries++; entries > mostEntries || errors.Is(err, store.ErrCannotList) {
				break
			} else if err != nil {
				return false, err
			}
			if entry.Folder {
				below = append(below, path.Join(folder, entry.Name))
			} else if isOtherFileName(entry.Name) {
				foundFile = true
			}
		}
		slices.Sort(below)
		waiting = append(below, waiting...)
	}
	return foundFile, nil
}
