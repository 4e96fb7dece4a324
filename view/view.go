// Package view is the tree of names that a mount shows, with each file as a size and a ReadAt.
package view

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"path"
	"strings"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/zarrfs/zarrfs/internal/allowance"
	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/tree"
)

// Options configure a View.
type Options struct {
	// ZarrFormat is 2 to show Zarr version 2 metadata and keys; anything else shows version 3.
	ZarrFormat int
	// List names further formats to list, by extension, and folders such as each.tif, or is "all".
	List          []string
	Log           *zap.Logger
	StoreCounters *store.Counters
}

// View is the files and directories made from a tree of Zarr nodes.
type View struct {
	Options
	tree      tree.Tree
	engine    *zarrcore.Engine
	histories *historyTable
	layouts   layoutPool
	failures  failureLog
	served    atomic.Int64
}

// New makes a view.
func New(t tree.Tree, engine *zarrcore.Engine, options Options) *View {
	if options.Log == nil {
		options.Log = zap.NewNop()
	}
	if options.StoreCounters == nil {
		options.StoreCounters = &store.Counters{}
	}
	histories := newHistoryTable(engine.Budget.Of(allowance.Histories))
	return &View{
		Options: options, tree: snapshotTree{t}, engine: engine, histories: histories,
		layouts: layoutPool{budget: engine.Budget}, failures: failureLog{log: options.Log},
	}
}

// Budget is the memory that the view shares with whoever serves it.
func (v *View) Budget() *allowance.Budget { return v.engine.Budget }

// Entry is a file or a directory.
type Entry struct {
	// File is nil for a directory.
	File *File
	// Generation is the same for two entries of one path only if their size and layout are.
	Generation uint64
	// ValidFor is how long the entry may be used without another lookup.
	ValidFor time.Duration
}

// Name is one member of a directory.
type Name struct {
	Name string
	Dir  bool
}

// place is a node, and a path within its directory.
type place struct {
	*tree.Node
	path    string // of the node
	within  []string
	inGroup bool // the node is a group, or lies below one
}

func (p place) fullPath() string { return path.Join(p.path, path.Join(p.within...)) }

// resolve follows a path through the nodes for as long as there are any. So a child that is named
// like one of our files wins over it.
func (v *View) resolve(ctx context.Context, fullPath string) (place, error) {
	root, err := v.tree.Node(ctx, "")
	at := place{Node: root}
	if fullPath != "" {
		at.within = strings.Split(fullPath, "/")
	}
	for err == nil && at.Kind != tree.Array && len(at.within) > 0 {
		at.inGroup = at.inGroup || at.Kind == tree.Group
		if name := at.within[0]; name == "" || name == "." || name == ".." {
			return at, fs.ErrNotExist
		}
		childPath := path.Join(at.path, at.within[0])
		var child *tree.Node
		if child, err = v.tree.Node(ctx, childPath); errors.Is(err, fs.ErrNotExist) {
			return at, nil
		}
		at = place{child, childPath, at.within[1:], at.inGroup}
	}
	at.inGroup = at.inGroup || err == nil && at.Kind == tree.Group
	return at, err
}

// Lookup finds the entry at a path; "" is the root. If there is none, the error is fs.ErrNotExist.
func (v *View) Lookup(ctx context.Context, fullPath string) (Entry, error) {
	if fullPath == "" {
		return Entry{ValidFor: statusLifetime}, nil
	}
	if name, ok := statusName(fullPath); ok {
		return v.statusEntry(name)
	}
	ctx = tree.Pin(ctx) // all the nodes behind one file come from one commit
	at, err := v.resolve(ctx, fullPath)
	if err != nil {
		return Entry{}, v.report(fullPath, err)
	}
	// Whoever caches the entry shows its mtime for as long, so what the file has served must count as current until then.
	asked := time.Now()
	entry, err := v.entryAt(ctx, at)
	if err == nil && entry.File != nil {
		entry.File.history = v.histories.of(fullPath, entry.Generation)
		_, err = entry.File.history.revalidate(ctx, asked.Add(entry.ValidFor))
	}
	return entry, v.report(fullPath, err)
}

func (v *View) entryAt(ctx context.Context, at place) (Entry, error) {
	if len(at.within) == 0 {
		return at.directory(), nil
	}
	for _, keys := range v.keyTrees(at) {
		if rest, ok := keys.match(at.within); ok {
			return v.keyEntry(ctx, at, keys, rest)
		}
	}
	if len(at.within) > 1 {
		return v.eachEntry(ctx, at)
	}
	name := at.within[0]
	for _, document := range v.documents(at.Node) {
		if document.name == name {
			if plain, err := v.isPlainFolder(ctx, at); plain || err != nil {
				return Entry{}, cmp.Or(err, fs.ErrNotExist)
			}
			return v.remembered(ctx, at, func(context.Context) (*recipe, error) { return document.recipe(at.Node), nil })
		}
	}
	if entry, err := v.otherFile(ctx, at, name); !errors.Is(err, fs.ErrNotExist) {
		return entry, err
	}
	if isEachName(name) {
		return v.eachEntry(ctx, at)
	}
	return v.dataEntry(ctx, at, name)
}

func (p place) directory() Entry { return Entry{ValidFor: validFor(p.Expires)} }

func validFor(expires time.Time) time.Duration { return max(0, time.Until(expires)) }

// List streams the names in a directory. It reads no chunk.
func (v *View) List(ctx context.Context, fullPath string) iter.Seq2[Name, error] {
	return func(yield func(Name, error) bool) {
		stopped := false
		err := v.list(ctx, fullPath, func(name Name) bool {
			stopped = stopped || !yield(name, nil)
			return !stopped
		})
		if err != nil && !stopped {
			yield(Name{}, v.report(fullPath, err))
		}
	}
}

// list calls emit for each name. Once emit has returned false, further calls do nothing.
func (v *View) list(ctx context.Context, fullPath string, emit func(Name) bool) error {
	if fullPath == statusDirectory {
		emit(Name{Name: statsName})
		emit(Name{Name: metricsName})
		emit(Name{Name: errorsName})
		return nil
	}
	at, err := v.resolve(ctx, fullPath)
	if err != nil {
		return err
	}
	if len(at.within) > 0 && isEachName(at.within[0]) {
		return v.listEach(ctx, at, emit)
	} else if len(at.within) > 0 {
		return v.listKeys(at, emit)
	}
	ctx, _ = v.newSnapshot(ctx, at.path) // It bounds the nodes that are held to decide what to list.
	if fullPath == "" {
		emit(Name{Name: statusDirectory, Dir: true})
	}
	if at.Kind != tree.Array {
		return v.listGroup(ctx, at, emit)
	}
	for _, document := range v.documents(at.Node) {
		emit(Name{Name: document.name})
	}
	for _, name := range v.arrayFiles(ctx, at, true) {
		emit(Name{Name: name})
	}
	for _, name := range v.askedNames(ctx, at) {
		emit(name)
	}
	for _, keys := range v.keyTrees(at) {
		keys.listTop(emit)
	}
	return nil
}

// Offers gives every whole-array and whole-group file of a node, listed or not.
func (v *View) Offers(ctx context.Context, nodePath string) ([]string, error) {
	node, err := v.tree.Node(ctx, nodePath)
	if err != nil {
		return nil, err
	}
	if node.Kind == tree.Array {
		return v.arrayFiles(ctx, place{Node: node, path: nodePath}, false), nil
	}
	return v.groupFiles(ctx, place{Node: node, path: nodePath}), nil
}

// refusal is a name that is ours in form, but for which there is no file. It is an fs.ErrNotExist.
type refusal struct{ reason error }

func (r refusal) Error() string { return fmt.Sprintf("no such file: %v", r.reason) }

func (r refusal) Unwrap() error { return fs.ErrNotExist }

// report logs an error, unless it only says that a name is absent or that the reader has left.
func (v *View) report(fullPath string, err error) error {
	if err != nil && (isRefusal(err) || !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, context.Canceled)) {
		v.failures.add(fullPath, err)
	}
	return err
}
