package reference

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/zarrfs/zarrfs/store"
)

// How long an answer of the holding store is trusted. It adds to the mount's ttl, so it stays far
// below the default ones.
const (
	localTrust  = 10 * time.Millisecond
	remoteTrust = time.Second
)

// recent is a value that is renewed, by one caller at a time, once it is no longer trusted.
type recent[T any] struct {
	trust    time.Duration
	renewing chan struct{}
	latest   atomic.Pointer[dated[T]]
}

type dated[T any] struct {
	value   T
	expires time.Time
}

func newRecent[T any](holder store.Store) *recent[T] {
	r := &recent[T]{trust: localTrust, renewing: make(chan struct{}, 1)}
	if holder.Remote() {
		r.trust = remoteTrust
	}
	r.latest.Store(&dated[T]{})
	return r
}

func (r *recent[T]) get(ctx context.Context, renew func(previous T) (T, error)) (value T, err error) {
	asked := time.Now()
	if latest := r.latest.Load(); asked.Before(latest.expires) {
		return latest.value, nil
	}
	select {
	case r.renewing <- struct{}{}:
		defer func() { <-r.renewing }()
	case <-ctx.Done():
		return value, ctx.Err()
	}
	latest := r.latest.Load()
	if asked.Before(latest.expires) {
		return latest.value, nil
	}
	if value, err = renew(latest.value); err == nil {
		r.latest.Store(&dated[T]{value, time.Now().Add(r.trust)})
	}
	return value, err
}

func (r *recent[T]) forgetUnless(keep func(T) bool) {
	if latest := r.latest.Load(); !keep(latest.value) {
		r.latest.CompareAndSwap(latest, &dated[T]{})
	}
}
