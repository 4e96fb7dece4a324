package reference

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"time"

	"github.com/zarrfs/zarrfs/cache"
	"github.com/zarrfs/zarrfs/internal/allowance"
	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/store/target"
)

const (
	// A file is read in pieces, so that it is never held whole beside what is made of it.
	// The first piece tells the file's size, and with it how much memory to wait for.
	firstPieceBytes  = 256 << 10
	localPieceBytes  = 4 << 20
	remotePieceBytes = 32 << 20

	// weakTrust is how long a file is kept whose version does not tell whether it has changed.
	weakTrust = 30 * time.Second
)

// file is a reference file, and the way to parse it.
type file[T any] struct {
	budget *allowance.Budget
	holder store.Store
	key    string
	parse  func(io.Reader) (T, error)
	// memoryPerByte is about what it takes to parse a byte of the file.
	memoryPerByte int64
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
		if info, err := f.holder.Stat(ctx, f.key); err != nil || info.Same(previous.info) {
			return *previous, err
		}
	}
	p, err := f.read(ctx, false)
	if err == nil && p.err != nil && f.holder.Remote() {
		return f.read(ctx, true) // The damage may be that of a copy in a cache.
	}
	return p, err
}

// read fails only if the store does. What is wrong with the content is in the result.
func (f file[T]) read(ctx context.Context, reload bool) (p parsed[T], err error) {
	r := &pieceReader{ctx: ctx, holder: f.holder, key: f.key, reload: reload}
	if err := r.fetch(); err != nil {
		return p, err
	}
	err = f.budget.Indexing.Do(ctx, min(r.info.Size, remotePieceBytes)+f.memoryPerByte*r.info.Size, func() error {
		p.content, p.err = f.parse(r)
		return r.err
	})
	p.info, p.read = r.info, time.Now()
	return p, err
}

// currentIn gives the file's state from memo, where it is kept under id at the cost of its size.
func (f file[T]) currentIn(ctx context.Context, memo *cache.Memo, id any, size func(T) int64) (*parsed[T], error) {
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
		return nil, err
	}
	return p, p.err
}

// resident is a JSON file that stays in memory, whatever its size, as long as its store.
type resident[T any] struct {
	file[*T]
	memo *cache.Memo
}

// newResident borrows the memory of each state of the file for as long as that state is in use.
func newResident[T any](budget *allowance.Budget, holder store.Store, key string, parse func(io.Reader) (*T, error), size func(*T) int64) resident[T] {
	const memoryPerByte = 2
	charged := func(r io.Reader) (*T, error) {
		content, err := parse(r)
		if err == nil {
			allowance.BorrowFor(budget, content, size(content))
		}
		return content, err
	}
	return resident[T]{file[*T]{budget, holder, key, charged, memoryPerByte}, cache.NewMemo(math.MaxInt64)}
}

func (r resident[T]) current(ctx context.Context) (*parsed[*T], error) {
	return r.currentIn(ctx, r.memo, nil, func(*T) int64 { return 0 })
}

// pieceReader streams one version of an object, once its first piece has been fetched.
type pieceReader struct {
	ctx    context.Context
	holder store.Store
	key    string
	reload bool

	info           store.Info
	offset         int64
	buffer, unread []byte
	err            error
}

func (r *pieceReader) Read(dst []byte) (int, error) {
	if r.err == nil && len(r.unread) == 0 && r.offset < r.info.Size {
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
	request := store.Request{Offset: r.offset, Length: localPieceBytes, IfVersion: r.info.Version, Reload: r.reload, Allocate: r.allocate}
	if r.offset == 0 {
		request.Length = firstPieceBytes
	} else if r.holder.Remote() {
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
