// Package icechunktest writes Icechunk repositories for tests and benchmarks: those that are too large
// to keep, that change while they are read, or that Icechunk's own writer does not make. It shares no
// code with the reader.
package icechunktest

import (
	"bytes"
	"fmt"
	"iter"
	"maps"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/klauspost/compress/zstd"
)

// Repository is a repository that is being written. Set its exported fields before use.
type Repository struct {
	// Format is 1 or 2.
	Format int
	// Put stores one object.
	Put          func(key string, data []byte)
	Uncompressed bool

	ids       int
	encoder   *zstd.Encoder
	snapshots []string
	refs      map[string]string // by "branch.NAME" or "tag.NAME"
}

// Chunk is a reference. It has one of Inline, File and URL.
type Chunk struct {
	Position       []uint32
	Inline, File   []byte
	URL, ETag      string
	Offset, Length uint64
	Seconds        uint32
}

// Manifest is a manifest that has been written, with the box that it covers.
type Manifest struct {
	// Key is the manifest's key in the repository.
	Key    string
	id     []byte
	ranges []uint32
	size   uint64
	count  uint32
}

// Node is a group, or else an array.
type Node struct {
	Path      string
	Document  []byte
	Group     bool
	Rank      int
	Manifests []Manifest
}

// Native writes a chunk file. Equal bytes get the same file, as do the chunks that a commit leaves alone.
func (r *Repository) Native(data []byte) Chunk {
	id := idOf(data, 12)
	r.Put("chunks/"+crockford.EncodeToString(id), data)
	return Chunk{File: id, Length: uint64(len(data))}
}

// Manifest writes the references of the array at a path, which come in order of position.
func (r *Repository) Manifest(array string, chunks iter.Seq[Chunk]) Manifest {
	b, m := newBuilder(), Manifest{id: r.newID()}
	var refs []offset
	for c := range chunks {
		if m.ranges == nil {
			m.ranges = slices.Repeat([]uint32{math.MaxUint32, 0}, len(c.Position))
		}
		for axis, index := range c.Position {
			m.ranges[2*axis], m.ranges[2*axis+1] = min(m.ranges[2*axis], index), max(m.ranges[2*axis+1], index+1)
		}
		var inline offset
		if c.Inline != nil {
			inline = b.CreateByteVector(c.Inline)
		}
		refs = append(refs, b.table(b.words(c.Position, 1), inline, c.Offset, c.Length, c.File, b.text(c.URL), b.text(c.ETag), c.Seconds))
	}
	arrays := b.tables([]offset{b.table(idOf([]byte(array), 8), b.tables(refs))})
	data := r.file(manifestFile, b, b.table(m.id, arrays))
	m.Key, m.size, m.count = "manifests/"+crockford.EncodeToString(m.id), uint64(len(data)), uint32(len(refs))
	r.Put(m.Key, data)
	return m
}

// Nodes makes nodes of the objects of a plain Zarr store, with a manifest for each array. store says
// where a chunk's bytes go. An array that has chunks need not have a zarr.json.
func (r *Repository) Nodes(objects iter.Seq2[string, []byte], store func(data []byte) Chunk) []Node {
	documents, chunks := map[string][]byte{}, map[string][]Chunk{}
	for key, data := range objects {
		if path.Base(key) == "zarr.json" {
			documents[strings.TrimSuffix(strings.TrimSuffix(key, "zarr.json"), "/")] = data
			continue
		}
		c, rooted := store(data), "/"+key+"/"
		cut := strings.LastIndex(rooted, "/c/")
		for number := range strings.FieldsFuncSeq(rooted[cut+3:], func(r rune) bool { return r == '/' }) {
			index, _ := strconv.Atoi(number)
			c.Position = append(c.Position, uint32(index))
		}
		array := strings.TrimPrefix(rooted[:cut], "/")
		chunks[array] = append(chunks[array], c)
	}
	var nodes []Node
	for array, all := range chunks {
		slices.SortFunc(all, func(a, b Chunk) int { return slices.Compare(a.Position, b.Position) })
		manifests := []Manifest{r.Manifest(array, slices.Values(all))}
		nodes = append(nodes, Node{Path: array, Document: documents[array], Rank: len(all[0].Position), Manifests: manifests})
		delete(documents, array)
	}
	for group, document := range documents {
		nodes = append(nodes, Node{Path: group, Document: document, Group: true})
	}
	return nodes
}

// Commit writes a snapshot, moves a branch to it, and returns its ID. The snapshot's own copy of each
// array's shape has the right rank, and the largest lengths.
func (r *Repository) Commit(branch string, nodes ...Node) string {
	const array, group, microseconds = uint8(1), uint8(2), uint64(1_700_000_000_000_000)
	b, id := newBuilder(), r.newID()
	var tables []offset
	var manifests []Manifest
	for _, n := range slices.SortedFunc(slices.Values(nodes), func(a, b Node) int { return strings.Compare(a.Path, b.Path) }) {
		kind, data := group, b.table()
		if !n.Group {
			kind, data = array, r.arrayTable(b, n)
		}
		tables = append(tables, b.table(idOf([]byte(n.Path), 8), b.text("/"+n.Path), b.CreateByteVector(n.Document), kind, data))
		manifests = append(manifests, n.Manifests...)
	}
	slices.SortFunc(manifests, func(a, b Manifest) int { return bytes.Compare(a.id, b.id) })
	var sizes []offset
	for _, m := range manifests {
		sizes = append(sizes, b.table(m.id, m.size, m.count))
	}
	root := b.table(id, nil, b.tables(tables), microseconds, b.text("a test's commit"), b.tables(nil), b.words(nil, 8), b.tables(sizes))
	name := crockford.EncodeToString(id)
	r.Put("snapshots/"+name, r.file(snapshotFile, b, root))
	r.snapshots = append(r.snapshots, name)
	r.SetRef("branch", branch, name)
	return name
}

func (r *Repository) arrayTable(b builder, n Node) offset {
	var refs []offset
	for _, m := range n.Manifests {
		refs = append(refs, b.table(m.id, b.words(m.ranges, 2)))
	}
	if r.Format == 1 {
		return b.table(b.words(slices.Repeat([]uint32{math.MaxUint32, 0, 1, 0}, n.Rank), 4), nil, b.tables(refs))
	}
	shape := slices.Repeat([]offset{b.table(uint64(math.MaxUint32), uint32(math.MaxUint32))}, n.Rank)
	return b.table(b.words(nil, 4), nil, b.tables(refs), b.tables(shape))
}

// SetRef points a "branch" or a "tag" at a snapshot. In format 2, the snapshot "" deletes the ref.
func (r *Repository) SetRef(kind, name, snapshot string) {
	if r.Format == 1 {
		r.Put("refs/"+kind+"."+name+"/ref.json", fmt.Appendf(nil, `{"snapshot":%q}`, snapshot))
		return
	}
	if r.refs == nil {
		r.refs = map[string]string{}
	}
	r.refs[kind+"."+name] = snapshot
	slices.Sort(r.snapshots)
	b, refs := newBuilder(), map[string][]offset{}
	for _, key := range slices.Sorted(maps.Keys(r.refs)) {
		if index := slices.Index(r.snapshots, r.refs[key]); index >= 0 {
			kind, name, _ := strings.Cut(key, ".")
			refs[kind] = append(refs[kind], b.table(b.text(name), uint32(index)))
		}
	}
	var summaries []offset
	for _, snapshot := range r.snapshots {
		const noParent = uint32(math.MaxUint32)
		id, _ := crockford.DecodeString(snapshot)
		summaries = append(summaries, b.table(id, noParent, nil, b.text("a test's commit")))
	}
	none := b.tables(nil)
	r.Put("repo", r.file(repoFile, b, b.table(uint8(2), b.tables(refs["tag"]), b.tables(refs["branch"]), none, b.tables(summaries), b.table(), nil, none)))
}
