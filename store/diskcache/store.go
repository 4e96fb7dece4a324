package diskcache

import (
	"context"
	"errors"

	"github.com/zarrfs/zarrfs/store"
)

type cachedStore struct {
	store.Store
	cache    *Cache
	identity string
}

// errMiss sends a Get to the source for all of its bytes.
var errMiss = errors.New("not in the disk cache")

func (s *cachedStore) Get(ctx context.Context, key string, request store.Request) ([]byte, store.Info, error) {
	object := s.cache.object(s.identity, key)
	nearby := object.extentsAround(max(request.Offset, 0))
	if !request.Reload && nearby.mayServe(request) {
		if data, info, err := s.getHeld(ctx, key, request, object); !errors.Is(err, errMiss) {
			return data, info, err
		}
	}
	data, info, err := s.Store.Get(ctx, key, request)
	if err != nil || info.Weak {
		return data, info, err
	}
	object.dropOtherVersions(nearby, info)
	offset, _ := request.Clip(info.Size)
	if request.Reload {
		object.drop(info, offset, int64(len(data)))
	}
	object.save(info, offset, data)
	if request.Offset < 0 && offset >= regionSize {
		object.saveExtent(info, 0, nil) // tells the next request for a suffix that it may be held
	}
	return data, info, nil
}

// getHeld serves a request of which at least a part is held. It always asks the source, for the
// missing bytes or just for the version, so that the cache is never a cause of staleness.
func (s *cachedStore) getHeld(ctx context.Context, key string, request store.Request, object object) ([]byte, store.Info, error) {
	info, err := s.Stat(ctx, key)
	if err != nil {
		return nil, store.Info{}, err
	}
	offset, length, err := request.Resolve(info)
	held := object.extentsOf(info, offset, length)
	if err != nil || info.Weak || len(held) == 0 {
		return nil, store.Info{}, errMiss
	}
	data := request.Buffer(length)
	from, to := object.read(held, data, offset)
	if from == to {
		return data, info, nil
	}
	gap := data[from:to]
	fetched, _, err := s.Store.Get(ctx, key, store.Request{
		Offset: offset + from, Length: to - from, IfVersion: info.Version, Gzip: request.Gzip,
		Allocate: func(n int) []byte { return gap[:n] },
	})
	if errors.Is(err, store.ErrChanged) {
		return nil, store.Info{}, errMiss
	} else if err != nil {
		return nil, store.Info{}, err
	}
	if &fetched[0] != &gap[0] {
		copy(gap, fetched)
	}
	object.save(info, offset+from, gap)
	return data, info, nil
}
