package tree_test

import (
	"context"
	"errors"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/zarrfs/zarrfs/conventions/join"
	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/store/storetest"
	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/tree"
)

// busyBranch has a new commit whenever it is asked, unless it rests. The arrays "a" and "b" of the n-th have the length n.
type busyBranch struct {
	commits, asked int
	rests          bool
}

type commit struct {
	*storetest.Memory
	number int
	branch store.Branch
}

func (c commit) ID() string           { return strconv.Itoa(c.number) }
func (c commit) Repository() any      { return c.branch }
func (c commit) Branch() store.Branch { return c.branch }

func (b *busyBranch) Remote() bool { return false }

func (b *busyBranch) Head(context.Context) (store.Snapshot, error) {
	if b.asked++; !b.rests {
		b.commits++
	}
	return b.head(), nil
}

func (b *busyBranch) head() commit {
	return commit{storeOf(map[string]string{
		".zgroup": groupV2, "a/.zarray": arrayV2(b.commits), "b/.zarray": arrayV2(b.commits), "same/.zarray": arrayV2(1),
	}), b.commits, b}
}

func nodeAt(ctx context.Context, t *testing.T, in tree.Tree, path string) *tree.Node {
	t.Helper()
	n, err := in.Node(ctx, path)
	if err != nil || n.Err != nil {
		t.Fatal(path, err, n)
	}
	return n
}

func TestPinnedNodesComeFromOneCommit(t *testing.T) {
	alone := treeOf((&busyBranch{}).head())
	parts := []join.Part{{Name: "moving", Tree: treeOf((&busyBranch{}).head())}, {Name: "plain", Tree: treeOf((&busyBranch{}).head().Memory)}}
	for name, hierarchy := range map[string]tree.Tree{"alone": alone, "joined": join.New(parts, join.Options{Dimension: "part", Stack: true})} {
		length := func(ctx context.Context, path string) int64 {
			shape := nodeAt(ctx, t, hierarchy, path).Array.Shape
			return shape[len(shape)-1]
		}
		pinned := tree.Pin(t.Context())
		first, later := length(pinned, "a"), length(t.Context(), "b")
		if second := length(pinned, "b"); second != first || later <= first {
			t.Errorf("%s: the pinned arrays have the lengths %d and %d, and a later one %d", name, first, second, later)
		}
	}
}

func TestABranchIsAskedOnceATTL(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := &busyBranch{commits: 1, rests: true}
		first := b.head()
		hierarchy := tree.New(first, zarrcore.NewEngine(zarrcore.Options{TTL: func(bool) time.Duration { return time.Minute }}))
		before := nodeAt(t.Context(), t, hierarchy, "same")
		requests := first.Counters.Requests.Load()

		time.Sleep(90 * time.Second)
		renewed := nodeAt(t.Context(), t, hierarchy, "same")
		if renewed.Fingerprint != before.Fingerprint || renewed.Array != before.Array || first.Counters.Requests.Load() != requests {
			t.Error("a branch at rest had its snapshot read again")
		}
		_, err := hierarchy.Node(t.Context(), "absent")
		if absent, ok := errors.AsType[*tree.AbsentError](err); !ok || time.Until(absent.Expires) != time.Minute || time.Until(renewed.Expires) != time.Minute || b.asked != 1 {
			t.Errorf("after %d polls, a node lasts %v, and an absent one gives %#v", b.asked, time.Until(renewed.Expires), err)
		}

		b.rests = false
		time.Sleep(90 * time.Second)
		if nodeAt(t.Context(), t, hierarchy, "same").Fingerprint == before.Fingerprint {
			t.Error("a new commit kept the fingerprint of an array whose chunks may have changed")
		}
	})
}

func TestATagIsNeverAskedAgain(t *testing.T) {
	tag := (&busyBranch{commits: 1}).head()
	tag.branch = nil
	hierarchy := treeOf(tag)
	nodeAt(t.Context(), t, hierarchy, "a")
	requests := tag.Counters.Requests.Load()
	if nodeAt(t.Context(), t, hierarchy, "a"); tag.Counters.Requests.Load() != requests {
		t.Errorf("%d further requests", tag.Counters.Requests.Load()-requests)
	}
}
