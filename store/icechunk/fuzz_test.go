package icechunk

import (
	"bytes"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/zarrfs/zarrfs/store/icechunk/internal/flat"
)

// unmetered compresses pages or not, as it is told.
type unmetered bool

func (u unmetered) Tight() bool { return bool(u) }

func (unmetered) Charge(int64) error { return nil }

// seedBuffers calls add with the flatbuffer of each file that Icechunk wrote under a prefix.
func seedBuffers(f *testing.F, prefix string, add func([]byte)) {
	decoder, _ := zstd.NewReader(nil)
	defer decoder.Close()
	for _, name := range writtenRepositories {
		for key, data := range filesOf(f, name) {
			if strings.HasPrefix(key, prefix) {
				plain, err := decoder.DecodeAll(data[headerBytes:], nil)
				if err != nil {
					f.Fatal(err)
				}
				add(plain)
			}
		}
	}
}

// fuzzBuffers checks that reading any flatbuffer ends, with nothing worse than an error.
func fuzzBuffers(f *testing.F, prefix string, read func(*testing.T, *flat.Buffer)) {
	seedBuffers(f, prefix, func(data []byte) { f.Add(data) })
	f.Fuzz(func(t *testing.T, data []byte) {
		buffer, err := flat.Read(bytes.NewReader(data), unmetered(false))
		if err != nil {
			t.Fatal(err)
		}
		_ = catch(func() { read(t, buffer) })
	})
}

func FuzzRepoFile(f *testing.F) {
	fuzzBuffers(f, repoKey, func(t *testing.T, buffer *flat.Buffer) {
		for _, ref := range parseRepoFile(buffer).refs {
			if _, ok := parseID(ref.Snapshot); !ok {
				t.Errorf("%+v has no valid ID", ref)
			}
		}
	})
}

func FuzzSnapshot(f *testing.F) {
	fuzzBuffers(f, "snapshots/", func(t *testing.T, buffer *flat.Buffer) {
		var charged int64
		h := parseHierarchy(buffer, objectIDAt(buffer.Root(), ownID), func(bytes int64) { charged += bytes })
		if charged > 40*buffer.Size() {
			t.Errorf("%d bytes make an index of %d", buffer.Size(), charged)
		}
		for _, n := range h.nodes {
			if h.node(n.path) == nil {
				t.Errorf("%q is not found", n.path)
			}
			h.children(n.path+"/", func(string) bool { return true })
			if a, _ := h.arrayAround(n.path + "/c"); a != nil && a.err == nil {
				a.extents.find(make([]uint32, a.rank))
			}
			n.table.Bytes(nodeDocument, maxValueBytes)
		}
	})
}

func FuzzManifest(f *testing.F) {
	fuzzBuffers(f, "manifests/", func(t *testing.T, buffer *flat.Buffer) {
		m := parseManifest(buffer, objectIDAt(buffer.Root(), ownID), func(int64) {})
		for i := range min(m.arrays.Len, 4) {
			refs := m.arrays.Table(i).Tables(arrayManifestRefs)
			for j := range min(refs.Len, 64) {
				a := &array{id: nodeIDAt(m.arrays.Table(i), arrayManifestNode), rank: min(refs.Table(j).Vector(chunkPosition, 4).Len, maxRank)}
				at, found, err := m.find(a, new(position).read(refs.Table(j), a.rank))
				if found && err == nil && (at.Offset < 0 || at.Offset+at.Length < at.Offset) {
					t.Errorf("a reference is to %+v", at)
				}
				if j == 0 && a.rank > 0 {
					_, _ = m.indicesAfter(a, nil)
				}
			}
		}
	})
}

func FuzzConfig(f *testing.F) {
	f.Add(filesOf(f, "format1")["config.yaml"])
	seedBuffers(f, repoKey, func(data []byte) {
		buffer, _ := flat.Read(bytes.NewReader(data), unmetered(true))
		f.Add(buffer.Root().Bytes(repoConfig, maxSettingBytes))
	})
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, settings := range []*config{parseYAMLConfig(data), parseFlexConfig(data)} {
			for _, c := range settings.containers {
				if found := settings.containerOf(c.Prefix); found.Prefix != c.Prefix {
					t.Errorf("%q is in the container %q", c.Prefix, found.Prefix)
				}
			}
		}
	})
}

// FuzzFile covers the header and the decompression.
func FuzzFile(f *testing.F) {
	f.Add(filesOf(f, "format2")[repoKey])
	f.Fuzz(func(t *testing.T, data []byte) {
		repository := newFixture(2)
		repository.holder.Put(repoKey, data)
		if _, err := repository.tryOpen(t, ""); err == nil || borrowed(repository.budget) != 0 {
			t.Errorf("a repository without snapshots gives %v, and keeps %d bytes", err, borrowed(repository.budget))
		}
	})
}
