package tree_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/store/storetest"
	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/tree"
	"github.com/zarrfs/zarrfs/zarrcore/zarrtest"
)

const groupV2 = `{"zarr_format":2}`

func arrayV2(length int) string {
	return fmt.Sprintf(`{"zarr_format":2,"shape":[%d],"chunks":[2],"dtype":"<i2","order":"C","fill_value":0,"filters":null,"compressor":null}`, length)
}

func storeOf(documents map[string]string) *storetest.Memory {
	m := storetest.NewMemory()
	for key, text := range documents {
		m.Put(key, []byte(text))
	}
	return m
}

func treeOf(s store.Store) tree.Tree {
	return tree.New(s, zarrcore.NewEngine(zarrcore.Options{TTL: func(bool) time.Duration { return 0 }}))
}

// locked is a bucket that forbids listing, and so denies what it lacks.
type locked struct{ *storetest.Memory }

func (l locked) Remote() bool { return true }

func deny(err error) error {
	if errors.Is(err, store.ErrNotFound) {
		return store.ErrDenied
	}
	return err
}

func (l locked) Get(ctx context.Context, key string, request store.Request) ([]byte, store.Info, error) {
	data, info, err := l.Memory.Get(ctx, key, request)
	return data, info, deny(err)
}

func (l locked) Stat(ctx context.Context, key string) (store.Info, error) {
	info, err := l.Memory.Stat(ctx, key)
	return info, deny(err)
}

func (l locked) List(context.Context, string) iter.Seq2[store.Entry, error] {
	return func(yield func(store.Entry, error) bool) { yield(store.Entry{}, store.ErrCannotList) }
}

func expect(t *testing.T, of tree.Tree, want map[string]string) {
	t.Helper()
	for path, description := range want {
		got := "folder"
		switch node, err := of.Node(t.Context(), path); {
		case errors.Is(err, fs.ErrNotExist):
			got = "absent"
		case err != nil:
			got = err.Error()
		case node.Err != nil:
			got = "unreadable"
		case node.Kind == tree.Array:
			got = fmt.Sprint(node.Array.Shape)
		case node.Kind == tree.Group:
			got = "group"
		}
		if got != description {
			t.Errorf("%q is %s, want %s", path, got, description)
		}
	}
}

func children(t *testing.T, of tree.Tree, path string) (names []string) {
	t.Helper()
	for name, err := range of.Children(t.Context(), path) {
		if err != nil {
			t.Fatal(err)
		}
		names = append(names, name)
	}
	return names
}

func TestKindsOfNode(t *testing.T) {
	v3 := zarrtest.Array{Shape: []int64{9}, Chunk: []int64{3}}
	found := treeOf(storeOf(map[string]string{
		"notes.txt": "", "g/.zgroup": groupV2, "g/a/.zarray": arrayV2(4), "g/bad/.zarray": "{",
		"both/.zarray": arrayV2(4), "both/zarr.json": string(v3.Metadata()),
	}))
	expect(t, found, map[string]string{
		"": "folder", "g": "group", "g/a": "[4]", "g/bad": "unreadable", "both": "[9]", "notes.txt": "absent", "nothing": "absent",
	})
	if got := children(t, found, ""); !slices.Equal(got, []string{"both", "g"}) {
		t.Errorf("children %v", got)
	}
}

func TestOwnMetadataOutranksConsolidatedWhichStandsIn(t *testing.T) {
	m := storeOf(map[string]string{
		".zgroup": groupV2, "own/.zarray": arrayV2(6), "copied/0": "data", "later/.zarray": arrayV2(8),
		".zmetadata": fmt.Sprintf(`{"zarr_consolidated_format":1,"metadata":{".zgroup":%s,"own/.zarray":%[2]s,"copied/.zarray":%[2]s,"deep/er/.zarray":%[2]s}}`,
			groupV2, arrayV2(4)),
	})
	expect(t, treeOf(m), map[string]string{"own": "[6]", "copied": "[4]", "later": "[8]", "deep/er": "absent"})

	unlisted := treeOf(locked{m})
	expect(t, unlisted, map[string]string{"own": "[6]", "copied": "[4]", "later": "[8]", "deep": "folder", "deep/er": "[4]", "none": "absent"})
	if got := children(t, unlisted, ""); !slices.Equal(got, []string{"copied", "deep", "own"}) {
		t.Errorf("children %v", got)
	}
	m.Delete("own/.zarray")
	if node, err := unlisted.Node(t.Context(), "own"); err == nil && node.Array != nil {
		t.Error("a stale copy stands in for an array that was deleted")
	}
}

func TestANodeKeepsItsArrayUntilItsMetadataChanges(t *testing.T) {
	m := storeOf(map[string]string{".zarray": arrayV2(4)})
	found := treeOf(m)
	var nodes []*tree.Node
	for _, change := range []func(){func() {}, func() { m.Put(".zarray", []byte(arrayV2(4))) }, func() { m.Put(".zattrs", []byte(`{"a":1}`)) }} {
		change()
		node, err := found.Node(t.Context(), "")
		if err != nil {
			t.Fatal(err)
		}
		nodes = append(nodes, node)
	}
	if nodes[0].Array != nodes[1].Array || nodes[1].Fingerprint == nodes[2].Fingerprint {
		t.Errorf("nodes %+v %+v %+v", nodes[0], nodes[1], nodes[2])
	}
}

func TestCheckRootNamesTheCause(t *testing.T) {
	for want, s := range map[string]store.Store{
		"nothing was found":                   storeOf(nil),
		"neither metadata nor subdirectories": storeOf(map[string]string{"notes.txt": ""}),
		"zarr.json":                           storeOf(map[string]string{"zarr.json": "{,"}),
		"access denied":                       locked{storeOf(nil)},
	} {
		if err := tree.CheckRoot(t.Context(), treeOf(s)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
