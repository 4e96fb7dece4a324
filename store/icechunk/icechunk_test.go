package icechunk

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/store/icechunk/icechunktest"
	"github.com/zarrfs/zarrfs/store/storetest"
	"github.com/zarrfs/zarrfs/store/target"
)

type chunk = icechunktest.Chunk

func TestConformance(t *testing.T) {
	const margin = 100
	padded := func(data []byte) []byte {
		return slices.Concat(storetest.Noise(0, margin), data, storetest.Noise(0, margin))
	}
	virtual := func(f *fixture, data []byte) chunk {
		name := fmt.Sprintf("%x-%d", data[:min(len(data), 8)], len(data))
		if _, err := f.targets.Stat(t.Context(), name); err != nil {
			f.targets.Put(name, padded(data))
		}
		return chunk{URL: "s3://bucket/" + name, Offset: margin, Length: uint64(len(data))}
	}
	for name, kind := range map[string]struct {
		remote bool
		store  func(*fixture, []byte) chunk
	}{
		"inline": {false, func(_ *fixture, data []byte) chunk { return chunk{Inline: data} }},
		"native": {false, func(f *fixture, data []byte) chunk { return f.Native(data) }},
		"native at an offset": {true, func(f *fixture, data []byte) chunk {
			return chunk{File: f.Native(padded(data)).File, Offset: margin, Length: uint64(len(data))}
		}},
		"virtual":        {false, virtual},
		"remote virtual": {true, virtual},
	} {
		for format := 1; format <= 2; format++ {
			t.Run(fmt.Sprintf("%s, format %d", name, format), func(t *testing.T) {
				f := newFixture(format)
				f.holder.IsRemote, f.targets.IsRemote, f.Uncompressed = kind.remote, kind.remote, kind.remote
				f.Commit("main", icechunktest.Node{Group: true})
				subject, objects := &struct{ store.Snapshot }{f.open(t, "")}, map[string][]byte{}
				storetest.Conformance(t, storetest.Subject{Store: subject, ZarrOnly: true, Put: func(key string, data []byte) {
					objects[key] = data
					f.Commit("main", f.Nodes(maps.All(objects), func(data []byte) chunk { return kind.store(f, data) })...)
					subject.Snapshot = head(t, subject)
				}})
			})
		}
	}
}

func TestASnapshotStaysWhileItsBranchMoves(t *testing.T) {
	for format := 1; format <= 2; format++ {
		f := newFixture(format)
		f.commitVector(f.Native([]byte("kept")), f.Native([]byte("old")))
		first := f.open(t, "")
		before := f.holder.Counters.Requests.Load()
		if same := head(t, first); same != first || f.holder.Counters.Requests.Load()-before != int64(3-format) {
			t.Errorf("format %d: a branch at rest gave %s for %d requests", format, same.ID(), f.holder.Counters.Requests.Load()-before)
		}
		f.commitVector(f.Native([]byte("kept")), f.Native([]byte("new")))
		second := head(t, first)
		kept, old := storetest.Want(t, first, "v/c/0", store.Request{}, []byte("kept")), storetest.Want(t, first, "v/c/1", store.Request{}, []byte("old"))
		if changed := storetest.Want(t, second, "v/c/1", store.Request{}, []byte("new")); changed.Same(old) || second.Repository() != first.Repository() {
			t.Errorf("format %d: the new chunk has the version %s", format, changed.Version)
		}
		before = f.holder.Counters.Requests.Load()
		if info, err := second.Stat(t.Context(), "v/c/0"); err != nil || !info.Same(kept) || f.holder.Counters.Requests.Load() != before {
			t.Errorf("format %d: the untouched chunk is %+v, %v; it was %+v", format, info, err, kept)
		}
	}
}

func TestALostBranchIsAnError(t *testing.T) {
	f := newFixture(2)
	f.Commit("dev", icechunktest.Node{Group: true})
	s := f.open(t, "dev")
	for _, lose := range []func(){func() { f.SetRef("branch", "dev", "") }, func() { f.holder.Delete("repo") }} {
		lose()
		if _, err := s.Branch().Head(t.Context()); err == nil || errors.Is(err, store.ErrNotFound) {
			t.Errorf("Head: %v", err)
		}
	}
}

func TestTheRepoFileOutranksOldRefs(t *testing.T) {
	f := newFixture(1)
	f.commitVector(chunk{Inline: []byte("before")})
	s := f.open(t, "")
	f.Format = 2
	f.SetRef("tag", "migrated", s.ID())
	f.commitVector(chunk{Inline: []byte("after")})
	storetest.Want(t, head(t, s), "v/c/0", store.Request{}, []byte("after"))
	storetest.Want(t, f.open(t, "migrated"), "v/c/0", store.Request{}, []byte("before"))
	f.holder.Put("repo", []byte("lost"))
	f.wantRefusal(t, "", "repo: it does not begin as")
}

func TestRefNames(t *testing.T) {
	f := newFixture(1)
	first, second := f.Commit("main", icechunktest.Node{Group: true}), f.Commit("as S3 has it: é#", icechunktest.Node{Group: true})
	f.SetRef("tag", "main", second)
	f.wantRefusal(t, "main", "both a branch and a tag")
	for ref, want := range map[string]string{"": first, "branch:main": first, "tag:main": second, "as S3 has it: é#": second} {
		if got := f.open(t, ref).ID(); got != want {
			t.Errorf("%q is %s, want %s", ref, got, want)
		}
	}
}

func TestOtherStoresAreNoRepositories(t *testing.T) {
	for _, files := range []map[string]string{{}, {"repo": "<html>", "refs/branch.main/ref.json": "<html>"}} {
		f := newFixture(2)
		for key, text := range files {
			f.holder.Put(key, []byte(text))
		}
		_, err := f.tryOpen(t, "")
		if _, ok := errors.AsType[*NotRepositoryError](err); !ok || store.HoldsRepository(t.Context(), f.holder, "") {
			t.Errorf("%v: %v", files, err)
		}
	}
}

func TestBadFilesAreExplained(t *testing.T) {
	edited := func(at int, value byte) func(data, other []byte) []byte {
		return func(data, _ []byte) []byte { return slices.Replace(data, at, at+1, value) }
	}
	for words, spoil := range map[string]func(data, other []byte) []byte{
		"format 3":        edited(formatAt, 3),
		"file type 1":     edited(fileTypeAt, 1),
		"compression":     edited(compressionAt, 2),
		"decompressed":    edited(headerBytes, 0),
		"it calls itself": func(_, other []byte) []byte { return other },
	} {
		f := newFixture(2)
		other, _, _ := f.holder.Get(t.Context(), f.commitVector(chunk{Inline: []byte("other")}).Key, store.Request{})
		key := f.commitVector(chunk{Inline: []byte("sound")}).Key
		sound, _, _ := f.holder.Get(t.Context(), key, store.Request{})
		f.holder.Put(key, spoil(slices.Clone(sound), other))
		s := f.open(t, "")
		_ = storetest.WantFailure(t, s, "v/c/0", key, words)
		f.holder.Put(key, sound)
		storetest.Want(t, s, "v/c/0", store.Request{}, []byte("sound"))
	}
}

func TestBadReferencesAreExplained(t *testing.T) {
	f := newFixture(2)
	f.commitVector(chunk{}, chunk{URL: "s3://b/k", Offset: 1 << 62, Length: 1 << 62}, chunk{URL: "vcc://nowhere/k", Length: 1})
	for i, words := range []string{"does not say where", "bytes from offset", `named "nowhere"`} {
		_ = storetest.WantFailure(t, f.open(t, ""), fmt.Sprint("v/c/", i), words)
	}
	var unsorted []chunk
	for _, index := range []uint32{5, 4, 3, 2, 1} {
		unsorted = append(unsorted, chunk{Position: []uint32{index}, Inline: []byte{1}})
	}
	f.commitVector(unsorted...)
	_ = storetest.WantFailure(t, f.open(t, ""), "v/c/4", "out of order")
	f.Commit("main", icechunktest.Node{Path: "a/../b", Group: true})
	f.wantRefusal(t, "", "not a node's path")
}

func TestContainersByName(t *testing.T) {
	f := newFixture(1)
	f.targets.Put("2020/a", []byte("0123"))
	f.commitVector(chunk{URL: "vcc://archive/a", Offset: 1, Length: 2}, chunk{URL: "s3://bucket/2020/a", Length: 2}, chunk{Inline: []byte("in")})
	f.holder.Put("config.yaml", []byte(`
virtual_chunk_containers:
  old: {name: archive, url_prefix: gcs, store: !gcs {}}
  new: {name: archive, url_prefix: "s3://bucket/2020", store: !s3 {}}`))
	storetest.Want(t, f.open(t, ""), "v/c/0", store.Request{}, []byte("12"))

	f.holder.Put("config.yaml", []byte("virtual_chunk_containers: ["))
	s := f.open(t, "")
	_ = storetest.WantFailure(t, s, "v/c/0", "configuration", "yaml")
	_ = storetest.WantFailure(t, s, "v/c/1", "configuration", "yaml")
	storetest.Want(t, s, "v/c/2", store.Request{}, []byte("in"))
	if d, err := s.Describe(t.Context()); err != nil || !strings.Contains(d.Error, "yaml") {
		t.Errorf("%+v, %v", d, err)
	}
}

// cachingProxy gives damaged manifests until it is asked to reload, and cannot list.
type cachingProxy struct{ store.Store }

func (p cachingProxy) Get(ctx context.Context, key string, request store.Request) ([]byte, store.Info, error) {
	data, info, err := p.Store.Get(ctx, key, request)
	if len(data) > headerBytes && !request.Reload {
		clear(data[headerBytes:])
	}
	return data, info, err
}

func (cachingProxy) Remote() bool { return true }

func (cachingProxy) List(context.Context, string) iter.Seq2[store.Entry, error] {
	return func(yield func(store.Entry, error) bool) { yield(store.Entry{}, store.ErrCannotList) }
}

func TestBehindACachingWebServer(t *testing.T) {
	f := newFixture(1)
	f.commitVector(chunk{Inline: []byte("sound")})
	f.SetRef("tag", "v1", f.open(t, "").ID())
	refs, err := Find(t.Context(), cachingProxy{f.holder}, Options{Cache: NewCache(f.budget), Targets: bucket{}})
	if err != nil {
		t.Fatal(err)
	}
	s, err := refs.Open(t.Context(), "v1")
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	storetest.Want(t, s, "v/c/0", store.Request{}, []byte("sound"))
	if d, err := s.Describe(t.Context()); err != nil || !d.Unlisted || len(d.Refs) != 2 {
		t.Errorf("%+v, %v", d, err)
	}
}

func TestATargetWithoutAChecksumGivesItsVersion(t *testing.T) {
	f := newFixture(2)
	f.targets.Put("k", []byte("old"))
	f.commitVector(chunk{URL: "s3://b/k", Length: 3})
	s := f.open(t, "")
	old := storetest.Want(t, s, "v/c/0", store.Request{}, []byte("old"))
	f.targets.Put("k", []byte("new"))
	time.Sleep(target.LocalTrust)
	if _, _, err := s.Get(t.Context(), "v/c/0", store.Request{Offset: 1, IfVersion: old.Version}); !errors.Is(err, store.ErrChanged) {
		t.Errorf("a part of a replaced target: %v", err)
	}
}
