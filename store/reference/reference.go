// Package reference reads kerchunk references as a store: each key holds inline bytes, or points at
// a range of another object, its target. It knows JSON versions 0 and 1 and the Parquet layout.
package reference

import (
	"context"
	"fmt"
	"iter"
	"strings"
	"time"

	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/store/target"
)

// MaxFileBytes is the largest reference file that is read.
const MaxFileBytes = 2 << 30

// wholeTarget is the length of a reference to all of its target.
const wholeTarget = target.Whole

// reference is where the bytes of one key are: in inline if there is no url.
type reference struct {
	inline         []byte
	url            string
	offset, length int64
	// written is the store.Info.Written of the file that holds the reference.
	written time.Time
}

// dated allows for a key's bytes having changed with its reference, and not only with its target.
func (r reference) dated(info store.Info) store.Info {
	if r.url == "" || r.written.IsZero() || !info.Written.IsZero() && r.written.After(info.Written) {
		info.Written = r.written
	}
	return info
}

func (r reference) toTarget() target.Reference {
	return target.Reference{Inline: r.inline, URL: r.url, Offset: r.offset, Length: r.length}
}

// catalogue is one layout of references.
type catalogue interface {
	find(ctx context.Context, key string) (r reference, found bool, err error)
	list(ctx context.Context, folder string) iter.Seq2[store.Entry, error]
	hasRemoteTargets() bool
}

type referenceStore struct {
	catalogue catalogue
	holder    store.Store
	targets   *target.Reader
}

func (s *referenceStore) find(ctx context.Context, key string) (reference, error) {
	if err := store.CheckKey(key); err != nil {
		return reference{}, err
	}
	r, found, err := s.catalogue.find(ctx, key)
	if err == nil && !found {
		err = fmt.Errorf("%s: %w", key, store.ErrNotFound)
	}
	return r, err
}

func (s *referenceStore) Get(ctx context.Context, key string, request store.Request) ([]byte, store.Info, error) {
	r, err := s.find(ctx, key)
	if err != nil {
		return nil, store.Info{}, err
	}
	data, info, err := s.targets.Get(ctx, r.toTarget(), request)
	if err != nil {
		return nil, store.Info{}, fmt.Errorf("%s: %w", key, err)
	}
	return data, r.dated(info), nil
}

func (s *referenceStore) Stat(ctx context.Context, key string) (store.Info, error) {
	r, err := s.find(ctx, key)
	if err != nil {
		return store.Info{}, err
	}
	info, err := s.targets.Stat(ctx, r.toTarget())
	if err != nil {
		return store.Info{}, fmt.Errorf("%s: %w", key, err)
	}
	return r.dated(info), nil
}

func (s *referenceStore) List(ctx context.Context, folder string) iter.Seq2[store.Entry, error] {
	return s.catalogue.list(ctx, folder)
}

func (s *referenceStore) Remote() bool {
	return s.holder.Remote() || s.catalogue.hasRemoteTargets()
}

func (s *referenceStore) Close() error {
	s.targets.Close()
	return nil
}

func isRemote(url string) bool {
	return strings.Contains(url, "://") && !strings.HasPrefix(url, "file://")
}
