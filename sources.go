package zarrfs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/zarrfs/zarrfs/conventions"
	"github.com/zarrfs/zarrfs/conventions/join"
	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/store/icechunk"
	"github.com/zarrfs/zarrfs/store/source"
	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/tree"
)

// concurrentSources is how many sources are asked at once, to hide a bucket's latency.
const concurrentSources = 64

// sources opens the sources of one FS, which share its connections and its engine.
type sources struct {
	opener *source.Opener
	engine *zarrcore.Engine
	ref    string
	// snapshots has the *icechunk.Snapshot that was opened for each location that is a repository.
	snapshots sync.Map
}

// open returns the hierarchy of one source, or of several joined.
func (s *sources) open(ctx context.Context, locations []string, options *Options) (tree.Tree, error) {
	parts := make([]join.Part, len(locations))
	err := forEachSource(ctx, locations, func(ctx context.Context, i int) (err error) {
		parts[i].Name = source.Redact(locations[i])
		parts[i].Tree, err = s.openOne(ctx, locations[i])
		return err
	})
	if err != nil || !options.joins() {
		return parts[0].Tree, err
	}
	pads := join.PadValues(options.PadValues)
	joined := join.New(parts, join.Options{Dimension: cmp.Or(options.Stack, options.Concat), Stack: options.Stack != "", PadValues: pads})
	if err := pads.Check(ctx, joined); err != nil {
		return nil, fmt.Errorf("--pad-value: %w", err)
	}
	return joined, nil
}

// openOne returns the hierarchy of a source that is a Zarr store, or a folder of them.
func (s *sources) openOne(ctx context.Context, location string) (tree.Tree, error) {
	opened, err := s.opener.Open(ctx, location)
	if err != nil {
		return nil, err
	}
	hierarchy := tree.New(opened, s.engine, conventions.OMEMembers)
	if _, known := opened.(store.Snapshot); !known && (s.ref != "" || lacksMetadata(ctx, hierarchy)) {
		if opened, err = s.opener.OpenRepository(ctx, location, opened); err != nil {
			return nil, err
		} else if opened != nil {
			hierarchy = tree.New(opened, s.engine)
		}
	}
	if snapshot, ok := opened.(*icechunk.Snapshot); ok {
		s.snapshots.Store(location, snapshot)
	}
	if err := tree.CheckRoot(ctx, hierarchy); err != nil {
		return nil, named(location, err)
	}
	return hierarchy, nil
}

// lacksMetadata reports whether a source's root is no Zarr node, as that of an Icechunk repository is not.
func lacksMetadata(ctx context.Context, hierarchy tree.Tree) bool {
	root, err := hierarchy.Node(ctx, "")
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, store.ErrDenied) || err == nil && root.Kind == tree.Folder
}

func (s *sources) describeRepositories(ctx context.Context) ([]Repository, error) {
	var locations []string
	for location := range s.snapshots.Range {
		locations = append(locations, location.(string))
	}
	slices.Sort(locations)
	repositories := make([]Repository, len(locations))
	return repositories, forEachSource(ctx, locations, func(ctx context.Context, i int) (err error) {
		snapshot, _ := s.snapshots.Load(locations[i])
		repositories[i].Source = source.Redact(locations[i])
		if repositories[i].Description, err = snapshot.(*icechunk.Snapshot).Describe(ctx); err != nil {
			return named(locations[i], err)
		}
		return nil
	})
}

// forEachSource works on many locations at once, and gives up at the first failure.
func forEachSource(ctx context.Context, locations []string, work func(ctx context.Context, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(concurrentSources)
	for i := range locations {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return work(ctx, i)
		})
	}
	return group.Wait()
}
