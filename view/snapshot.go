package view

import (
	"context"
	"errors"
	"hash/maphash"
	"io/fs"
	"iter"
	"strings"
	"sync"

	"github.com/zarrfs/zarrfs/cache"
	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/zarrcore/tree"
)

// snapshot is what the tree answered while one file was prepared. It bounds the nodes that the file holds at once,
// and lets the file be prepared again from the same nodes, however the store has changed since.
type snapshot struct {
	home  string // the path of the file's node
	limit int64

	mu       sync.Mutex
	frozen   bool
	nodes    map[string]answer[*tree.Node]
	children map[string]answer[[]string]
	bytes    int64  // of the nodes that are not at or above home
	sum      uint64 // of all answers, in any order
}

type answer[T any] struct {
	value T
	err   error
}

var errTooManyNodes = errors.New("describing so many arrays or attributes in one file passes the memory budget; raise --memory")

type snapshotKey struct{}

// newSnapshot records what is asked of the view's tree under the returned context.
func (v *View) newSnapshot(ctx context.Context, home string) (context.Context, *snapshot) {
	const leastLimit = 24 << 20 // enough for the 2,048 ordinary arrays that a file may always have
	s := &snapshot{
		home: home, limit: max(v.Budget().Memory/4, leastLimit),
		nodes: map[string]answer[*tree.Node]{}, children: map[string]answer[[]string]{},
	}
	return s.attach(ctx), s
}

// attach makes the view's tree repeat the snapshot's answers under the returned context.
func (s *snapshot) attach(ctx context.Context) context.Context {
	return context.WithValue(ctx, snapshotKey{}, s)
}

type sharedSnapshotKey struct {
	view *View
	sum  uint64
}

// share ends the recording, and returns an equal snapshot that all selections of one group have in common.
func (v *View) share(ctx context.Context, s *snapshot) (*snapshot, error) {
	const bytesPerAnswer = 128
	s.mu.Lock()
	s.frozen = true
	s.mu.Unlock()
	return cache.Remember(ctx, v.engine.Memo, sharedSnapshotKey{v, s.sum}, func(*snapshot) bool { return true },
		func(context.Context, *snapshot) (*snapshot, int64, error) {
			return s, s.bytes + bytesPerAnswer*int64(len(s.nodes)), nil
		})
}

// note counts an answer in. The caller holds the lock.
func (s *snapshot) note(path, name string, fingerprint uint64) {
	s.sum += maphash.Comparable(recipeSeed, [3]any{path, name, fingerprint})
}

// snapshotTree is a tree that heeds the snapshot of a context.
type snapshotTree struct{ tree.Tree }

// Unwrap lets tree.FindFile and the like reach the store.
func (t snapshotTree) Unwrap() tree.Tree { return t.Tree }

func (t snapshotTree) Node(ctx context.Context, path string) (*tree.Node, error) {
	s, ok := ctx.Value(snapshotKey{}).(*snapshot)
	if !ok {
		return t.Tree.Node(ctx, path)
	}
	s.mu.Lock()
	known, ok := s.nodes[path]
	s.mu.Unlock()
	if ok {
		return known.value, known.err
	}
	node, err := t.Tree.Node(ctx, path)
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, raced := s.nodes[path]; raced || s.frozen || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return node, err
	}
	if s.nodes[path] = (answer[*tree.Node]{node, err}); err != nil {
		s.note(path, "", 0)
		return nil, err
	}
	s.note(path, "", node.Fingerprint+1)
	if !strings.HasPrefix(store.Prefix(s.home), store.Prefix(path)) {
		if s.bytes += node.Footprint; s.bytes > s.limit {
			delete(s.nodes, path)
			return nil, errTooManyNodes
		}
	}
	return node, nil
}

func (t snapshotTree) Children(ctx context.Context, path string) iter.Seq2[string, error] {
	s, ok := ctx.Value(snapshotKey{}).(*snapshot)
	if !ok {
		return t.Tree.Children(ctx, path)
	}
	return func(yield func(string, error) bool) {
		s.mu.Lock()
		known, ok := s.children[path]
		s.mu.Unlock()
		if ok {
			for _, name := range known.value {
				if !yield(name, nil) {
					return
				}
			}
		} else {
			for name, err := range t.Tree.Children(ctx, path) {
				if known.err = err; err != nil {
					break
				}
				if known.value = append(known.value, name); !yield(name, nil) {
					return
				}
			}
			s.noteChildren(path, known)
		}
		if known.err != nil {
			yield("", known.err)
		}
	}
}

func (s *snapshot) noteChildren(path string, children answer[[]string]) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.frozen {
		s.children[path] = children
		for _, name := range children.value {
			s.note(path, name, 0)
		}
	}
}
