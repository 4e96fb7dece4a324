package store

import (
	"context"
	"path"
)

// Snapshot is a Store that never changes: one commit of a repository. A key that has the same
// Info in two snapshots of one repository has the same bytes in both.
type Snapshot interface {
	Store
	// ID names the commit within its repository.
	ID() string
	// Repository is a comparable value that all snapshots of one repository share.
	Repository() any
	// Branch returns the branch that the snapshot was reached by, or nil if it was named for good.
	Branch() Branch
}

// Branch is a name that moves from one snapshot to the next.
type Branch interface {
	// Head asks which snapshot the branch is at now.
	Head(ctx context.Context) (Snapshot, error)
	// Remote reports whether Head crosses a network.
	Remote() bool
}

// HoldsRepository reports whether a folder has the empty snapshot that every Icechunk repository starts with. That
// tells a repository from a plain folder, even if it has lost its refs.
func HoldsRepository(ctx context.Context, s Store, folder string) bool {
	const magic = "ICE\U0001F9CACHUNK"
	start, _, _ := s.Get(ctx, path.Join(folder, "snapshots/1CECHNKREP0F1RSTCMT0"), Request{Length: int64(len(magic))})
	return string(start) == magic
}
