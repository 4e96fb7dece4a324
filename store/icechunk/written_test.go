package icechunk

import (
	"encoding/json"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/store/storetest"
)

var writtenRepositories = []string{"format1", "format2"}

// answer is what make_repositories.mjs stored under one ref.
type answer struct {
	Ref
	Keys map[string][]byte
}

func answersOf(t testing.TB, name string) (answers []answer) {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name + ".json")
	if err = errors.Join(err, json.Unmarshal(data, &answers)); err != nil {
		t.Fatal(err)
	}
	return answers
}

func TestEveryRefHoldsWhatIcechunkStored(t *testing.T) {
	for _, name := range writtenRepositories {
		f := written(t, name)
		for _, want := range answersOf(t, name) {
			for _, ref := range []string{want.Name, want.Kind + ":" + want.Name, want.Snapshot, strings.ToLower(want.Snapshot)} {
				s := f.open(t, ref)
				if moves := want.Kind == KindBranch && strings.HasSuffix(ref, want.Name); s.ID() != want.Snapshot || (s.Branch() != nil) != moves {
					t.Errorf("%s, %s: snapshot %s on the branch %v, want %s", name, ref, s.ID(), s.Branch(), want.Snapshot)
				}
				var keys []string
				if err := walk(t.Context(), s, "", func(key string) {
					keys = append(keys, key)
					storetest.Want(t, s, key, store.Request{}, want.Keys[key])
				}); err != nil {
					t.Fatal(err)
				}
				if slices.Sort(keys); !slices.Equal(keys, slices.Sorted(maps.Keys(want.Keys))) {
					t.Errorf("%s, %s: the keys are %q", name, ref, keys)
				}
			}
		}
	}
}

func TestUnwrittenChunksAreAbsent(t *testing.T) {
	for _, name := range writtenRepositories {
		s := written(t, name).open(t, "")
		// In turn: within a box, between boxes, deleted, of a replaced array, past the last reference, of a group.
		for _, key := range []string{"a/b/c/1", "split/c/2/5", "split/c/1/1", "a-b/c/0", "virtual/c/39", "empty/c/0", "a/b/.zarray"} {
			if _, _, err := s.Get(t.Context(), key, store.Request{}); !errors.Is(err, store.ErrNotFound) {
				t.Errorf("%s, %s: %v, want ErrNotFound", name, key, err)
			}
		}
	}
}

func TestEveryKeyEncodingFindsAChunk(t *testing.T) {
	s, keys := written(t, "format2").open(t, ""), answersOf(t, "format2")[0].Keys
	for key, usual := range map[string]string{
		"split/c.0.10": "split/c/0/10", "split/0.10": "split/c/0/10", "split/0/10": "split/c/0/10", "scalar/0": "scalar/c", "a/0/0": "a/0/c/0",
	} {
		storetest.Want(t, s, key, store.Request{}, keys[usual])
	}
	_ = storetest.WantFailure(t, s, "split/c/0", "1 indices", "2 axes")
}

func TestUnknownRefsAreRefused(t *testing.T) {
	for _, name := range writtenRepositories {
		f := written(t, name)
		for _, ref := range []string{"gone", "absent", "tag:main", "../branch.main", "a/b"} {
			f.wantRefusal(t, ref, `it has "main", "wörk #1", "100% [é]"`)
		}
		f.wantRefusal(t, "00000000000000000000", "snapshots/00000000000000000000")
		f.wantRefusal(t, "1CECHNKREP0F1RSTCMT0", "no groups or arrays")
	}
}

func TestRecordedChecksAreRead(t *testing.T) {
	for _, name := range writtenRepositories {
		f := written(t, name)
		f.isCopy, f.targets.IsRemote = false, true
		s := f.open(t, "")
		_ = storetest.WantFailure(t, s, "checked/c/0", `"recorded"`)
		_ = storetest.WantFailure(t, s, "checked/c/1", "2020-02-02T00:00:00Z")
		if !s.Remote() {
			t.Errorf("%s: a local repository of remote chunks is not remote", name)
		}
		if s.Branch().Remote() {
			t.Errorf("%s: the branch of a local repository has the ttl of a remote one", name)
		}
	}
}

func TestContainersAreRead(t *testing.T) {
	for _, name := range writtenRepositories {
		settings := written(t, name).open(t, "").repository.config.Load()
		for _, want := range []Container{
			{Prefix: "s3://granules/", Kind: "s3", Region: "eu-west-2"},
			{Prefix: "s3://granules/private/", Kind: "s3_compatible", Region: "here", Endpoint: "http://127.0.0.1:9"},
			{Prefix: "tigris://granules/", Kind: "tigris"},
			{Prefix: "gcs://granules/", Kind: "gcs"},
			{Prefix: "az://granules/", Kind: "azure", Account: "archive"},
			{Prefix: "http://127.0.0.1:9/granules/", Kind: "http"},
			{Prefix: "file:///granules/", Kind: "local_file_system"},
		} {
			if got := settings.containerOf(want.Prefix + "x"); got != want {
				t.Errorf("%s: got %+v, want %+v (%v)", name, got, want, settings.err)
			}
		}
	}
}

func TestDescription(t *testing.T) {
	for i, name := range writtenRepositories {
		var refs []Ref
		for _, a := range answersOf(t, name) {
			refs = append(refs, a.Ref)
		}
		d, err := written(t, name).open(t, refs[1].Name).Describe(t.Context())
		if err != nil || d.Format != i+1 || d.Ref != refs[1] || d.Message != "aside" || d.Time.Year() < 2026 || !slices.Equal(d.Refs, refs) || !slices.Contains(d.Targets, Place{"s3://granules/private/", "http://127.0.0.1:9"}) {
			t.Errorf("%s: %+v, %v", name, d, err)
		}
	}
}

// Whichever file is lost or cut short, a key gives its bytes or a failure, and never the fill value.
func TestLossIsNeverAbsence(t *testing.T) {
	for _, name := range writtenRepositories {
		want := answersOf(t, name)[0].Keys
		failures := 0
		for file, data := range filesOf(t, name) {
			for _, keep := range []int{-1, 0, min(headerBytes, len(data)-1), len(data) - 1} {
				f := written(t, name)
				if f.holder.Delete(file); keep >= 0 {
					f.holder.Put(file, data[:keep])
				}
				s, err := f.tryOpen(t, "")
				if err != nil {
					continue
				}
				for key, stored := range want {
					got, _, err := s.Get(t.Context(), key, store.Request{})
					if errors.Is(err, store.ErrNotFound) || err == nil && !slices.Equal(got, stored) {
						t.Errorf("%s with %d bytes of %s: %s gives %x, %v", name, keep, file, key, got, err)
					} else if err != nil {
						failures++
					}
				}
			}
		}
		if failures == 0 {
			t.Errorf("%s: no loss was noticed", name)
		}
	}
}
