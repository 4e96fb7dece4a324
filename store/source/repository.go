package source

import (
	"context"
	"errors"
	"fmt"

	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/store/icechunk"
)

// OpenRepository opens a source as an Icechunk repository, or returns nil if it is none. The holder is
// what Open gave. Open itself looks for a repository only where that costs no time, so this is for a
// source that has turned out to have no Zarr metadata at its root, or for which a Ref is given.
func (o *Opener) OpenRepository(ctx context.Context, location string, holder store.Store) (store.Store, error) {
	at, err := parseLocation(location)
	if err != nil {
		return nil, err
	}
	refs, err := o.findRepository(ctx, at, holder)
	missing, isMissing := errors.AsType[*icechunk.NotRepositoryError](err)
	switch {
	case !isMissing:
	case store.HoldsRepository(ctx, holder, ""):
		err = fmt.Errorf("an Icechunk repository whose refs cannot be read: %w", missing.Cause)
	case at.scheme == "s3" && at.path == "":
		// Before version 2.1, Icechunk began the keys of a repository at a bucket's root with a slash.
		at.path = "/"
		if holder, err = o.folder(ctx, at); err == nil {
			return o.OpenRepository(ctx, "s3://"+at.bucket+"//", holder)
		}
	case o.options.Ref != "":
		err = fmt.Errorf("--ref is for Icechunk repositories, and none was found here (%w)", missing.Cause)
	default:
		return nil, nil
	}
	var opened store.Store
	if err == nil {
		opened, err = o.openRef(ctx, refs)
	}
	if err != nil {
		return nil, named(Redact(location), err)
	}
	return opened, nil
}

func (o *Opener) findRepository(ctx context.Context, at location, holder store.Store) (icechunk.Refs, error) {
	return icechunk.Find(ctx, holder, icechunk.Options{Cache: o.repositories, Targets: virtualChunks{o, at}})
}

func (o *Opener) openRef(ctx context.Context, refs icechunk.Refs) (store.Store, error) {
	snapshot, err := refs.Open(ctx, o.options.Ref)
	if err != nil {
		return nil, err
	}
	return snapshot, nil
}

// sniffRepository looks for a repository in a remote folder while other requests are under way. The channel
// gives its refs, or closes. It gives up early, and leaves any fault for OpenRepository to report.
func (o *Opener) sniffRepository(ctx context.Context, at location, folder store.Store) <-chan icechunk.Refs {
	found := make(chan icechunk.Refs, 1)
	if at.isLocal() {
		close(found)
		return found
	}
	go func() {
		defer close(found)
		ctx, cancel := context.WithTimeout(ctx, slowSniff)
		defer cancel()
		if refs, err := o.findRepository(ctx, at, folder); err == nil {
			found <- refs
		}
	}()
	return found
}
