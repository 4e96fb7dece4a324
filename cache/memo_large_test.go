package cache

import (
	"context"
	"testing"

	"github.com/zarrfs/zarrfs/internal/allowance"
)

func TestALargeValueBorrowsAndOutlastsTheSmallOnes(t *testing.T) {
	budget, m := allowance.New(64<<20, 1), NewMemo(1<<20)
	m.BorrowFrom(budget, 512<<10, 32<<20)
	loads := map[int]int{}
	remember := func(key int, size int64) {
		_, err := Remember(t.Context(), m, key, func(*int) bool { return true }, func(context.Context, *int) (*int, int64, error) {
			loads[key]++
			return &key, size, nil
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	for small := range 100 {
		remember(-1, 20<<20)
		remember(small, 100<<10)
	}
	if borrowed := budget.Memory - budget.ChunkBytes(); loads[-1] != 1 || borrowed>>20 != 20 {
		t.Errorf("the large value was loaded %d times, and borrows %d bytes", loads[-1], borrowed)
	}
	remember(-2, 15<<20)
	if borrowed := budget.Memory - budget.ChunkBytes(); borrowed>>20 != 15 {
		t.Errorf("%d bytes are borrowed, though both values together pass the limit", borrowed)
	}
}
