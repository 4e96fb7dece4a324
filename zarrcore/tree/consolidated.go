package tree

import (
	"context"
	"path"
	"strings"
	"time"

	"github.com/zarrfs/zarrfs/cache"
	"github.com/zarrfs/zarrfs/zarrcore/meta"
)

// copies is the consolidated metadata that one group holds of the nodes below it, or the lack of any.
type copies struct {
	*meta.Consolidated
	group   string
	sources [2]document
	expires time.Time
}

type copiesKey nodeKey

// copiesAround finds the nearest consolidated metadata at or above a path that knows of that path.
func (t *storeTree) copiesAround(ctx context.Context, at string) (*copies, error) {
	for group := at; ; group = Parent(group) {
		found, err := t.copiesOf(ctx, group)
		if err != nil || group == "" || found.Knows(found.relative(at)) {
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
	return cache.Remember(ctx, t.engine.Memo, copiesKey{t, group}, fresh, func(ctx context.Context, old *copies) (*copies, int64, error) {
		loaded, err := t.loadCopies(ctx, group, old)
		if t.store.Remote() && isInvalid(err) {
			loaded, err = t.loadCopies(withReload(ctx), group, nil)
		}
		if err != nil {
			return nil, 0, err
		}
		return loaded, loaded.Footprint(), nil
	})
}

func (t *storeTree) loadCopies(ctx context.Context, group string, old *copies) (*copies, error) {
	c := &copies{Consolidated: &meta.Consolidated{}, group: group, expires: time.Now().Add(t.engine.Lifetime(t.store.Remote()))}
	if old != nil {
		if same, err := t.unchanged(ctx, &old.sources[0], &old.sources[1]); err != nil || same {
			c.Consolidated, c.sources = old.Consolidated, old.sources
			return c, err
		}
	}
	parsers := []func([]byte) (*meta.Consolidated, error){meta.ParseConsolidatedV3, meta.ParseConsolidatedV2}
	for i, name := range []string{nameV3, nameCopiesV2} {
		source, err := t.get(ctx, path.Join(group, name))
		if err != nil {
			return nil, err
		}
		err = t.withContent(ctx, []*document{&source}, func() (err error) {
			if source.found {
				if c.Consolidated, err = parsers[i](source.data); err != nil {
					return &InvalidError{source.key, err}
				}
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		source.data = nil
		if c.sources[i] = source; c.Len() > 0 {
			break
		}
	}
	return c, nil
}

func (c *copies) relative(key string) string {
	return strings.TrimPrefix(strings.TrimPrefix(key, c.group), "/")
}

func (c *copies) children(at string) []string { return c.Children(c.relative(at)) }

func (c *copies) documents(at string) *documents {
	found, _ := collect(at, false, func(key string) (document, error) { // cannot fail
		data, ok := c.Document(c.relative(key))
		return document{key: key, data: data, found: ok}, nil
	})
	return found
}
