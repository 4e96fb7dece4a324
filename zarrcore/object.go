package zarrcore

import (
	"context"
	"errors"
	"path"
	"sync"
	"sync/atomic"
	"time"

	"github.com/zarrfs/zarrfs/cache"
	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/zarrcore/meta"
)

// object is one version of a stored chunk or shard, or its absence. Everything decoded from it points
// here, so one check with the store renews it all.
type object struct {
	array    *Stored
	position []int64
	info     store.Info // zero if absent
	indexSum uint64     // of a shard's encoded index

	checking sync.Mutex
	expires  atomic.Int64 // files opened after this time must check again
	replaced atomic.Bool
	notedBy  atomic.Uint64 // the ledger that last recorded it
}

func (o *object) absent() bool { return o.info.Version == "" }

// seen records that a request begun at the given time found this version.
func (o *object) seen(asked time.Duration) { o.expires.Store(int64(asked + o.array.lifetime)) }

func (o *object) goodAt(opened time.Duration) bool { return time.Duration(o.expires.Load()) >= opened }

// renew asks the store, if need be, and leaves the object either good at the given time or replaced.
func (o *object) renew(opened time.Duration) error {
	o.checking.Lock()
	defer o.checking.Unlock()
	if o.goodAt(opened) || o.replaced.Load() {
		return nil
	}
	if o.info.Weak {
		o.replaced.Store(true)
		return nil
	}
	asked := clock()
	current, err := o.array.find(o.position, opened, func(key string) (store.Info, error) {
		return o.array.location.Store.Stat(context.Background(), key)
	})
	switch {
	case err != nil:
		return err
	case current.info.Same(o.info):
		o.seen(asked)
	default:
		o.replaced.Store(true)
	}
	return nil
}

// isAnswer reports whether an error shows that the store is alive.
func isAnswer(err error) bool {
	return errors.Is(err, store.ErrNotFound) || errors.Is(err, store.ErrChanged) || errors.Is(err, store.ErrTooLarge)
}

// key is the store's name for the object at a position.
func (s *Stored) key(position []int64) string {
	return path.Join(s.location.Path, s.spellings()[0].Key(position))
}

func (s *Stored) spellings() []meta.KeyEncoding {
	if known := s.spelling.Load(); known != nil {
		return []meta.KeyEncoding{*known}
	}
	other, _ := s.Meta.Keys.Alternative()
	return []meta.KeyEncoding{s.Meta.Keys, other}
}

// find makes a request, wanted since the given time, for the object at a position, under each
// spelling that its key may have. Absence is a result only while the array itself still exists.
func (s *Stored) find(position []int64, wanted time.Duration, request func(key string) (store.Info, error)) (*object, error) {
	found := &object{array: s, position: position}
	found.seen(clock())
	var denied error
	for _, spelling := range s.spellings() {
		err := s.workers.attempt(wanted, func() error {
			return cache.Guard(func() (err error) {
				found.info, err = request(path.Join(s.location.Path, spelling.Key(position)))
				return err
			})
		})
		switch {
		case err == nil:
			if s.spelling.Load() == nil {
				s.spelling.Store(&spelling)
			}
			return found, s.confirm(false)
		case errors.Is(err, store.ErrDenied):
			denied = err
		case !errors.Is(err, store.ErrNotFound):
			return nil, err
		}
	}
	if denied != nil {
		return nil, denied
	}
	found.info = store.Info{}
	return found, s.confirm(true)
}

// Confirmed records that the array's metadata was found unchanged at the given time.
func (s *Stored) Confirmed(at time.Time) { s.confirmed.Store(int64(at.Sub(processStart))) }

// confirm checks that the metadata still explains a reply that has just come. Replies that come
// together share a check, and remote data are trusted for the ttl, since a check there is a request.
func (s *Stored) confirm(absent bool) error {
	since := clock() - 2*time.Millisecond
	if s.remote && !absent {
		since -= s.lifetime
	}
	if time.Duration(s.confirmed.Load()) >= since || s.location.Confirm == nil {
		return nil
	}
	s.confirming.Lock()
	defer s.confirming.Unlock()
	if time.Duration(s.confirmed.Load()) >= since {
		return nil
	}
	asked := time.Now()
	err := s.workers.attempt(since, func() error { return s.location.Confirm(context.Background()) })
	if err == nil {
		s.Confirmed(asked)
	}
	return err
}

// loan is a store's reply in a buffer from the cache.
type loan struct {
	tiles  *cache.Cache[tileKey, tile]
	buffer []byte
	data   []byte
}

// get replaces what the loan holds by a new reply.
func (l *loan) get(from store.Store, key string, request store.Request) (info store.Info, err error) {
	request.Allocate = l.allocate
	l.data, info, err = from.Get(context.Background(), key, request)
	return info, err
}

// allocate replaces what the loan holds by n bytes of arbitrary content.
func (l *loan) allocate(n int) []byte {
	l.release()
	l.buffer = l.tiles.Allocate(roundStoredSize(n))
	return l.buffer[:n]
}

// roundStoredSize gives replies, whose sizes all differ, few enough sizes for their buffers to be reused.
func roundStoredSize(n int) int {
	step := 4 << 10
	for step*4 < n && step < 16<<20 {
		step *= 2
	}
	return (n + step - 1) / step * step
}

func (l *loan) release() {
	if l.buffer != nil {
		l.tiles.Release(l.buffer)
	}
	l.buffer, l.data = nil, nil
}

// fetch gets any version of the object at a position.
func (s *Stored) fetch(into *loan, position []int64, wanted time.Duration, request store.Request) (*object, error) {
	request.Gzip = s.gzipped
	return s.find(position, wanted, func(key string) (store.Info, error) {
		return into.get(s.location.Store, key, request)
	})
}

// fetchMore gets a range of this very version, or fails with store.ErrChanged.
func (o *object) fetchMore(into *loan, offset, length int64, wanted time.Duration) error {
	s, asked := o.array, clock()
	current, err := s.fetch(into, o.position, wanted, store.Request{Offset: offset, Length: length, IfVersion: o.info.Version})
	if err == nil && (current.absent() || current.info.Size != o.info.Size) {
		err = store.ErrChanged
	}
	if errors.Is(err, store.ErrChanged) {
		o.replaced.Store(true)
	} else if err == nil && !o.info.Weak {
		o.seen(asked)
	}
	return err
}
