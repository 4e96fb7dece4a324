package reference

import (
	"context"
	"sync"

	"github.com/zarrfs/zarrfs/store"
)

// maxOpenTargets bounds what is remembered, since every chunk may have a target of its own.
const maxOpenTargets = 4096

// targetSet gives all concurrent readers of one URL the same target.
type targetSet struct {
	resolve Targets
	alive   context.Context
	close   context.CancelFunc

	mu     sync.Mutex
	opened map[string]*target
}

func newTargetSet(resolve Targets) *targetSet {
	s := &targetSet{resolve: resolve, opened: map[string]*target{}}
	s.alive, s.close = context.WithCancel(context.Background())
	return s
}

func (s *targetSet) open(ctx context.Context, url string) (*target, error) {
	s.mu.Lock()
	t := s.opened[url]
	s.mu.Unlock()
	if t != nil {
		return t, nil
	}
	holder, key, err := s.resolve(ctx, url)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.opened) >= maxOpenTargets {
		clear(s.opened)
	}
	if s.opened[url] == nil {
		s.opened[url] = &target{holder: holder, key: key, alive: s.alive, info: newRecent[store.Info](holder)}
	}
	return s.opened[url], nil
}

// target is one object that references point into.
type target struct {
	holder store.Store
	key    string
	alive  context.Context
	info   *recent[store.Info]

	mu      sync.Mutex
	waiting []*waiter
}

// stat spares a request for each of the many keys that share a target.
func (t *target) stat(ctx context.Context) (store.Info, error) {
	return t.info.get(ctx, func(store.Info) (store.Info, error) { return t.holder.Stat(ctx, t.key) })
}

func (t *target) get(ctx context.Context, request store.Request) ([]byte, store.Info, error) {
	data, info, err := t.holder.Get(ctx, t.key, request)
	if err == nil {
		t.info.forgetUnless(func(known store.Info) bool { return known == info })
	}
	return data, info, err
}
