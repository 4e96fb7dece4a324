package join

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/fnv"
	"iter"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/zarrfs/zarrfs/cache"
	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/zarrcore/tree"
)

// partsInFlight hides a bucket's latency: a thousand parts cost eight round trips.
const partsInFlight = 128

// eachPart calls visit for every part, several at a time, and stops at the first error.
func (j *joined) eachPart(ctx context.Context, inFlight int, visit func(ctx context.Context, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	var next atomic.Int64
	for range min(inFlight, len(j.parts)) {
		group.Go(cache.Guarded(func() error {
			for i := int(next.Add(1) - 1); i < len(j.parts); i = int(next.Add(1) - 1) {
				if err := visit(ctx, i); err != nil {
					next.Store(int64(len(j.parts)))
					return fmt.Errorf("%s: %w", j.parts[i].Name, err)
				}
			}
			return nil
		}))
	}
	return group.Wait()
}

// partNodes gives each part's node at a path, nil where it has none.
func (j *joined) partNodes(ctx context.Context, at string, valid *validity) ([]*tree.Node, error) {
	nodes, each := make([]*tree.Node, len(j.parts)), make([]validity, len(j.parts))
	err := j.eachPart(ctx, partsInFlight, func(ctx context.Context, i int) error {
		n, err := j.parts[i].Tree.Node(ctx, at)
		switch {
		case at == "" && (err != nil || n.Kind == tree.Folder):
			// A source that is no Zarr store is a mistake, not a part that lacks every array.
			if refusal := tree.CheckRoot(ctx, j.parts[i].Tree); refusal != nil {
				return refusal
			}
		case isAbsent(err, &each[i]):
			return nil
		}
		if err == nil {
			nodes[i], each[i] = n, validity{n.Checked, n.Expires}
		}
		return err
	})
	for _, own := range each {
		valid.include(own)
	}
	return nodes, err
}

// isAbsent accepts only a tree's definite answer, since absence becomes padding.
func isAbsent(err error, valid *validity) bool {
	absent, ok := errors.AsType[*tree.AbsentError](err)
	if ok {
		valid.include(validity{expires: absent.Expires})
	}
	return ok
}

// first is the first part that has a node, or -1.
func first(nodes []*tree.Node) int {
	return slices.IndexFunc(nodes, func(n *tree.Node) bool { return n != nil })
}

// listing is the children that a group has in any part.
type listing struct {
	// names are sorted.
	names []string
	// unlisted is why a part could not be listed, if one could not.
	unlisted error
}

func (l listing) bytes(int) int {
	const bytesPerName = 48
	return len(l.names) * bytesPerName
}

func (j *joined) listing(ctx context.Context, at string, valid *validity) (listing, error) {
	return remember(ctx, j, at, valid, func(ctx context.Context, _ listing, valid *validity) (listing, error) {
		nodes, err := j.partNodes(ctx, at, valid)
		if err != nil {
			return listing{}, err
		}
		return j.list(ctx, at, nodes)
	})
}

func (j *joined) list(ctx context.Context, at string, nodes []*tree.Node) (l listing, err error) {
	var mu sync.Mutex
	names := map[string]bool{}
	err = j.eachPart(ctx, partsInFlight, func(ctx context.Context, i int) error {
		if nodes[i] == nil || nodes[i].Kind == tree.Array {
			return nil
		}
		for name, err := range j.parts[i].Tree.Children(ctx, at) {
			if err != nil && !errors.Is(err, store.ErrCannotList) {
				return err
			}
			mu.Lock()
			if err != nil {
				l.unlisted = fmt.Errorf("%s: %w", j.parts[i].Name, err)
			} else {
				names[name] = true
			}
			mu.Unlock()
		}
		return nil
	})
	l.names = slices.Sorted(maps.Keys(names))
	return l, err
}

// Children implements tree.Tree.
func (j *joined) Children(ctx context.Context, at string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		l, err := j.listing(ctx, at, &validity{})
		if err == nil && at == "" {
			l.names, err = j.withSources(ctx, l.names)
		}
		if err == nil {
			for _, name := range l.names {
				if !yield(name, nil) {
					return
				}
			}
			err = l.unlisted
		}
		if err != nil {
			yield("", err)
		}
	}
}

func fingerprintOf(nodes []*tree.Node) uint64 {
	each := make([]uint64, len(nodes))
	for i, n := range nodes {
		if n != nil {
			each[i] = fingerprint(n.Fingerprint, uint64(n.Kind))
		}
	}
	return fingerprint(each...)
}

func fingerprint[Number int64 | uint64](numbers ...Number) uint64 {
	hash := fnv.New64a()
	var buffer [8]byte
	for _, n := range numbers {
		_, _ = hash.Write(binary.LittleEndian.AppendUint64(buffer[:0], uint64(n)))
	}
	return hash.Sum64()
}
