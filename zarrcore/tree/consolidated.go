package tree

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/zarrfs/zarrfs/cache"
	"github.com/zarrfs/zarrfs/zarrcore/meta"
)

// copies is the consolidated metadata that one group holds of the nodes below it, or the lack of any.
type copies struct {
	group   string
	byKey   meta.Consolidated
	keys    []string // sorted; nil if the group has none
	sources [2]document
	expires time.Time
}

// copiesCache keeps the root's copies out of the memo, where a large one would be pushed out by the
// very nodes that are being found through it.
type copiesCache struct {
	root atomic.Pointer[copies]
}

type copiesKey nodeKey

// copiesAround finds the nearest consolidated metadata at or above a path that knows of that path.
func (t *storeTree) copiesAround(ctx context.Context, at string) (*copies, error) {
	for group := at; ; group = Parent(group) {
		found, err := t.copiesOf(ctx, group)
		if err != nil || group == "" || found.keys != nil && (group == at || len(found.under(at)) > 0) {
			return found, err
		}
	}
}

// Parent is the path of the group around a node other than the root.
func Parent(at string) string {
	folder, _ := path.Split(at)
	return strings.TrimSuffix(folder, "/")
}

func (t *storeTree) copiesOf(ctx context.Context, group string) (*copies, error) {
	asked := time.Now()
	fresh := func(c *copies) bool { return !c.expires.Before(asked) }
	if root := t.copies.root.Load(); group == "" && root != nil && fresh(root) {
		return root, nil
	}
	return cache.Remember(ctx, t.engine.Memo, copiesKey{t, group}, fresh, func(ctx context.Context, old *copies) (*copies, int64, error) {
		loaded, err := t.loadCopies(ctx, group, old)
		if err != nil {
			return nil, 0, err
		}
		size := int64(0)
		if group == "" {
			t.copies.root.Store(loaded)
			return loaded, size, nil
		}
		for key, data := range loaded.byKey {
			size += int64(2*len(key) + len(data))
		}
		return loaded, size, nil
	})
}

func (t *storeTree) loadCopies(ctx context.Context, group string, old *copies) (*copies, error) {
	c := &copies{group: group, expires: time.Now().Add(t.engine.Lifetime(t.store.Remote()))}
	if old != nil {
		if same, err := t.unchanged(ctx, &old.sources[0], &old.sources[1]); err != nil || same {
			c.byKey, c.keys, c.sources = old.byKey, old.keys, old.sources
			return c, err
		}
	}
	parsers := []func([]byte) (meta.Consolidated, error){consolidatedV3, meta.ParseConsolidatedV2}
	for i, name := range []string{nameV3, nameCopiesV2} {
		source, err := t.get(ctx, path.Join(group, name))
		if err != nil {
			return nil, err
		}
		if source.found {
			if c.byKey, err = parsers[i](source.data); err != nil {
				return nil, &InvalidError{source.key, err}
			}
		}
		source.data = nil
		if c.sources[i] = source; len(c.byKey) > 0 {
			c.keys = slices.Sorted(maps.Keys(c.byKey))
			break
		}
	}
	return c, nil
}

func consolidatedV3(zarrJSON []byte) (meta.Consolidated, error) {
	node, err := meta.ParseV3(zarrJSON)
	if err != nil {
		return nil, err
	}
	return node.Consolidated, nil
}

func (c *copies) relative(key string) string {
	return strings.TrimPrefix(strings.TrimPrefix(key, c.group), "/")
}

// under gives the keys below a path, relative to it.
func (c *copies) under(at string) []string {
	prefix := c.relative(at)
	if prefix != "" {
		prefix += "/"
	}
	first, _ := slices.BinarySearch(c.keys, prefix)
	var found []string
	for _, key := range c.keys[first:] {
		rest, below := strings.CutPrefix(key, prefix)
		if !below {
			break
		}
		found = append(found, rest)
	}
	return found
}

func (c *copies) children(at string) []string {
	var names []string
	for _, key := range c.under(at) {
		if name, _, nested := strings.Cut(key, "/"); nested && name != "" && name != "." && name != ".." {
			names = append(names, name)
		}
	}
	return slices.Compact(names)
}

func (c *copies) documents(at string) *documents {
	found, _ := collect(at, func(key string) (document, error) { // cannot fail
		data, ok := c.byKey[c.relative(key)]
		return document{key: key, data: data, found: ok}, nil
	})
	return found
}
