package tree_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/zarrfs/zarrfs/store"
)

// crowded notes how many large replies are under way at once.
type crowded struct {
	store.Store
	now, most atomic.Int64
}

func (c *crowded) Get(ctx context.Context, key string, request store.Request) ([]byte, store.Info, error) {
	data, info, err := c.Store.Get(ctx, key, request)
	if len(data) > 1<<20 {
		c.most.Store(max(c.most.Load(), c.now.Add(1)))
		time.Sleep(time.Second)
		c.now.Add(-1)
	}
	return data, info, err
}

func TestLargeDocumentsAreFetchedAFewAtATimeAndChargedByTheirSize(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		attributes := `{"times":[` + strings.Repeat("1234567890.12345,", 280_000) + `0]}`
		documents := map[string]string{}
		for i := range 8 {
			documents[fmt.Sprintf("a%d/.zarray", i)], documents[fmt.Sprintf("a%d/.zattrs", i)] = arrayV2(4), attributes
		}
		s := &crowded{Store: storeOf(documents)}
		hierarchy := treeOf(s)
		var lookups sync.WaitGroup
		for i := range 8 {
			lookups.Go(func() {
				node, err := hierarchy.Node(t.Context(), fmt.Sprintf("a%d", i))
				if err != nil || node.Footprint/int64(len(attributes)) != 1 || i == 0 && len(node.Attributes.List("times")) != 280_001 {
					t.Errorf("got %v", err)
				}
			})
		}
		if lookups.Wait(); s.most.Load() > 2 {
			t.Errorf("%d large documents were fetched at once", s.most.Load())
		}
	})
}

type panicking struct{ store.Store }

func (p panicking) Get(ctx context.Context, key string, request store.Request) ([]byte, store.Info, error) {
	if strings.HasSuffix(key, ".zattrs") {
		panic("a bug")
	}
	return p.Store.Get(ctx, key, request)
}

func TestAPanicFailsOneLookup(t *testing.T) {
	_, err := treeOf(panicking{storeOf(map[string]string{".zgroup": groupV2})}).Node(t.Context(), "")
	if err == nil || !strings.Contains(err.Error(), "a bug") {
		t.Errorf("got %v", err)
	}
}
