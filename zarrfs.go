// Package zarrfs opens Zarr stores as a read-only [io/fs.FS], without FUSE.
//
// The tree is the one that `zarrfs mount` shows. Each array is a directory with files such as data.raw, data.npy, data.nc and
// data.tif, and with its decoded chunks. A selection such as "temperature/data@time=0.npy" opens by name, although no directory
// lists it. Files are decoded as they are read, and implement [io.ReaderAt], [io.Seeker] and [io.WriterTo].
//
// A read gives the right bytes or an error. Only a chunk that is definitely absent reads as the fill value.
//
// An [FS] keeps its caches and buffers within [Options.Memory] plus 128 MiB. It changes no setting of the process, so garbage
// comes on top of that unless the program calls [runtime/debug.SetMemoryLimit].
package zarrfs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/zarrfs/zarrfs/internal/allowance"
	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/store/icechunk"
	"github.com/zarrfs/zarrfs/store/source"
	"github.com/zarrfs/zarrfs/view"
	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/tree"
)

// FS is the tree of files of one or more sources. It is safe for concurrent use.
type FS struct {
	sources *sources
	tree    tree.Tree
	view    *view.View
	blocks  *blockPool
	opened  time.Time

	// alive ends when the FS is closed.
	alive context.Context
	end   context.CancelFunc
}

var _ fs.StatFS = (*FS)(nil)

// Open opens a source, which is a directory, a .zip, a kerchunk reference file or an Icechunk repository, given as a path or as
// an s3://, gs://, az:// or http(s):// URL. Several sources need [Options.Stack] or [Options.Concat].
//
// The context covers only the opening. The caller closes the result.
func Open(ctx context.Context, options Options, locations ...string) (*FS, error) {
	if len(locations) == 0 {
		return nil, errors.New("a SOURCE is missing")
	}
	if err := options.Check(len(locations)); err != nil {
		return nil, err
	}
	budget, counters := allowance.New(cmp.Or(options.Memory, DefaultMemory()), options.Processors), new(store.Counters)
	stores, err := options.forStores(budget, counters)
	if err != nil {
		return nil, err
	}
	opener, err := source.NewOpener(stores)
	if err != nil {
		return nil, err
	}
	engine := zarrcore.NewEngine(zarrcore.Options{Budget: budget, TTL: options.ttl, PadShortChunks: options.PadShortChunks, Log: options.Log})
	f := &FS{sources: &sources{opener: opener, engine: engine, ref: options.Ref}, blocks: newBlockPool(budget), opened: time.Now().Round(0)}
	f.alive, f.end = context.WithCancel(context.Background())
	if f.tree, err = f.sources.open(ctx, locations, &options); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	f.view = view.New(f.tree, engine, view.Options{ZarrFormat: options.ZarrFormat, List: options.List, Log: options.Log, StoreCounters: counters})
	return f, nil
}

// Close ends the loads that are under way, and closes the idle connections. Reads that wait, and all later calls on the FS and
// its files, fail with [fs.ErrClosed].
func (f *FS) Close() error {
	f.end()
	f.sources.engine.Close()
	return f.sources.opener.Close()
}

// Open opens a file or a directory. The result is a [*File].
func (f *FS) Open(name string) (fs.File, error) {
	file, err := f.OpenContext(context.Background(), name)
	if err != nil {
		return nil, err
	}
	return file, nil
}

// OpenContext is Open with a context, whose end fails the opening and all reads of the file.
//
// The file shows the store as it was at most [Options.TTL] ago. If there is no such name, the error is [fs.ErrNotExist], and its
// text says why a selection or a format was refused.
func (f *FS) OpenContext(ctx context.Context, name string) (*File, error) {
	file := &File{fs: f, name: name}
	file.ctx, file.end = f.whileOpen(ctx)
	entry, err := f.lookup(file.ctx, name)
	if err == nil && entry.File != nil {
		// A file whose size could not be found has a nominal one, which nobody must take for true.
		if err = entry.File.Unreadable(); err == nil {
			file.reader, err = entry.File.Open(file.ctx)
		}
	}
	if err != nil {
		defer file.end()
		return nil, file.pathError("open", err)
	}
	file.info = f.describe(name, entry)
	if file.reader != nil {
		file.info.modified, file.generation = file.reader.AsOf, entry.Generation
	}
	return file, nil
}

// Stat describes a file or a directory. Finding the size of a text file, such as a CSV file, means reading its values.
func (f *FS) Stat(name string) (fs.FileInfo, error) {
	entry, err := f.lookup(f.alive, name)
	if err == nil && entry.File != nil {
		err = entry.File.Unreadable()
	}
	if err != nil && f.alive.Err() != nil {
		err = fs.ErrClosed
	}
	if err != nil {
		return nil, &fs.PathError{Op: "stat", Path: name, Err: err}
	}
	return f.describe(name, entry), nil
}

func (f *FS) lookup(ctx context.Context, name string) (view.Entry, error) {
	switch {
	case f.alive.Err() != nil:
		return view.Entry{}, fs.ErrClosed
	case !fs.ValidPath(name):
		return view.Entry{}, fs.ErrInvalid
	}
	return f.view.Lookup(ctx, viewPath(name))
}

// viewPath is the view's spelling of a valid name.
func viewPath(name string) string {
	if name == "." {
		return ""
	}
	return name
}

// whileOpen returns a context that also ends, with fs.ErrClosed as its cause, when the FS is closed or end is called.
func (f *FS) whileOpen(ctx context.Context) (_ context.Context, end func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(f.alive, func() { cancel(fs.ErrClosed) })
	return ctx, func() {
		stop()
		cancel(fs.ErrClosed)
	}
}

// View is the layer below the FS, for servers that have a notion of open files of their own, as FUSE has.
// Unlike the rest of this package, it may change with any release.
func (f *FS) View() *view.View { return f.view }

// Tree is the hierarchy of groups and arrays behind the files. It too may change with any release.
func (f *FS) Tree() tree.Tree { return f.tree }

// Repository describes a source that is an Icechunk repository.
type Repository struct {
	// Source is free of secrets.
	Source string `json:"source"`
	icechunk.Description
}

// Repositories gives the snapshot and the refs of each source that is an Icechunk repository.
func (f *FS) Repositories(ctx context.Context) ([]Repository, error) {
	return f.sources.describeRepositories(ctx)
}

func named(location string, err error) error {
	return fmt.Errorf("%s: %w", source.Redact(location), err)
}
