package load

import (
	"context"
	"errors"
	"path"
	"time"

	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/zarrcore/internal/fresh"
	"github.com/zarrfs/zarrfs/zarrcore/meta"
)

// maxAttempts bounds the fresh starts on an object that keeps being replaced.
const maxAttempts = 50

// reply is a store's answer in a pooled buffer.
//
// It takes its memory only when the store has the first byte, so that a server which never answers holds none.
type reply struct {
	loader *Loader
	// extra is what using the reply takes beyond what other gates bound.
	extra int64
	// nested says that the job has passed the gate for another reply, and so must not wait there again.
	nested bool

	data    []byte
	buffer  []byte
	entered int64
}

// allocate replaces what the reply holds by n bytes of arbitrary content.
func (r *reply) allocate(n int) []byte {
	r.release()
	// This fails only once the loader is closed. The request has been aborted then, and the buffer stays untouched.
	if bytes := int64(n) + r.extra; !r.nested && r.loader.replies.Enter(r.loader.ctx, bytes) == nil {
		r.entered = bytes
	}
	r.buffer = r.loader.Cache.Allocate(n)
	return r.buffer
}

// keep hands the data over, in a buffer for the cache.
func (r *reply) keep() []byte {
	if len(r.data) > 0 && len(r.data) == len(r.buffer) && &r.data[0] == &r.buffer[0] {
		r.buffer = nil
		return r.data
	}
	return append(r.loader.Cache.Allocate(len(r.data))[:0], r.data...) // the store has used memory of its own
}

func (r *reply) release() {
	r.loader.Cache.Release(r.buffer)
	if r.entered > 0 {
		r.loader.replies.Leave(r.entered)
	}
	r.data, r.buffer, r.entered = nil, nil, 0
}

// newReply is for bytes that the load is going to decode. A chunk too large for the working memory is decoded alone, and
// its reply keeps so many others out.
func (l *load) newReply() *reply {
	loader := l.array.loader
	return &reply{loader: loader, extra: max(0, l.array.UnitBytes()-loader.working.Size())}
}

// ObjectKey is the store's name for the object at a position.
func (a *Array) ObjectKey(position []int64) string {
	return path.Join(a.location.Path, a.Spellings()[0].Key(position))
}

// Spellings are the ways in which the keys of chunks may be written.
func (a *Array) Spellings() []meta.KeyEncoding {
	if known := a.spelling.Load(); known != nil {
		return []meta.KeyEncoding{*known}
	}
	other, _ := a.Meta.Keys.Alternative()
	return []meta.KeyEncoding{a.Meta.Keys, other}
}

// Path is the array's folder in its store.
func (a *Array) Path() string { return a.location.Path }

// fetch gets any version of the object at a position. It returns only what the array's metadata explains.
func (a *Array) fetch(ctx context.Context, into *reply, position []int64, request store.Request) (*fresh.Object, error) {
	request.Gzip, request.Beside, request.Allocate = a.gzipped, a.location.MetadataKey, into.allocate
	for range maxAttempts {
		mark, asked := a.Watch.Mark(), time.Now()
		keys, info, err := a.get(ctx, into, position, request)
		if err != nil && !errors.Is(err, store.ErrMoved) {
			return nil, err
		}
		moved := err != nil
		explained := !moved && a.loader.objects.Known(a.Source, keys[0], info)
		if !explained {
			if explained, err = a.Watch.Explains(ctx, mark, info); err != nil {
				return nil, err
			}
		}
		if explained && !moved {
			return a.loader.objects.Saw(a.Source, keys, info, asked), nil
		}
	}
	return nil, errors.New("the array keeps being replaced")
}

// get tries each spelling of a key. It returns the one that exists, or all of them and no Info.
func (a *Array) get(ctx context.Context, into *reply, position []int64, request store.Request) (keys []string, info store.Info, err error) {
	var denied error
	for _, spelling := range a.Spellings() {
		key := path.Join(a.location.Path, spelling.Key(position))
		into.data, info, err = a.Source.Store.Get(ctx, key, request)
		switch {
		case err == nil:
			if a.spelling.Load() == nil {
				a.spelling.Store(new(spelling))
			}
			return []string{key}, info, nil
		case errors.Is(err, store.ErrDenied):
			denied = err
		case !errors.Is(err, store.ErrNotFound):
			return nil, store.Info{}, err
		}
		keys = append(keys, key)
	}
	return keys, store.Info{}, denied
}

// fetchMore gets a range of one very version, or fails with store.ErrChanged.
func (a *Array) fetchMore(ctx context.Context, into *reply, position []int64, o *fresh.Object, where store.Range, reload bool) error {
	request := store.Request{Offset: where.Offset, Length: where.Length, IfVersion: o.Info.Version, Reload: reload}
	current, err := a.fetch(ctx, into, position, request)
	if err == nil && (current.Absent() || current.Info.Size != o.Info.Size) {
		err = store.ErrChanged
	}
	switch {
	case errors.Is(err, store.ErrChanged):
		o.Replace()
	case err == nil && !o.Info.Weak:
		o.SeenAs(current)
	}
	return err
}
