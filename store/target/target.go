// Package target reads bytes that a catalogue only points at: a range of another object, the target.
// Kerchunk's references and Icechunk's virtual chunks are both read through it.
package target

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"sync"
	"time"

	"github.com/zarrfs/zarrfs/store"
)

// Whole is the Length of a reference to all of its target.
const Whole = -1

// Reference is where the bytes of one key are.
type Reference struct {
	// Inline is the bytes themselves, if there is no URL.
	Inline         []byte
	URL            string
	Offset, Length int64
	// ETag, if set, is the one that the target had when the reference was made.
	ETag string
	// NotAfter, if set, is the last second in which the target may have been modified.
	NotAfter time.Time
}

// version begins the version of the key, which may go on with the target's own.
func (r Reference) version() string {
	identity := r.Inline
	if r.URL != "" {
		identity = fmt.Appendf(nil, "%d %d %q %s", r.Offset, r.Length, r.ETag, r.URL)
	}
	sum := sha256.Sum256(identity)
	return hex.EncodeToString(sum[:12])
}

// Object is where a target is read.
type Object struct {
	Store store.Store
	Key   string
	// Copy says that this is the user's copy of the target, which has another ETag and time.
	Copy bool
}

// Resolver finds the object that a URL names, or refuses it. It keeps the stores that it returns,
// and closes them.
type Resolver func(ctx context.Context, url string) (Object, error)

// maxOpen bounds what is remembered, since every chunk may have a target of its own.
const maxOpen = 4096

// Reader reads references. Concurrent readers of one target share requests. No error that it
// returns can be taken for an absent key.
type Reader struct {
	resolve Resolver
	alive   context.Context
	close   context.CancelFunc

	mu     sync.Mutex
	opened map[string]*object
}

// NewReader returns a Reader, which the caller closes.
func NewReader(resolve Resolver) *Reader {
	r := &Reader{resolve: resolve, opened: map[string]*object{}}
	r.alive, r.close = context.WithCancel(context.Background())
	return r
}

// Close ends the requests that readers share.
func (r *Reader) Close() { r.close() }

// Get is store.Store's Get for a key that has this reference.
func (r *Reader) Get(ctx context.Context, ref Reference, request store.Request) ([]byte, store.Info, error) {
	// Versions are compared afterwards, since ranges that are fetched together may ask for different ones.
	wanted := request.IfVersion
	request.IfVersion = ""
	data, info, err := r.get(ctx, ref, request)
	if err == nil && wanted != "" && wanted != info.Version {
		err = store.ErrChanged
	}
	if err != nil {
		return nil, store.Info{}, err
	}
	return data, info, nil
}

func (r *Reader) get(ctx context.Context, ref Reference, request store.Request) ([]byte, store.Info, error) {
	fetch := (*object).get
	if ref.Length != Whole {
		offset, length, err := request.Resolve(store.Info{Size: ref.Length})
		if err != nil {
			return nil, store.Info{}, err
		}
		if ref.URL == "" {
			info, err := r.Stat(ctx, ref)
			return reply(request, ref.Inline[offset:offset+length]), info, err
		}
		if length == 0 { // a Request would read this as "to the end"
			info, err := r.Stat(ctx, ref)
			return []byte{}, info, err
		}
		fetch = (*object).getRange
		request = store.Request{Offset: ref.Offset + offset, Length: length, Reload: request.Reload, Allocate: request.Allocate}
	}
	o, err := r.open(ctx, ref.URL)
	if err != nil {
		return nil, store.Info{}, ref.failure(err)
	}
	data, info, err := fetch(o, ctx, request)
	info, err = ref.describe(o, info, err)
	return data, info, err
}

// Stat is store.Store's Stat for a key that has this reference.
func (r *Reader) Stat(ctx context.Context, ref Reference) (store.Info, error) {
	if ref.URL == "" {
		return store.Info{Size: ref.Length, Version: ref.version()}, nil
	}
	o, err := r.open(ctx, ref.URL)
	if err != nil {
		return store.Info{}, ref.failure(err)
	}
	if ref.fixesContent(o) {
		return store.Info{Size: ref.Length, Version: ref.version()}, nil
	}
	info, err := o.stat(ctx)
	return ref.describe(o, info, err)
}

func (r *Reader) open(ctx context.Context, url string) (*object, error) {
	r.mu.Lock()
	o := r.opened[url]
	r.mu.Unlock()
	if o != nil {
		return o, nil
	}
	found, err := r.resolve(ctx, url)
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.opened) >= maxOpen {
		clear(r.opened)
	}
	if r.opened[url] == nil {
		r.opened[url] = &object{Object: found, alive: r.alive}
	}
	return r.opened[url], nil
}

// describe turns the target's answer into the key's.
func (r Reference) describe(o *object, info store.Info, err error) (store.Info, error) {
	if err == nil && !o.Copy {
		err = r.checkUnchanged(info, o.Store.Remote())
	}
	if err != nil {
		return store.Info{}, r.failure(err)
	}
	if r.Length != Whole {
		if r.Offset+r.Length > info.Size {
			return store.Info{}, r.failure(fmt.Errorf("it has %d bytes, too few for %d from offset %d", info.Size, r.Length, r.Offset))
		}
		info.Size = r.Length
	}
	if r.fixesContent(o) {
		return store.Info{Size: info.Size, Version: r.version()}, nil
	}
	return store.Info{Size: info.Size, Version: r.version() + ":" + info.Version, Weak: info.Weak, Written: info.Written}, nil
}

func (r Reference) failure(err error) error {
	return fmt.Errorf("reference target %q: %w", Redact(r.URL), store.NotAbsence(err))
}

func reply(request store.Request, shared []byte) []byte {
	data := request.Buffer(int64(len(shared)))
	copy(data, shared)
	return data
}
