// Package reference reads kerchunk references as a store: each key holds inline bytes, or points at
// a range of another object, its target. It knows JSON versions 0 and 1 and the Parquet layout.
package reference

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"iter"
	"strings"

	"github.com/zarrfs/zarrfs/store"
)

// MaxFileBytes is the largest reference file that is read.
const MaxFileBytes = 2 << 30

// Targets finds the object that a reference's URL names, or refuses it. It keeps the stores that it
// returns, and closes them.
type Targets func(ctx context.Context, target string) (s store.Store, key string, err error)

// wholeTarget is the length of a reference to all of its target.
const wholeTarget = -1

// reference is where the bytes of one key are: in inline if there is no url.
type reference struct {
	inline         []byte
	url            string
	offset, length int64
}

// version begins the version of the key, which goes on with the target's own.
func (r reference) version() string {
	identity := r.inline
	if r.url != "" {
		identity = fmt.Appendf(nil, "%d %d %s", r.offset, r.length, r.url)
	}
	sum := sha256.Sum256(identity)
	return hex.EncodeToString(sum[:12])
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
	targets   *targetSet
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
	data, info, err := s.get(ctx, r, request)
	if err == nil && request.IfVersion != "" && request.IfVersion != info.Version {
		err = store.ErrChanged
	}
	if err != nil {
		return nil, store.Info{}, fmt.Errorf("%s: %w", key, err)
	}
	return data, info, nil
}

func (s *referenceStore) get(ctx context.Context, r reference, request store.Request) ([]byte, store.Info, error) {
	// Get compares versions afterwards, since ranges that are fetched together may ask for different ones.
	request.IfVersion = ""
	if r.length == wholeTarget {
		return s.getTarget(ctx, r, request, (*target).get)
	}
	offset, length, err := request.Resolve(store.Info{Size: r.length})
	switch {
	case err != nil:
		return nil, store.Info{}, err
	case r.url == "":
		info, err := s.stat(ctx, r)
		return reply(request, r.inline[offset:offset+length]), info, err
	case length == 0:
		info, err := s.stat(ctx, r)
		return []byte{}, info, err
	}
	return s.getTarget(ctx, r, store.Request{Offset: r.offset + offset, Length: length, Allocate: request.Allocate}, (*target).getRange)
}

type getter func(*target, context.Context, store.Request) ([]byte, store.Info, error)

func (s *referenceStore) getTarget(ctx context.Context, r reference, request store.Request, get getter) ([]byte, store.Info, error) {
	t, err := s.targets.open(ctx, r.url)
	if err != nil {
		return nil, store.Info{}, r.failure(err)
	}
	data, info, err := get(t, ctx, request)
	info, err = r.describe(info, err)
	return data, info, err
}

func (s *referenceStore) Stat(ctx context.Context, key string) (store.Info, error) {
	r, err := s.find(ctx, key)
	if err != nil {
		return store.Info{}, err
	}
	info, err := s.stat(ctx, r)
	if err != nil {
		return store.Info{}, fmt.Errorf("%s: %w", key, err)
	}
	return info, nil
}

func (s *referenceStore) stat(ctx context.Context, r reference) (store.Info, error) {
	if r.url == "" {
		return store.Info{Size: r.length, Version: r.version()}, nil
	}
	t, err := s.targets.open(ctx, r.url)
	if err != nil {
		return store.Info{}, r.failure(err)
	}
	return r.describe(t.stat(ctx))
}

// describe turns the target's answer into the key's.
func (r reference) describe(info store.Info, err error) (store.Info, error) {
	if err != nil {
		return store.Info{}, r.failure(err)
	}
	if r.length != wholeTarget {
		if r.offset+r.length > info.Size {
			return store.Info{}, r.failure(fmt.Errorf("it has %d bytes, too few for %d from offset %d", info.Size, r.length, r.offset))
		}
		info.Size = r.length
	}
	info.Version = r.version() + ":" + info.Version
	return info, nil
}

func (r reference) failure(err error) error {
	return fmt.Errorf("reference target %q: %w", withoutSecrets(r.url), notAbsence(err))
}

func (s *referenceStore) List(ctx context.Context, folder string) iter.Seq2[store.Entry, error] {
	return s.catalogue.list(ctx, folder)
}

func (s *referenceStore) Remote() bool {
	return s.holder.Remote() || s.catalogue.hasRemoteTargets()
}

func (s *referenceStore) Close() error {
	s.targets.close()
	return nil
}

func reply(request store.Request, shared []byte) []byte {
	data := request.Buffer(int64(len(shared)))
	copy(data, shared)
	return data
}

func isRemote(url string) bool {
	return strings.Contains(url, "://") && !strings.HasPrefix(url, "file://")
}
