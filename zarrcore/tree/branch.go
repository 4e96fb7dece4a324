package tree

import (
	"context"
	"errors"
	"hash/maphash"
	"iter"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/zarrfs/zarrfs/cache"
	"github.com/zarrfs/zarrfs/store"
)

// moving is a tree that follows one or more branches. Each of its states is a tree of snapshots, which
// never change, so whatever is made from one state cannot mix two commits.
type moving struct {
	// advance returns the current state. old is nil the first time.
	advance func(ctx context.Context, old *state) (*state, error)
	memo    *cache.Memo // holds the one latest state
}

// state is where the branches were at one time.
type state struct {
	tree Tree
	// commits identifies the snapshots.
	commits          uint64
	checked, expires time.Time
}

func newMoving(advance func(context.Context, *state) (*state, error)) *moving {
	return &moving{advance: advance, memo: cache.NewMemo(1 << 10)}
}

// follow is the tree of a branch, starting at a snapshot that has just been found at its head.
func follow(first store.Snapshot, lifetime time.Duration, of func(store.Store) Tree) Tree {
	at := func(s store.Snapshot, old *state, asked time.Time) *state {
		next := &state{commits: maphash.String(fingerprintSeed, s.ID()), checked: asked, expires: asked.Add(lifetime)}
		if old != nil && old.commits == next.commits {
			next.tree = old.tree
		} else {
			next.tree = of(s)
		}
		return next
	}
	branch, opened := first.Branch(), at(first, nil, time.Now())
	return newMoving(func(ctx context.Context, old *state) (*state, error) {
		asked := time.Now()
		if old == nil && asked.Before(opened.expires) {
			return opened, nil
		}
		head, err := branch.Head(ctx)
		if err != nil {
			return nil, err
		}
		return at(head, old, asked), nil
	})
}

// Combine makes one tree of several. Where some of them follow branches, combine is called anew for each
// set of commits, so that nothing that it remembers of one is applied to another.
func Combine(parts []Tree, combine func([]Tree) Tree) Tree {
	const branchesInFlight = 128
	if !slices.ContainsFunc(parts, func(t Tree) bool { _, moves := t.(*moving); return moves }) {
		return combine(parts)
	}
	return newMoving(func(ctx context.Context, old *state) (*state, error) {
		asked := time.Now()
		states := make([]*state, len(parts))
		polls, ctx := errgroup.WithContext(ctx)
		polls.SetLimit(branchesInFlight)
		for i, part := range parts {
			if m, moves := part.(*moving); moves {
				polls.Go(cache.Guarded(func() (err error) {
					states[i], err = m.latest(ctx)
					return err
				}))
			}
		}
		if err := polls.Wait(); err != nil {
			return nil, err
		}
		next, trees := &state{checked: asked}, slices.Clone(parts)
		for i, s := range states {
			if s == nil {
				continue
			}
			if next.expires.IsZero() || s.expires.Before(next.expires) {
				next.expires = s.expires
			}
			trees[i], next.checked = s.tree, earlier(next.checked, s.checked)
			next.commits = maphash.Comparable(fingerprintSeed, [2]uint64{next.commits, s.commits})
		}
		if old != nil && old.commits == next.commits {
			next.tree = old.tree
		} else {
			next.tree = combine(trees)
		}
		return next, nil
	})
}

func (m *moving) latest(ctx context.Context) (*state, error) {
	asked := time.Now()
	fresh := func(s *state) bool { return !s.expires.Before(asked) }
	return cache.Remember(ctx, m.memo, nil, fresh, func(ctx context.Context, old *state) (*state, int64, error) {
		next, err := m.advance(ctx, old)
		return next, 0, err
	})
}

type pinKey struct{}

// Pin returns a context in which a tree that follows a branch stays at the commit that it first shows.
// Whoever makes one thing from several nodes finds them all in such a context.
func Pin(ctx context.Context) context.Context {
	if ctx.Value(pinKey{}) != nil {
		return ctx
	}
	return context.WithValue(ctx, pinKey{}, new(sync.Map))
}

func (m *moving) current(ctx context.Context) (*state, error) {
	pins, pinning := ctx.Value(pinKey{}).(*sync.Map)
	if !pinning {
		return m.latest(ctx)
	}
	pinned, found := pins.Load(m)
	if !found {
		s, err := m.latest(ctx)
		if err != nil {
			return nil, err
		}
		pinned, _ = pins.LoadOrStore(m, s)
	}
	return pinned.(*state), nil
}

// Node gives the node a fingerprint of its own in each commit, since its chunks may differ there even
// if its metadata does not. The files that are made from it then get a new generation.
func (m *moving) Node(ctx context.Context, path string) (*Node, error) {
	s, err := m.current(ctx)
	if err != nil {
		return nil, err
	}
	n, err := s.tree.Node(ctx, path)
	if absent, ok := errors.AsType[*AbsentError](err); ok {
		return nil, &AbsentError{Expires: earlier(absent.Expires, s.expires)}
	} else if err != nil {
		return nil, err
	}
	dated := *n
	dated.Fingerprint = maphash.Comparable(fingerprintSeed, [2]uint64{n.Fingerprint, s.commits})
	dated.Checked, dated.Expires = s.checked, earlier(n.Expires, s.expires)
	return &dated, nil
}

func (m *moving) Children(ctx context.Context, path string) iter.Seq2[string, error] {
	s, err := m.current(ctx)
	if err != nil {
		return func(yield func(string, error) bool) { yield("", err) }
	}
	return s.tree.Children(ctx, path)
}
