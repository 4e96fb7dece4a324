package reference

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"time"

	"github.com/zarrfs/zarrfs/cache"
	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/store/target"
)

const (
	// A file is read in pieces, so that it is never held whole beside what is made of it.
	localPieceBytes  = 4 << 20
	remotePieceBytes = 32 << 20

	// weakTrust is how long a file is kept whose version does not tell whether it has changed.
	weakTrust = 30 * time.Second
)

// file is a reference file, and the way to parse it.
type file[T any] struct {
	holder store.Store
	key    string
	parse  func(io.Reader) (T, error)
}

// parsed is one state of a file. It keeps a refusal of the content too, so that a bad file is not
// read again for every key.
type parsed[T any] struct {
	content T
	// err wraps store.ErrNotFound if the file is absent.
	err           error
	info          store.Info
	read, expires time.Time
}

// renew reads the file, unless it is as previous, which may be nil, found it.
func (f file[T]) renew(ctx context.Context, previous *parsed[T]) (*parsed[T], error) {
	p, err := f.readIfChanged(ctx, previous)
	if errors.Is(err, store.ErrNotFound) {
		p, err = parsed[T]{err: err}, nil
	}
	p.expires = target.TrustedUntil(f.holder)
	return &p, err
}

func (f file[T]) readIfChanged(ctx context.Context, previous *parsed[T]) (parsed[T], error) {
	if previous != nil && !previous.read.IsZero() && (!previous.info.Weak || time.Since(previous.read) < weakTrust) {
		if info, err := f.holder.Stat(ctx, f.key); err != nil || info.Version == previous.info.Version {
			return *previous, err
		}
	}
	r := &pieceReader{ctx: ctx, holder: f.holder, key: f.key}
	content, err := f.parse(r)
	return parsed[T]{content: content, err: err, info: r.info, read: time.Now()}, r.err
}

// current gives the file's content from memo, where it is kept under id at the cost of its size.
func (f file[T]) current(ctx context.Context, memo *cache.Memo, id any, size func(T) int64) (content T, err error) {
	asked := time.Now()
	fresh := func(p *parsed[T]) bool { return asked.Before(p.expires) }
	p, err := cache.Remember(ctx, memo, id, fresh, func(ctx context.Context, previous *parsed[T]) (*parsed[T], int64, error) {
		p, err := f.renew(ctx, previous)
		if err != nil || p.err != nil {
			return p, 0, err
		}
		return p, size(p.content), nil
	})
	if err != nil {
		return content, err
	}
	return p.content, p.err
}

// resident is a file that stays in memory, whatever its size, as long as its store.
type resident[T any] struct {
	file[T]
	memo *cache.Memo
}

func newResident[T any](holder store.Store, key string, parse func(io.Reader) (T, error)) resident[T] {
	return resident[T]{file[T]{holder, key, parse}, cache.NewMemo(math.MaxInt64)}
}

func (r resident[T]) content(ctx context.Context) (T, error) {
	return r.current(ctx, r.memo, nil, func(T) int64 { return 0 })
}

// pieceReader streams one version of an object.
type pieceReader struct {
	ctx    context.Context
	holder store.Store
	key    string

	info           store.Info
	offset         int64
	buffer, unread []byte
	err            error
}

func (r *pieceReader) Read(dst []byte) (int, error) {
	if r.err == nil && len(r.unread) == 0 && (r.info.Version == "" || r.offset < r.info.Size) {
		r.err = r.fetch()
	}
	switch {
	case r.err != nil:
		return 0, r.err
	case len(r.unread) == 0:
		return 0, io.EOF
	}
	n := copy(dst, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

func (r *pieceReader) fetch() (err error) {
	request := store.Request{Offset: r.offset, Length: localPieceBytes, IfVersion: r.info.Version, Allocate: r.allocate}
	if r.holder.Remote() {
		request.Length = remotePieceBytes
	}
	if r.unread, r.info, err = r.holder.Get(r.ctx, r.key, request); err != nil {
		return err
	}
	if r.info.Size > MaxFileBytes {
		return fmt.Errorf("%d bytes pass the limit of 2 GiB for a reference file", r.info.Size)
	}
	r.offset += int64(len(r.unread))
	return nil
}

func (r *pieceReader) allocate(n int) []byte {
	if n > cap(r.buffer) {
		r.buffer = make([]byte, n)
	}
	return r.buffer[:n]
}
