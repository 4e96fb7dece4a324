package tree

import (
	"context"
	"path"

	"golang.org/x/sync/errgroup"

	"github.com/zarrfs/zarrfs/cache"
	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/store"
)

// ForeignError says that a folder holds arrays in a format that is not read. Shown as plain folders, they would seem
// to be a sound store with nothing in it.
type ForeignError struct {
	Format string
	// Advice says how to read the arrays after all.
	Advice string
}

func (e *ForeignError) Error() string {
	return "it is in the format " + e.Format + ", " + e.Advice
}

const convertWith = "which is not read; convert it to Zarr v2 or v3, for instance with "

// foreignFormat recognises N5, Zarr v1 and Icechunk in a folder that has no metadata of ours. It returns nil for any other.
func (t *storeTree) foreignFormat(ctx context.Context, folder string) *ForeignError {
	var n5, v1 jsondoc.Object
	var group errgroup.Group
	group.Go(cache.Guarded(func() error {
		n5 = t.probe(ctx, path.Join(folder, "attributes.json"))
		return nil
	}))
	var repository bool
	if folder != "" { // A repository at the root is opened as one.
		group.Go(cache.Guarded(func() error {
			repository = store.HoldsRepository(ctx, t.store, folder)
			return nil
		}))
	}
	v1 = t.probe(ctx, path.Join(folder, "meta"))
	_ = group.Wait() // A probe that panics has found nothing.
	if repository {
		return &ForeignError{"Icechunk", "which is read only as a SOURCE of its own; give zarrfs the repository's folder"}
	}
	// The root of an N5 container should have a version, but some writers describe only the datasets.
	if n5.Text("n5") != "" || n5.Value("dimensions") != nil && n5.Value("blockSize") != nil {
		return &ForeignError{"N5", convertWith + "tensorstore"}
	}
	if version, _ := jsondoc.Int(v1.Value("zarr_format")); version == 1 {
		return &ForeignError{"Zarr v1", convertWith + "migrate_1to2 of zarr-python 2"}
	}
	return nil
}

// probe returns a small JSON object, or nil. It reports no failure, since anything may have these names in a plain folder.
func (t *storeTree) probe(ctx context.Context, key string) jsondoc.Object {
	const limit = 256 << 10
	data, _, err := t.store.Get(ctx, key, store.Request{Limit: limit})
	if err != nil {
		return nil
	}
	object, _ := jsondoc.ParseObject(data)
	return object
}
