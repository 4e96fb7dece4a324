package reference

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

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
		s.opened[url] = &target{holder: holder, key: key, alive: s.alive}
	}
	return s.opened[url], nil
}

// target is one object that references point into.
type target struct {
	holder store.Store
	key    string
	// alive bounds the requests that readers share, so that one's leaving does not fail the others.
	alive context.Context

	stats  singleflight.Group
	latest atomic.Pointer[sighting]

	mu      sync.Mutex
	waiting []*waiter
}

type sighting struct {
	info    store.Info
	expires time.Time
}

// stat spares a request for each of the many keys that share a target.
func (t *target) stat(ctx context.Context) (store.Info, error) {
	if latest := t.latest.Load(); latest != nil && time.Now().Before(latest.expires) {
		return latest.info, nil
	}
	select {
	case <-ctx.Done():
		return store.Info{}, ctx.Err()
	case result := <-t.stats.DoChan("", func() (any, error) { return t.note(t.holder.Stat(t.alive, t.key)) }):
		info, _ := result.Val.(store.Info)
		return info, result.Err
	}
}

// get drops a sighting that the reply contradicts. It makes none, since a reply may come from a cache.
func (t *target) get(ctx context.Context, request store.Request) ([]byte, store.Info, error) {
	data, info, err := t.holder.Get(ctx, t.key, request)
	if latest := t.latest.Load(); latest != nil && !latest.info.Same(info) {
		t.latest.CompareAndSwap(latest, nil)
	}
	return data, info, err
}

func (t *target) note(info store.Info, err error) (store.Info, error) {
	if err == nil {
		t.latest.Store(&sighting{info, trustedUntil(t.holder)})
	}
	return info, err
}
