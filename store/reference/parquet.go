package reference

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"path"
	"strings"
	"sync/atomic"

	"github.com/zarrfs/zarrfs/cache"
	"github.com/zarrfs/zarrfs/internal/allowance"
	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/store/target"
)

const (
	manifestKey = ".zmetadata"
	// sampledArrays is how many arrays are looked into, at opening, to learn where the targets are.
	sampledArrays = 8
)

type partitionID struct {
	catalogue *parquetCatalogue
	key       string
}

// IsParquet reports whether a folder holds references in the Parquet layout.
func IsParquet(ctx context.Context, folder store.Store) (bool, error) {
	p, err := file[bool]{budget: allowance.FromContext(ctx), holder: folder, key: manifestKey, parse: hasRecordSize}.read(ctx, false)
	if errors.Is(err, store.ErrNotFound) || errors.Is(err, store.ErrDenied) {
		return false, nil
	}
	return p.content, err
}

// OpenParquet reads the references in a folder, which the caller keeps open and closes. Each
// Parquet file is read when one of its keys is, and kept in partitions, which all sources share.
func OpenParquet(ctx context.Context, folder store.Store, targets target.Resolver, partitions *cache.Memo) (store.Store, error) {
	c := &parquetCatalogue{file: newResident(allowance.FromContext(ctx), folder, manifestKey, parseManifest, (*manifest).bytes), partitions: partitions}
	m, err := c.manifest(ctx)
	if err != nil {
		return nil, err
	}
	if !folder.Remote() {
		c.sample(ctx, m.content)
	}
	return &referenceStore{c, folder, target.NewReader(targets)}, nil
}

type parquetCatalogue struct {
	file       resident[manifest]
	partitions *cache.Memo
	remote     atomic.Bool
}

func (c *parquetCatalogue) manifest(ctx context.Context) (*parsed[*manifest], error) {
	m, err := c.file.current(ctx)
	if err != nil {
		return nil, fmt.Errorf("%s of Parquet references: %w", manifestKey, store.NotAbsence(err))
	}
	return m, nil
}

// sample leaves a damaged file to fail the reads that need it.
func (c *parquetCatalogue) sample(ctx context.Context, m *manifest) {
	for _, array := range m.order[:min(len(m.order), sampledArrays)] {
		if p, err := c.partition(ctx, array, 0); err == nil && len(p.content.urls) > 0 {
			return
		}
	}
}

func (c *parquetCatalogue) hasRemoteTargets() bool { return c.remote.Load() }

func (c *parquetCatalogue) partition(ctx context.Context, array string, number int64) (*parsed[*partition], error) {
	const memoryPerByte = 32 // Columns of references compress well.
	key := fmt.Sprintf("%srefs.%d.parq", store.Prefix(array), number)
	f := file[*partition]{c.file.budget, c.file.holder, key, parsePartition, memoryPerByte}
	p, err := f.currentIn(ctx, c.partitions, partitionID{c, key}, (*partition).bytes)
	if errors.Is(err, store.ErrNotFound) {
		// Writers make no file where no chunk is stored.
		return &parsed[*partition]{content: &partition{}}, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reference file %s: %w", key, store.NotAbsence(err))
	}
	if p.content.remote {
		c.remote.Store(true)
	}
	return p, nil
}

func (c *parquetCatalogue) find(ctx context.Context, key string) (reference, bool, error) {
	state, err := c.manifest(ctx)
	if err != nil {
		return reference{}, false, err
	}
	m := state.content
	if r, found := m.documents.find(key); found {
		r.written = state.info.Written
		return r, true, nil
	}
	array, grid := m.arrayAround(key)
	if grid == nil {
		return reference{}, false, nil
	}
	number, ok := grid.number(strings.TrimPrefix(key, store.Prefix(array)))
	if !ok {
		return reference{}, false, nil
	}
	p, err := c.partition(ctx, array, number/m.recordSize)
	if err != nil {
		return reference{}, false, err
	}
	r, found := p.content.find(number % m.recordSize)
	r.written = p.info.Written
	return r, found, nil
}

func (c *parquetCatalogue) list(ctx context.Context, folder string) iter.Seq2[store.Entry, error] {
	return func(yield func(store.Entry, error) bool) {
		m, err := c.manifest(ctx)
		if err != nil {
			yield(store.Entry{}, err)
			return
		}
		for entry := range m.content.documents.list(folder) {
			if !yield(entry, nil) {
				return
			}
		}
		// The keys of one subfolder come together, so a repeated name follows itself.
		previous := ""
		for key, err := range c.chunkKeys(ctx, m.content, folder) {
			if err != nil {
				yield(store.Entry{}, err)
				return
			}
			rest, inside := strings.CutPrefix(key, store.Prefix(folder))
			name, _, isFolder := strings.Cut(rest, "/")
			if !inside || name == previous {
				continue
			}
			if previous = name; !yield(store.Entry{Name: name, Folder: isFolder}, nil) {
				return
			}
		}
	}
}

// chunkKeys gives, in row-major order, the stored chunks of the array that a folder is or lies in.
func (c *parquetCatalogue) chunkKeys(ctx context.Context, m *manifest, folder string) iter.Seq2[string, error] {
	array, grid := m.arrayAround(path.Join(folder, ".zarray"))
	return func(yield func(string, error) bool) {
		for first := int64(0); grid != nil && first < grid.total; first += m.recordSize {
			p, err := c.partition(ctx, array, first/m.recordSize)
			if err != nil {
				yield("", err)
				return
			}
			for i := range min(int64(len(p.content.rows)), m.recordSize, grid.total-first) {
				if _, found := p.content.find(i); found && !yield(store.Prefix(array)+grid.name(first+i), nil) {
					return
				}
			}
		}
	}
}
