package icechunk

import (
	"context"
	"errors"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/zarrfs/zarrfs/store"
)

// List implements store.Store. Chunks are listed under the default key encoding.
func (s *Snapshot) List(ctx context.Context, folder string) iter.Seq2[store.Entry, error] {
	return func(yield func(store.Entry, error) bool) {
		stopped := false
		err := s.list(ctx, strings.TrimSuffix(folder, "/"), func(name string, isFolder bool) bool {
			stopped = stopped || !yield(store.Entry{Name: name, Folder: isFolder}, nil)
			return !stopped
		})
		if err != nil && !stopped {
			yield(store.Entry{}, err)
		}
	}
}

func (s *Snapshot) list(ctx context.Context, folder string, emit func(name string, isFolder bool) bool) error {
	h, err := s.repository.hierarchy(ctx, s.id)
	if err = errors.Join(store.CheckKey(folder), err); err != nil {
		return err
	}
	if h.node(folder) != nil && !emit(documentName, false) {
		return nil
	}
	a, rest := h.arrayAround(folder)
	if a == nil {
		h.children(store.Prefix(folder), func(name string) bool { return emit(name, true) })
		return nil
	}
	start, ok := parseIndices(rest)
	switch {
	case a.err != nil:
		return snapshotFile.blame(s.id, a.err)
	case rest == "":
		if len(a.extents) > 0 {
			emit("c", a.rank > 0)
		}
		return nil
	case !ok || len(start) >= a.rank || !strings.HasPrefix(rest+"/", "c/"):
		return nil
	}
	indices, err := s.repository.indicesAfter(ctx, a, start)
	for _, index := range indices {
		if !emit(strconv.FormatUint(uint64(index), 10), len(start)+1 < a.rank) {
			break
		}
	}
	return err
}

// indicesAfter returns the indices that follow the start of a position in any chunk of an array.
func (r *repository) indicesAfter(ctx context.Context, a *array, start []uint32) ([]uint32, error) {
	var holding []*extent
	a.extents.visit(start, func(e *extent) { holding = append(holding, e) })
	found := map[uint32]bool{}
	for _, e := range holding {
		m, err := r.manifest(ctx, e.manifest)
		if err != nil {
			return nil, err
		}
		indices, err := m.indicesAfter(a, start)
		if err != nil {
			return nil, manifestFile.blame(e.manifest, err)
		}
		for _, index := range indices {
			if e.own[len(start):].holds([]uint32{index}) {
				found[index] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(found)), nil
}
