package icechunk

import (
	"context"
	"fmt"
	"path"
	"strconv"
	"strings"

	"github.com/zarrfs/zarrfs/store"
)

const documentName = "zarr.json"

// Snapshot is the keys of one commit, as a store.Snapshot. It holds no file itself, so that the Cache
// alone decides what stays in memory.
type Snapshot struct {
	repository *repository
	id         objectID
	ref        Ref
	branch     *branch // nil unless the ref is a branch
}

// ID implements store.Snapshot.
func (s *Snapshot) ID() string { return s.id.String() }

// Repository implements store.Snapshot.
func (s *Snapshot) Repository() any { return s.repository }

// Branch implements store.Snapshot.
func (s *Snapshot) Branch() store.Branch {
	if s.branch == nil {
		return nil
	}
	return s.branch
}

// Remote implements store.Store. A local repository may still have its chunks far away.
func (s *Snapshot) Remote() bool { return s.repository.remote }

// Close implements store.Store. It closes the repository, and so all of its snapshots.
func (s *Snapshot) Close() error { return s.repository.close() }

// Get implements store.Store.
func (s *Snapshot) Get(ctx context.Context, key string, request store.Request) (data []byte, info store.Info, err error) {
	at, err := s.locate(ctx, key)
	if err == nil && at.native {
		data, info, err = s.repository.getNative(ctx, at, request)
	} else if err == nil {
		data, info, err = s.repository.virtual.Get(ctx, at.Reference, request)
	}
	if err != nil {
		return nil, store.Info{}, fmt.Errorf("%s: %w", key, err)
	}
	return data, info, nil
}

// Stat implements store.Store. Only a virtual chunk without an ETag costs a request.
func (s *Snapshot) Stat(ctx context.Context, key string) (info store.Info, err error) {
	at, err := s.locate(ctx, key)
	if err == nil && at.native {
		info = at.nativeInfo()
	} else if err == nil {
		info, err = s.repository.virtual.Stat(ctx, at.Reference)
	}
	if err != nil {
		return store.Info{}, fmt.Errorf("%s: %w", key, err)
	}
	return info, nil
}

// nativeInfo gives a version that outlasts commits, because a chunk file is never rewritten.
func (at location) nativeInfo() store.Info {
	return store.Info{Size: at.Length, Version: at.file.String() + ":" + strconv.FormatInt(at.Offset, 10) + ":" + strconv.FormatInt(at.Length, 10)}
}

func (r *repository) getNative(ctx context.Context, at location, request store.Request) ([]byte, store.Info, error) {
	info := at.nativeInfo()
	offset, length, err := request.Resolve(info)
	if err != nil || length == 0 {
		return []byte{}, info, err
	}
	key := "chunks/" + at.file.String()
	request.Offset, request.Length, request.IfVersion = at.Offset+offset, length, ""
	data, file, err := r.holder.Get(ctx, key, request)
	switch {
	case err != nil:
		return nil, info, lost(err)
	case file.Size < at.Offset+at.Length:
		return nil, info, lost(fmt.Errorf("%s has %d bytes, too few for %d from offset %d", key, file.Size, at.Length, at.Offset))
	}
	return data, info, nil
}

// locate returns store.ErrNotFound only where the snapshot and its manifests say that there is no such key.
func (s *Snapshot) locate(ctx context.Context, key string) (at location, err error) {
	if err := store.CheckKey(key); err != nil {
		return at, err
	}
	h, err := s.repository.hierarchy(ctx, s.id)
	if err != nil {
		return at, err
	}
	if folder, name := path.Split(key); name == documentName {
		n := h.node(strings.TrimSuffix(folder, "/"))
		if n == nil {
			return at, store.ErrNotFound
		}
		err := catch(func() { at = inline(n.table.Bytes(nodeDocument, maxValueBytes)) })
		return at, snapshotFile.blame(s.id, err)
	}
	a, rest := h.arrayAround(key)
	if a == nil {
		return at, store.ErrNotFound
	}
	indices, ok := parseIndices(rest)
	switch {
	case !ok || rest == "":
		return at, store.ErrNotFound
	case a.err != nil:
		return at, snapshotFile.blame(s.id, a.err)
	case a.rank == 0 && rest == "0": // as the key encoding "v2" spells it
		indices = nil
	case len(indices) != a.rank:
		return at, fmt.Errorf("the key has %d indices, and the snapshot gives its array %d axes", len(indices), a.rank)
	}
	return s.repository.locateChunk(ctx, a, indices)
}

// parseIndices reads the part of a chunk's key that follows its array's path. Icechunk knows chunks by
// their indices, whatever key encoding zarr.json names, so every encoding must find them.
func parseIndices(rest string) (indices []uint32, ok bool) {
	if rest == "c" || rest == "" {
		return nil, true
	}
	if strings.HasPrefix(rest, "c/") || strings.HasPrefix(rest, "c.") {
		rest = rest[2:]
	}
	indices = make([]uint32, 0, 8)
	for number := range strings.SplitSeq(strings.ReplaceAll(rest, ".", "/"), "/") {
		index, err := strconv.ParseUint(number, 10, 32)
		if err != nil {
			return nil, false
		}
		indices = append(indices, uint32(index))
	}
	return indices, true
}

func (r *repository) locateChunk(ctx context.Context, a *array, indices []uint32) (location, error) {
	e := a.extents.find(indices)
	if e == nil {
		return location{}, store.ErrNotFound
	}
	m, err := r.manifest(ctx, e.manifest)
	if err != nil {
		return location{}, err
	}
	at, found, err := m.find(a, indices)
	switch {
	case err != nil:
		return at, manifestFile.blame(e.manifest, err)
	case !found:
		return at, store.ErrNotFound
	}
	at.URL, err = r.config.Load().expand(at.URL)
	return at, err
}
