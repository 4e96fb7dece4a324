package fs

import (
	"context"
	"errors"
	"iter"
	"slices"
	"strconv"
	"testing"

	"github.com/hanwen/go-fuse/v2/fuse"
	"go.uber.org/goleak"
	"pgregory.net/rapid"

	"github.com/zarrfs/zarrfs/view"
)

// numbers lists 0 to count-1, then ends with err. It counts its starts.
type numbers struct {
	count, starts int
	err           error
}

func (n *numbers) list(context.Context) iter.Seq2[view.Name, error] {
	n.starts++
	return func(yield func(view.Name, error) bool) {
		for i := range n.count {
			if !yield(view.Name{Name: strconv.Itoa(i)}, nil) {
				return
			}
		}
		if n.err != nil {
			yield(view.Name{}, n.err)
		}
	}
}

func readNames(l *listing, offset, room int) (names []string, err error) {
	err = l.read(context.Background(), uint64(offset), func(entry fuse.DirEntry) bool {
		if len(names) == room {
			return false
		}
		names = append(names, entry.Name)
		return true
	})
	return names, err
}

func TestListingServesAnyOffset(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	rapid.Check(t, func(t *rapid.T) {
		source := &numbers{count: rapid.IntRange(0, 40).Draw(t, "count")}
		all := []string{".", ".."}
		for i := range source.count {
			all = append(all, strconv.Itoa(i))
		}
		l := &listing{names: source.list, number: newInodeTable(0, 0).numberOf}
		defer l.close()
		for range 10 {
			offset, room := rapid.IntRange(0, 50).Draw(t, "offset"), rapid.IntRange(1, 20).Draw(t, "room")
			got, err := readNames(l, offset, room)
			if want := all[min(offset, len(all)):min(offset+room, len(all))]; err != nil || !slices.Equal(got, want) {
				t.Fatalf("got %v, %v; want %v", got, err, want)
			}
		}
	})
}

func TestListingStreamsOnceForAReaderWithASmallBuffer(t *testing.T) {
	source := &numbers{count: 1000}
	l := &listing{names: source.list, number: newInodeTable(0, 0).numberOf}
	defer l.close()
	for offset := 0; offset < source.count; offset += 3 {
		if _, err := readNames(l, offset, 20); err != nil || len(l.window) > 21 {
			t.Fatalf("at %d: %d names held, %v", offset, len(l.window), err)
		}
	}
	if source.starts != 1 {
		t.Errorf("the stream started %d times", source.starts)
	}
}

func TestAFailedListingNeverLooksComplete(t *testing.T) {
	source := &numbers{count: 5, err: errors.New("lost")}
	l := &listing{names: source.list, number: newInodeTable(0, 0).numberOf}
	for range 2 {
		if _, err := readNames(l, 4, 20); !errors.Is(err, source.err) {
			t.Errorf("got %v", err)
		}
	}
}
