package zarrcore

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/zarrcore/grid"
	"github.com/zarrfs/zarrfs/zarrcore/internal/load"
)

// Verdict reports on some chunks: either a bad one, or a number of sound and of absent ones.
// The chunks of a sharded array are its sub-chunks.
type Verdict struct {
	Key            string
	Stored, Absent int64
	Err            error
}

// ChunkCount is the number of chunks that Verify reports on.
func (s *Stored) ChunkCount() int64 {
	counts := s.GridShape()
	if s.Meta.ShardShape == nil {
		return grid.Product(counts)
	}
	for axis, length := range s.Meta.Shape {
		counts[axis] = 0
		for index := int64(0); index < length; counts[axis]++ {
			index += min(s.loaded.ChunkSpan(axis, index).Edge, length-index)
		}
	}
	return grid.Product(counts)
}

// Verify decodes every stored chunk, in parallel. The calls of progress do not overlap.
func (s *Stored) Verify(ctx context.Context, progress func(Verdict)) error {
	const objectsInFlight = 64
	var mu sync.Mutex
	reported := int64(0)
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(objectsInFlight)
	reading, array := NewReading(groupCtx), s.Array()
	err := s.eachObject(groupCtx, func(position []int64) {
		group.Go(func() error {
			verdicts, err := s.verifyObject(reading, array, position)
			mu.Lock()
			defer mu.Unlock()
			for _, verdict := range verdicts {
				if reported += verdict.Stored + verdict.Absent; verdict.Err != nil {
					reported++
				}
				progress(verdict)
			}
			return err
		})
	})
	if failure := group.Wait(); failure != nil || err != nil {
		return errors.Join(failure, err)
	}
	if unlisted := s.ChunkCount() - reported; unlisted > 0 {
		progress(Verdict{Absent: unlisted})
	}
	return nil
}

func (s *Stored) verifyObject(r *Reading, array *Array, position []int64) ([]Verdict, error) {
	var mu sync.Mutex
	// A chunk may be read in several blocks, and is bad if any of them is.
	failures, stored := map[int64]error{}, map[int64]bool{}
	inspect := func(p *piece, e *load.Entry, err error) {
		chunk := s.loaded.ChunkNumber(p.unitBox().Start)
		mu.Lock()
		defer mu.Unlock()
		if err != nil {
			failures[chunk] = err
		} else {
			stored[chunk] = e.Data != nil
		}
	}
	err := r.Gather(0, func(b *Batch) error {
		box := s.ObjectBox(position).ClippedTo(s.Meta.Shape)
		s.cover(b, regionOf(box, &target{inspect: inspect}, nil, &purpose{interest: b.interestIn(array)}))
		return nil
	})
	if err != nil {
		return nil, err
	}
	sound := Verdict{Key: s.loaded.ObjectKey(position)}
	var verdicts []Verdict
	for _, chunk := range slices.Sorted(maps.Keys(failures)) {
		delete(stored, chunk)
		verdict := Verdict{Key: sound.Key, Err: failures[chunk]}
		if named, ok := errors.AsType[*ChunkError](verdict.Err); ok {
			verdict.Key, verdict.Err = named.Key, named.Err
		}
		verdicts = append(verdicts, verdict)
	}
	for _, isStored := range stored {
		if isStored {
			sound.Stored++
		} else {
			sound.Absent++
		}
	}
	return append(verdicts, sound), nil
}

// eachObject visits every position that may hold an object. A large grid may be nearly empty, so
// there the store's listing is used if it has one.
func (s *Stored) eachObject(ctx context.Context, visit func(position []int64)) error {
	const smallGrid = 1024
	counts := s.GridShape()
	if grid.Product(counts) > smallGrid {
		if err := s.eachListed(ctx, "", counts, visit); !errors.Is(err, store.ErrCannotList) {
			return err
		}
	}
	for i := int64(0); i < grid.Product(counts) && ctx.Err() == nil; i++ {
		for box := range Boxes(counts, i, i+1) {
			visit(box.Start)
		}
	}
	return ctx.Err()
}

func (s *Stored) eachListed(ctx context.Context, folder string, counts []int64, visit func([]int64)) error {
	for found, err := range s.loaded.Source.Store.List(ctx, path.Join(s.loaded.Path(), folder)) {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		key := path.Join(folder, found.Name)
		if position, ok := s.parseKey(key, counts); ok {
			visit(position)
		} else if found.Folder {
			if err := s.eachListed(ctx, key, counts, visit); err != nil {
				return err
			}
		}
	}
	return nil
}

// parseKey gives the position that a key names, if it lies within the grid.
func (s *Stored) parseKey(key string, counts []int64) ([]int64, bool) {
	for _, spelling := range s.loaded.Spellings() {
		position, ok := spelling.Parse(key, len(counts))
		for axis := 0; ok && axis < len(counts); axis++ {
			ok = position[axis] < counts[axis]
		}
		if ok {
			return position, true
		}
	}
	return nil, false
}
