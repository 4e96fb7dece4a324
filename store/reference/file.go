package reference

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/zarrfs/zarrfs/store"
)

const (
	// A file is read in pieces, so that it is never held whole beside what is made of it.
	localPieceBytes  = 4 << 20
	remotePieceBytes = 32 << 20
	// weakTrust is how long a file is kept whose version does not tell whether it has changed.
	weakTrust = 30 * time.Second
)

// file is a reference file in parsed form, read again when it changes.
type file[T any] struct {
	holder  store.Store
	key     string
	parse   func(io.Reader) (T, error)
	current *recent[parsed[T]]
}

// parsed keeps a refusal of the content too, so that a bad file is not read again for every key.
type parsed[T any] struct {
	content T
	err     error
	info    store.Info
	read    time.Time
}

func newFile[T any](holder store.Store, key string, parse func(io.Reader) (T, error)) *file[T] {
	return &file[T]{holder, key, parse, newRecent[parsed[T]](holder)}
}

// content wraps store.ErrNotFound if the file itself is absent.
func (f *file[T]) content(ctx context.Context) (T, error) {
	p, err := f.current.get(ctx, func(previous parsed[T]) (parsed[T], error) {
		p, err := f.renew(ctx, previous)
		if errors.Is(err, store.ErrNotFound) {
			return parsed[T]{err: err}, nil
		}
		return p, err
	})
	if err == nil {
		err = p.err
	}
	return p.content, err
}

func (f *file[T]) renew(ctx context.Context, previous parsed[T]) (parsed[T], error) {
	if !previous.read.IsZero() && (!previous.info.Weak || time.Since(previous.read) < weakTrust) {
		if info, err := f.holder.Stat(ctx, f.key); err != nil || info.Version == previous.info.Version {
			return previous, err
		}
	}
	r := &pieceReader{ctx: ctx, holder: f.holder, key: f.key}
	content, err := f.parse(r)
	if r.err != nil {
		return parsed[T]{}, r.err
	}
	return parsed[T]{content, err, r.info, time.Now()}, nil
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
