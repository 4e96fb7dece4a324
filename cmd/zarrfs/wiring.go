package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/pprof"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"

	"github.com/zarrfs/zarrfs/conventions"
	"github.com/zarrfs/zarrfs/internal/allowance"
	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/store/icechunk"
	"github.com/zarrfs/zarrfs/store/source"
	"github.com/zarrfs/zarrfs/view"
	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/join"
	"github.com/zarrfs/zarrfs/zarrcore/tree"
)

// concurrentRequests is how many sources or nodes are asked for at once, to hide a bucket's latency.
const concurrentRequests = 64

// wiring is what all sources of one command share.
type wiring struct {
	log      *zap.Logger
	counters *store.Counters
	opener   *source.Opener
	engine   *zarrcore.Engine
	ref      string
	// snapshots has the *icechunk.Snapshot that was opened for each source that is a repository.
	snapshots sync.Map
}

// wire builds the layers below the tree. The caller closes the result.
func (f *readFlags) wire() (*wiring, error) {
	log, err := f.log.open()
	if err != nil {
		return nil, err
	}
	w := &wiring{log: log, counters: new(store.Counters), ref: f.store.Ref}
	budget := allowance.New(cmp.Or(int64(f.memory), defaultMemory()), spareThreads())
	limitHeap(budget.Memory)
	options := f.store
	options.Budget = budget
	options.CacheSize, options.Counters, options.Log = int64(f.cacheSize), w.counters, log
	options.RedirectLifetime = max(f.ttl.of(true), time.Nanosecond) // Zero would stand for the default.
	if options.CacheDir != "" {
		if options.CacheDir, err = filepath.Abs(options.CacheDir); err != nil {
			return nil, fmt.Errorf("--cache-dir: %w", err)
		}
	}
	if err := startProfile(f.cpuProfile); err != nil {
		return nil, fmt.Errorf("--cpu-profile: %w", err)
	}
	if w.opener, err = source.NewOpener(options); err != nil {
		return nil, err
	}
	w.engine = zarrcore.NewEngine(zarrcore.Options{Budget: budget, TTL: f.ttl.of, PadShortChunks: f.padShortChunks, Log: log})
	return w, nil
}

func startProfile(path string) error {
	if path == "" {
		return nil
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return pprof.StartCPUProfile(file)
}

func (w *wiring) close() {
	pprof.StopCPUProfile()
	w.engine.Close()
	if err := w.opener.Close(); err != nil {
		w.log.Warn("closing the sources", zap.Error(err))
	}
}

// openSource returns the hierarchy of a source that is a Zarr store, or a folder of them.
func (w *wiring) openSource(ctx context.Context, location string) (tree.Tree, error) {
	s, err := w.opener.Open(ctx, location)
	if err != nil {
		return nil, err
	}
	hierarchy := tree.New(s, w.engine, conventions.OMEMembers)
	if _, known := s.(store.Snapshot); !known && (w.ref != "" || lacksMetadata(ctx, hierarchy)) {
		if s, err = w.opener.OpenRepository(ctx, location, s); err != nil {
			return nil, err
		} else if s != nil {
			hierarchy = tree.New(s, w.engine)
		}
	}
	if snapshot, ok := s.(*icechunk.Snapshot); ok {
		w.snapshots.Store(location, snapshot)
	}
	if err := tree.CheckRoot(ctx, hierarchy); err != nil {
		return nil, fmt.Errorf("%s: %w", source.Redact(location), err)
	}
	return hierarchy, nil
}

// lacksMetadata reports whether a source's root is no Zarr node, as that of an Icechunk repository is not.
func lacksMetadata(ctx context.Context, hierarchy tree.Tree) bool {
	root, err := hierarchy.Node(ctx, "")
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, store.ErrDenied) || err == nil && root.Kind == tree.Folder
}

func (w *wiring) openParts(ctx context.Context, locations []string) ([]join.Part, error) {
	parts := make([]join.Part, len(locations))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(concurrentRequests)
	for i, location := range locations {
		group.Go(func() (err error) {
			if err = ctx.Err(); err == nil {
				parts[i].Name = source.Redact(location)
				parts[i].Tree, err = w.openSource(ctx, location)
			}
			return err
		})
	}
	return parts, group.Wait()
}

// locations returns the sources of the arguments, then those of --sources-from.
func (f *treeFlags) locations(arguments []string) ([]string, error) {
	if f.sourcesFrom == "" {
		return arguments, nil
	}
	listed, err := join.ReadSourceList(f.sourcesFrom)
	if err != nil {
		return nil, fmt.Errorf("--sources-from: %w", err)
	}
	locations := slices.Concat(arguments, listed)
	if len(locations) > 1 && !f.joins() {
		complain(errSeveralSources)
		return nil, exitStatus(statusUsage)
	}
	return locations, nil
}

// files is the tree that mount and cat serve, with the hierarchy behind it.
type files struct {
	*wiring
	tree tree.Tree
	view *view.View
}

// open opens and joins the sources. The caller closes the result.
func (f *treeFlags) open(ctx context.Context, locations []string) (*files, error) {
	w, err := f.wire()
	if err != nil {
		return nil, err
	}
	parts, err := w.openParts(ctx, locations)
	if err != nil {
		w.close()
		return nil, err
	}
	hierarchy := parts[0].Tree
	if f.joins() {
		hierarchy = join.New(parts, join.Options{Dimension: cmp.Or(f.stack, f.concat), Stack: f.stack != "", PadValue: f.padValue})
	}
	options := view.Options{ZarrFormat: f.zarrFormat, List: f.list, Log: w.log, StoreCounters: w.counters}
	return &files{wiring: w, tree: hierarchy, view: view.New(hierarchy, w.engine, options)}, nil
}

// openArguments is open for the sources of the arguments and of --sources-from.
func (f *treeFlags) openArguments(ctx context.Context, arguments []string) (*files, error) {
	locations, err := f.locations(arguments)
	if err != nil {
		return nil, err
	}
	return f.open(ctx, locations)
}
