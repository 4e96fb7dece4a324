package local_test

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/store/local"
	"github.com/zarrfs/zarrfs/store/storetest"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB) (s store.Store, dir string, put func(string, []byte)) {
	dir = t.TempDir()
	s, err := local.Open(dir, nil)
	must(t, err)
	return s, dir, storetest.Writer(t, dir)
}

func TestConformance(t *testing.T) {
	s, _, put := open(t)
	storetest.Conformance(t, storetest.Subject{Store: s, Put: put})
}

func TestWhatIsNoFileIsNotAbsent(t *testing.T) {
	s, dir, put := open(t)
	put("folder/file", nil)
	must(t, os.Symlink("nowhere", filepath.Join(dir, "dangling")))
	must(t, os.Symlink("folder/file/below", filepath.Join(dir, "misled")))
	must(t, os.Symlink("loop", filepath.Join(dir, "loop")))
	must(t, syscall.Mkfifo(filepath.Join(dir, "pipe"), 0o600))
	for key, cause := range map[string]string{
		"dangling": "dangling", "dangling/c/0": "dangling", "misled": "dangling",
		"loop": "symbolic links", "folder": "a directory", "pipe": "not a regular file",
	} {
		if err := storetest.WantFailure(t, s, key, cause); errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s counts as a missing file: %v", key, err)
		}
		if _, err := s.Stat(t.Context(), key); err == nil || errors.Is(err, store.ErrNotFound) {
			t.Errorf("Stat(%q): %v", key, err)
		}
	}
	must(t, os.RemoveAll(dir))
	_ = storetest.WantFailure(t, s, "folder/file", "gone")
}

func TestLinksAreFollowedButNotInCircles(t *testing.T) {
	s, dir, put := open(t)
	outside := t.TempDir()
	storetest.Writer(t, outside)("object", []byte("annexed"))
	put("a/b/file", nil)
	for link, target := range map[string]string{"a/b/kept": outside, "a/b/self": ".", "a/b/up": "../..", "a/b/0": outside + "/object"} {
		must(t, os.Symlink(target, filepath.Join(dir, link)))
	}
	storetest.Want(t, s, "a/b/0", store.Request{}, []byte("annexed"))
	for _, name := range []string{"absent", strings.Repeat("long", 100)} {
		if _, err := s.Stat(t.Context(), "a/b/kept/"+name); !errors.Is(err, store.ErrNotFound) {
			t.Errorf("an absent key behind a sound link: %v", err)
		}
	}
	if got, want := storetest.Names(t, s, "a/b"), []string{"0", "file", "kept/"}; !slices.Equal(got, want) {
		t.Errorf("listed %q, want %q", got, want)
	}
}

func TestChangesDuringARead(t *testing.T) {
	s, dir, put := open(t)
	before, after := bytes.Repeat([]byte{1}, 100), bytes.Repeat([]byte{2}, 100)
	once := func(change func()) store.Request {
		return store.Request{Allocate: func(n int) []byte {
			change()
			change = func() {}
			return make([]byte, n)
		}}
	}
	put("x", before)
	storetest.Want(t, s, "x", once(func() { put("x", after) }), before)

	overwrite := func() { must(t, os.WriteFile(filepath.Join(dir, "x"), before, 0o600)) }
	info := storetest.Want(t, s, "x", once(overwrite), before)
	if now, err := s.Stat(t.Context(), "x"); err != nil || now.Version != info.Version {
		t.Errorf("the new bytes came with the version %q, not %q (%v)", info.Version, now.Version, err)
	}

	pinned := once(func() { must(t, os.Truncate(filepath.Join(dir, "x"), 50)) })
	pinned.IfVersion = info.Version
	if _, _, err := s.Get(t.Context(), "x", pinned); !errors.Is(err, store.ErrChanged) {
		t.Errorf("a file cut during a pinned read: %v", err)
	}
}

func BenchmarkGet(b *testing.B) {
	s, _, put := open(b)
	put("array/c/1/2/3", make([]byte, 4096))
	buffer := make([]byte, 4096)
	request := store.Request{Allocate: func(n int) []byte { return buffer[:n] }}
	for name, key := range map[string]string{"stored": "array/c/1/2/3", "absent": "array/c/1/2/4"} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				_, _, _ = s.Get(b.Context(), key, request)
			}
		})
	}
}

func TestAMissCountsOnlyBesideItsMetadata(t *testing.T) {
	s, dir, put := open(t)
	want := func(when string, wanted error) {
		t.Helper()
		_, _, err := s.Get(t.Context(), "a/c/0", store.Request{Beside: "a/zarr.json"})
		if !errors.Is(err, wanted) || errors.Is(err, store.ErrNotFound) && errors.Is(err, store.ErrMoved) {
			t.Errorf("%s: got %v, want %v", when, err, wanted)
		}
	}
	move := func(from, to string) { must(t, os.Rename(filepath.Join(dir, from), filepath.Join(dir, to))) }
	put("a/zarr.json", nil)
	put("new/zarr.json", nil)
	put("new/c/0", []byte("x"))
	want("in place", store.ErrNotFound)
	move("a", "old")
	want("between the two moves", store.ErrMoved)
	if _, _, err := s.Get(t.Context(), "a/c/0", store.Request{}); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("without Beside: %v", err)
	}
	put("a/c/1", nil)
	want("in a folder without the metadata", store.ErrMoved)
	move("a", "partial")
	move("new", "a")
	want("after the swap", nil)
}
