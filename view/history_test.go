package view

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"
)

func TestAPathThatWasReadAndThenForgottenCountsAsChanged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		table := newHistoryTable(10 * historyBytes)
		table.open(table.of("read", 1))
		table.of("only listed", 1)
		late := table.of("read after it was evicted", 1)
		for i := range 20 {
			table.of(fmt.Sprint(i), 1)
		}
		table.open(late)
		time.Sleep(time.Hour)
		for path, want := range map[string]time.Time{"read": time.Now(), "read after it was evicted": time.Now(), "only listed": table.started} {
			if got := table.of(path, 1).lastModified(); !got.Equal(want) {
				t.Errorf("%s: the mtime is %v, want %v", path, got, want)
			}
		}
		if len(table.byPath) > 10 {
			t.Errorf("it holds %d paths", len(table.byPath))
		}
	})
}

func TestEachNewLayoutHasALaterMtime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		table := newHistoryTable(1 << 20)
		first := table.of("a", 1)
		if same, next := table.of("a", 1), table.of("a", 2); same != first || !next.lastModified().After(first.lastModified()) {
			t.Errorf("%v, then %v and %v", first.lastModified(), same.lastModified(), next.lastModified())
		}
	})
}
