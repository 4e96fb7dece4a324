package reference

import (
	"container/list"
	"context"
	"errors"
	"sync"

	"github.com/zarrfs/zarrfs/store"
)

const (
	partitionBudget = 32 << 20
	// partitionOverhead is charged for any file, so that absent ones are bounded too.
	partitionOverhead = 1 << 10
)

// partitionCache keeps the most recently used Parquet files of a folder.
type partitionCache struct {
	folder store.Store

	mu    sync.Mutex
	byKey map[string]*list.Element
	byUse list.List
	bytes int
}

type cachedPartition struct {
	*file[*partition]
	bytes int
}

func newPartitionCache(folder store.Store) *partitionCache {
	return &partitionCache{folder: folder, byKey: map[string]*list.Element{}}
}

// get gives no rows for a missing file: writers make none where no chunk is stored.
func (c *partitionCache) get(ctx context.Context, key string) (*partition, error) {
	element := c.touch(key)
	p, err := element.Value.(*cachedPartition).content(ctx)
	if err != nil {
		p = &partition{}
	}
	c.charge(element, partitionOverhead+p.bytes)
	if errors.Is(err, store.ErrNotFound) {
		return p, nil
	}
	return p, notAbsence(err)
}

func (c *partitionCache) touch(key string) *list.Element {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byKey[key] == nil {
		c.byKey[key] = c.byUse.PushFront(&cachedPartition{file: newFile(c.folder, key, parsePartition)})
	}
	c.byUse.MoveToFront(c.byKey[key])
	return c.byKey[key]
}

func (c *partitionCache) charge(element *list.Element, bytes int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if p := element.Value.(*cachedPartition); c.byKey[p.key] == element {
		c.bytes, p.bytes = c.bytes+bytes-p.bytes, bytes
	}
	for c.bytes > partitionBudget && c.byUse.Len() > 1 {
		oldest := c.byUse.Remove(c.byUse.Back()).(*cachedPartition)
		delete(c.byKey, oldest.key)
		c.bytes -= oldest.bytes
	}
}
