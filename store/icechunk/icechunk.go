// Package icechunk reads Icechunk repositories of formats 1 and 2 as stores.
//
// A repository is a Zarr hierarchy with a history. A ref (a branch or a tag) names a snapshot, which
// holds every zarr.json and says which manifest covers which box of each array's chunks. A manifest
// holds each chunk inline, or points into a chunk file of the repository (a native chunk) or into any
// other object (a virtual chunk). Snapshots, manifests and chunk files never change.
package icechunk

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/store/target"
)

// Targets decides where the virtual chunks of one repository are read, and with whose credentials.
type Targets interface {
	// Open finds the object at a URL, or refuses it. The container is zero if the repository names none.
	Open(ctx context.Context, url string, in Container) (target.Object, error)
	// Remote reports whether a repository with these containers is likely to have chunks across a network.
	Remote(in []Container) bool
}

// Options are what a repository needs from its surroundings.
type Options struct {
	Cache   *Cache
	Targets Targets
}

// repository is what all snapshots of one repository share.
type repository struct {
	Options
	holder  store.Store
	remote  bool
	config  atomic.Pointer[config]
	virtual *target.Reader
	// alive bounds the loads that readers share.
	alive context.Context
	end   context.CancelFunc
}

func (r *repository) close() error {
	r.end()
	r.virtual.Close()
	r.Cache.snapshots.forget(r)
	r.Cache.manifests.forget(r)
	return nil
}

// NotRepositoryError says that a store has the mark of neither format.
type NotRepositoryError struct {
	// Cause is why the mark could not be read.
	Cause error
}

func (e *NotRepositoryError) Error() string { return "not an Icechunk repository: " + e.Cause.Error() }

// Refs is the branches and tags of a repository that has been found, but not yet opened.
type Refs struct {
	repository *repository
	table      refTable
}

// Find reads the refs of the repository in a store, with two requests at once and no listing. If there
// is none, the error is a *NotRepositoryError.
func Find(ctx context.Context, holder store.Store, options Options) (Refs, error) {
	r := &repository{Options: options, holder: holder}
	table, err := r.readRefs(ctx)
	return Refs{r, table}, err
}

// Open returns the snapshot that a branch, a tag or an ID names; "" is the branch main. It may be
// called once, and the caller closes the result.
func (refs Refs) Open(ctx context.Context, name string) (*Snapshot, error) {
	r := refs.repository
	ref, err := resolve(ctx, refs.table, name)
	if err != nil {
		return nil, err
	}
	r.alive, r.end = context.WithCancel(context.Background())
	r.virtual = target.NewReader(r.openTarget)
	s := r.snapshot(ref, nil)
	if ref.Kind == KindBranch {
		s.branch = &branch{repository: r, head: s}
		s.branch.key, s.branch.seen = refs.table.version()
	}
	configErr := make(chan error, 1)
	go func() { configErr <- r.configure(ctx, refs.table) }()
	h, err := r.hierarchy(ctx, s.id)
	if err == nil && len(h.nodes) == 0 {
		err = fmt.Errorf("the Icechunk repository has no groups or arrays in its %s %q%s", ref.Kind, ref.Name, suggestRefs(ctx, refs.table))
	}
	if err = errors.Join(err, <-configErr); err != nil {
		return nil, errors.Join(err, r.close())
	}
	r.remote = r.holder.Remote() || r.Targets.Remote(r.config.Load().containers)
	return s, nil
}

func (r *repository) snapshot(ref Ref, b *branch) *Snapshot {
	id, _ := parseID(ref.Snapshot) // a refTable gives only valid ones
	return &Snapshot{repository: r, id: id, ref: ref, branch: b}
}

func (r *repository) configure(ctx context.Context, table refTable) error {
	settings, err := table.config(ctx)
	if err == nil {
		r.config.Store(settings)
	}
	return err
}

func (r *repository) openTarget(ctx context.Context, url string) (target.Object, error) {
	settings := r.config.Load()
	object, err := r.Targets.Open(ctx, url, settings.containerOf(url))
	// Without the configuration, the URL might be taken for a bucket of the same name at another provider.
	if err == nil && !object.Copy {
		err = settings.err
	}
	return object, err
}
