package icechunk

import (
	"context"
	"io/fs"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/zarrfs/zarrfs/internal/allowance"
	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/store/icechunk/icechunktest"
	"github.com/zarrfs/zarrfs/store/storetest"
	"github.com/zarrfs/zarrfs/store/target"
)

// bucket finds every target in one store, by the path of its URL.
type bucket struct {
	store.Store
	isCopy bool
}

func (b bucket) Open(_ context.Context, address string, _ Container) (target.Object, error) {
	parsed, err := url.Parse(address)
	if err != nil {
		return target.Object{}, err
	}
	return target.Object{Store: b.Store, Key: strings.TrimPrefix(parsed.Path, "/"), Copy: b.isCopy}, nil
}

func (b bucket) Remote([]Container) bool { return b.Store.Remote() }

// fixture is a repository in memory, with the bucket that its virtual chunks are in.
type fixture struct {
	*icechunktest.Repository
	holder, targets *storetest.Memory
	budget          *allowance.Budget
	isCopy          bool
}

func newFixture(format int) *fixture {
	f := &fixture{holder: storetest.NewMemory(), targets: storetest.NewMemory(), budget: allowance.New(0, 0)}
	f.Repository = &icechunktest.Repository{Format: format, Put: f.holder.Put}
	return f
}

// filesOf returns the files below a folder of testdata.
func filesOf(t testing.TB, folder string) map[string][]byte {
	t.Helper()
	files, root := map[string][]byte{}, os.DirFS("testdata/"+folder)
	if err := fs.WalkDir(root, ".", func(key string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[key], err = fs.ReadFile(root, key)
		}
		return err
	}); err != nil {
		t.Fatal(err)
	}
	return files
}

// written is a fixture that holds one of the repositories that Icechunk itself wrote.
func written(t testing.TB, name string) *fixture {
	t.Helper()
	f := newFixture(0)
	f.isCopy = true
	for folder, into := range map[string]*storetest.Memory{name: f.holder, "targets": f.targets} {
		for key, data := range filesOf(t, folder) {
			into.Put(key, data)
		}
	}
	return f
}

func (f *fixture) tryOpen(t testing.TB, ref string) (*Snapshot, error) {
	refs, err := Find(t.Context(), f.holder, Options{Cache: NewCache(f.budget), Targets: bucket{f.targets, f.isCopy}})
	if err != nil {
		return nil, err
	}
	s, err := refs.Open(t.Context(), ref)
	if err == nil {
		t.Cleanup(func() { _ = s.Close() })
	}
	return s, err
}

func (f *fixture) open(t testing.TB, ref string) *Snapshot {
	t.Helper()
	s, err := f.tryOpen(t, ref)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// wantRefusal fails the test unless opening a ref gives an error with these words.
func (f *fixture) wantRefusal(t testing.TB, ref, words string) {
	t.Helper()
	if _, err := f.tryOpen(t, ref); err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("opening %q gave %v, want an error with %q", ref, err, words)
	}
}

// commitVector commits an array "v" whose chunks are numbered in order, and returns its manifest.
func (f *fixture) commitVector(chunks ...icechunktest.Chunk) icechunktest.Manifest {
	m := f.Manifest("v", func(yield func(icechunktest.Chunk) bool) {
		for i, c := range chunks {
			if c.Position == nil {
				c.Position = []uint32{uint32(i)}
			}
			yield(c)
		}
	})
	f.Commit("main", icechunktest.Node{Path: "v", Rank: 1, Manifests: []icechunktest.Manifest{m}})
	return m
}

// walk calls visit with every key below a folder.
func walk(ctx context.Context, s store.Store, folder string, visit func(key string)) error {
	for entry, err := range s.List(ctx, folder) {
		if key := store.Prefix(folder) + entry.Name; err == nil && entry.Folder {
			err = walk(ctx, s, key, visit)
		} else if err == nil {
			visit(key)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func head(t testing.TB, s store.Snapshot) store.Snapshot {
	t.Helper()
	latest, err := s.Branch().Head(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return latest
}
