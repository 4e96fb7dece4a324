// Package zip is the store of a zip archive's members. The archive is an object of another store,
// and is read by range.
package zip

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/zarrfs/zarrfs/store"
)

const (
	// rereads bounds how often one operation follows an archive that keeps being replaced.
	rereads = 4
	// weakTrust is how long a directory is used if the archive's version would not show a change.
	weakTrust = 5 * time.Second
)

// Options say how an archive is read.
type Options struct {
	Inflater *Inflater
	// Host names the server, if there is one. The archives of one host share a part of the Inflater's memory.
	Host string
	// VerifyChecksums checks a stored member even if only a part of it is wanted, by reading all of it once.
	VerifyChecksums bool
}

// origin is where an archive lies.
type origin struct {
	Options
	holder store.Store
	key    string
}

type archive struct {
	origin
	current atomic.Pointer[directory]
	// flights lets concurrent readers share one check, or one rereading, of the archive.
	flights singleflight.Group
}

// Open reads the directory of the archive at a key of holder, which the caller keeps open and closes.
func Open(ctx context.Context, holder store.Store, key string, options Options) (store.Store, error) {
	a := &archive{origin: origin{options, holder, key}}
	d, err := a.readDirectory(ctx, false)
	if err != nil {
		return nil, err
	}
	a.current.Store(d)
	return a, nil
}

// Get fetches a remote member once more if it is damaged, since that may have happened on the way.
func (a *archive) Get(ctx context.Context, key string, request store.Request) ([]byte, store.Info, error) {
	data, info, err := a.get(ctx, key, request)
	if errors.Is(err, errDamaged) && !request.Reload && a.Remote() {
		request.Reload = true
		return a.get(ctx, key, request)
	}
	return data, info, err
}

func (a *archive) get(ctx context.Context, key string, request store.Request) (data []byte, info store.Info, err error) {
	// The damage may lie in the directory, which has no checksum.
	if d := a.current.Load(); request.Reload && !d.reloaded {
		if err := a.reread(ctx, d, true); err != nil {
			return nil, store.Info{}, a.failure(key, store.NotAbsence(err))
		}
	}
	var refusal error
	err = a.withDirectory(ctx, key, func(d *directory) (err error) {
		var offset, length int64
		m, found := d.members.Get(&member{name: key})
		if refusal = store.ErrNotFound; found {
			info = d.describe(m)
			offset, length, refusal = request.Resolve(info)
		}
		if refusal != nil || length == 0 {
			data = []byte{}
			return a.confirm(ctx, d)
		}
		data, err = reader{d, request.Reload}.read(ctx, m, offset, length, request)
		return err
	})
	if err == nil && refusal != nil {
		err = a.failure(key, refusal)
	}
	if err != nil {
		return nil, store.Info{}, err
	}
	return data, info, nil
}

func (a *archive) Stat(ctx context.Context, key string) (store.Info, error) {
	d, err := a.confirmed(ctx, key)
	if err != nil {
		return store.Info{}, err
	}
	m, found := d.members.Get(&member{name: key})
	if !found {
		return store.Info{}, a.failure(key, store.ErrNotFound)
	}
	return d.describe(m), nil
}

func (a *archive) List(ctx context.Context, folder string) iter.Seq2[store.Entry, error] {
	return func(yield func(store.Entry, error) bool) {
		d, err := a.confirmed(ctx, folder)
		if err != nil {
			yield(store.Entry{}, err)
			return
		}
		for entry := range d.list(store.Prefix(folder)) {
			if !yield(entry, nil) {
				return
			}
		}
	}
}

func (a *archive) Remote() bool { return a.holder.Remote() }

func (a *archive) Close() error { return nil }

// confirmed returns the directory of the archive as it is now.
func (a *archive) confirmed(ctx context.Context, key string) (current *directory, err error) {
	err = a.withDirectory(ctx, key, func(d *directory) error {
		current = d
		return a.confirm(ctx, d)
	})
	return current, err
}

// withDirectory runs an operation, and again with a new directory if the archive has changed.
func (a *archive) withDirectory(ctx context.Context, key string, operation func(*directory) error) error {
	if err := store.CheckKey(key); err != nil {
		return err
	}
	for attempt := 0; ; attempt++ {
		d := a.current.Load()
		err := store.ErrChanged
		if !d.info.Weak || attempt > 0 || time.Since(d.loaded) < weakTrust {
			err = operation(d)
		}
		if err == nil {
			return nil
		}
		// Under a weak version, what looks like damage may be another archive.
		if attempt < rereads && errors.Is(err, store.ErrChanged) || attempt == 0 && d.info.Weak && errors.Is(err, errDamaged) {
			if err = a.reread(ctx, d, false); err == nil {
				continue
			}
		}
		return a.failure(key, store.NotAbsence(err)) // A lost archive says nothing about its members.
	}
}

// confirm returns store.ErrChanged unless the directory is that of the archive as it is now.
func (a *archive) confirm(ctx context.Context, d *directory) error {
	return a.share(ctx, "confirm "+d.info.Version, func(ctx context.Context) error {
		info, err := a.holder.Stat(ctx, a.key)
		if err == nil && !info.Same(d.info) {
			return store.ErrChanged
		}
		return err
	})
}

func (a *archive) reread(ctx context.Context, stale *directory, reload bool) error {
	return a.share(ctx, "reread", func(ctx context.Context) error {
		if a.current.Load() != stale {
			return nil
		}
		d, err := a.readDirectory(ctx, reload)
		if err == nil {
			a.current.Store(d)
		}
		return err
	})
}

// share joins a call that is under way. One caller's cancellation must not fail the others.
func (a *archive) share(ctx context.Context, name string, call func(context.Context) error) error {
	select {
	case result := <-a.flights.DoChan(name, func() (any, error) { return nil, call(context.WithoutCancel(ctx)) }):
		return result.Err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (a *archive) failure(key string, err error) error {
	return fmt.Errorf("%s in %s: %w", key, a.key, err)
}
