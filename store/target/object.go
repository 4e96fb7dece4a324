package target

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/zarrfs/zarrfs/store"
)

// How long an answer that a store has just given is used. That adds to the mount's ttl, so it stays
// far below the default ones.
const (
	LocalTrust  = 10 * time.Millisecond
	remoteTrust = time.Second
)

// TrustedUntil is the time until which an answer that a store has just given is used.
func TrustedUntil(s store.Store) time.Time {
	if s.Remote() {
		return time.Now().Add(remoteTrust)
	}
	return time.Now().Add(LocalTrust)
}

// object is one target, with the requests that its readers share.
type object struct {
	Object
	// alive bounds the shared requests, so that one reader's leaving does not fail the others.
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
func (o *object) stat(ctx context.Context) (store.Info, error) {
	if latest := o.latest.Load(); latest != nil && time.Now().Before(latest.expires) {
		return latest.info, nil
	}
	select {
	case <-ctx.Done():
		return store.Info{}, ctx.Err()
	case result := <-o.stats.DoChan("", func() (any, error) { return o.note(o.Store.Stat(o.alive, o.Key)) }):
		info, _ := result.Val.(store.Info)
		return info, result.Err
	}
}

// get drops a sighting that the reply contradicts. It makes none, since a reply may come from a cache.
func (o *object) get(ctx context.Context, request store.Request) ([]byte, store.Info, error) {
	data, info, err := o.Store.Get(ctx, o.Key, request)
	if latest := o.latest.Load(); latest != nil && !latest.info.Same(info) {
		o.latest.CompareAndSwap(latest, nil)
	}
	return data, info, err
}

func (o *object) note(info store.Info, err error) (store.Info, error) {
	if err == nil {
		o.latest.Store(&sighting{info, TrustedUntil(o.Store)})
	}
	return info, err
}
