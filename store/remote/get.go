package remote

import (
	"context"
	"errors"
	"math"
	"net/http"

	"golang.org/x/sync/errgroup"

	"github.com/zarrfs/zarrfs/store"
)

const (
	// partSize is the most that one request fetches: a little over 8 MiB, so that a chunk of that
	// size stays one request even if it is incompressible.
	partSize      = 8<<20 + 64<<10
	parallelParts = 16
)

// errMoved restarts a Get whose object was replaced in mid-transfer.
var errMoved = errors.New("the object keeps changing while it is read")

func (s *remoteStore) Get(ctx context.Context, key string, request store.Request) ([]byte, store.Info, error) {
	if err := store.CheckKey(key); err != nil {
		return nil, store.Info{}, err
	}
	var data []byte
	var info store.Info
	patience := s.newPatience(key)
	err := patience.retry(ctx, func() error {
		first, err := s.begin(ctx, patience, key, request)
		if err != nil {
			return err
		}
		data, err = s.finish(ctx, patience, first, request)
		info = first.info
		if errors.Is(err, store.ErrChanged) && request.IfVersion == "" {
			return errMoved
		}
		return err
	})
	if err != nil {
		return nil, store.Info{}, s.failure(key, err)
	}
	return data, info, nil
}

// begin returns the first reply to a request, which tells the object's size and version.
func (s *remoteStore) begin(ctx context.Context, p *patience, key string, request store.Request) (*reply, error) {
	whole := Query{Key: key, ETag: etagOf(request.IfVersion)}
	exact := whole
	exact.Offset = request.Offset
	if request.Offset >= 0 {
		exact.Length = min(request.Length, math.MaxInt64-request.Offset)
	}
	query := exact
	if !s.unsplit.Load() && exact.Offset >= 0 && (exact.Length == 0 || exact.Length > partSize) {
		query.Length = min(partSize, math.MaxInt64-exact.Offset)
	}
	first, err := s.ask(ctx, p, query)
	if err == nil && query != exact && first.info.Weak && first.end < first.info.Size {
		// Without a strong version, nothing would show that the parts belong together.
		first.close()
		s.unsplit.Store(true)
		first, err = s.ask(ctx, p, exact)
	}
	if errors.Is(err, errUnusableRange) {
		s.unsplit.Store(true)
	} else if query == whole || !refusesRange(err, query) {
		return first, err
	}
	return s.ask(ctx, p, whole)
}

// refusesRange reports a range past the end, or one of a form that the server does not know.
func refusesRange(err error, query Query) bool {
	return hasStatus(err, http.StatusRequestedRangeNotSatisfiable, http.StatusNotImplemented) ||
		query.Offset < 0 && hasStatus(err, http.StatusBadRequest)
}

// finish reads and closes the first reply, and fetches what it lacks in parallel parts.
func (s *remoteStore) finish(ctx context.Context, p *patience, first *reply, request store.Request) ([]byte, error) {
	if first.info.Size < 0 {
		defer first.close()
		return first.collect(request)
	}
	offset, length, err := request.Resolve(first.info)
	if err != nil {
		first.close()
		return nil, finalError{err}
	}
	data := request.Buffer(length)
	if length == 0 {
		first.close()
		return data, nil
	}
	if first.info.Weak {
		defer first.close()
		if first.end < offset+length {
			return nil, Final("the server sends only part of a range, and no strong ETag to join parts by")
		}
		_, err := first.readAt(data, offset)
		return data, err
	}
	held := max(min(length, first.end-offset), 1)
	if held == length {
		return data, s.fill(ctx, p, first.info.Version, first, data, offset)
	}
	parts, ctx := errgroup.WithContext(ctx)
	parts.SetLimit(parallelParts)
	parts.Go(func() error { return s.fill(ctx, p, first.info.Version, first, data[:held], offset) })
	for start := held; start < length; start += partSize {
		part := data[start:min(start+partSize, length)]
		parts.Go(func() error { return s.fill(ctx, s.newPatience(p.key), first.info.Version, nil, part, offset+start) })
	}
	return data, parts.Wait()
}

// fill reads dst from one version of the object, starting with an open reply if there is one, and
// resumes wherever a transfer breaks off.
func (s *remoteStore) fill(ctx context.Context, p *patience, version string, open *reply, dst []byte, offset int64) error {
	return p.retry(ctx, func() (err error) {
		for len(dst) > 0 && err == nil {
			if open == nil {
				query := Query{Key: p.key, Offset: offset, Length: int64(len(dst)), ETag: etagOf(version)}
				if open, err = s.resume(ctx, p, query, version); err != nil {
					return err
				}
			}
			var n int
			n, err = open.readAt(dst, offset)
			open.close()
			open, dst, offset = nil, dst[n:], offset+int64(n)
		}
		return err
	})
}

func (s *remoteStore) resume(ctx context.Context, p *patience, query Query, version string) (*reply, error) {
	next, err := s.ask(ctx, p, query)
	if err == nil && next.info.Version != version {
		next.close()
		return nil, finalError{store.ErrChanged}
	}
	if hasStatus(err, http.StatusNotFound, http.StatusRequestedRangeNotSatisfiable) {
		return nil, finalError{store.ErrChanged}
	}
	// The object was there a moment ago, so AbsentStatus must not read a refusal as absence.
	if err != nil && !worthRetrying(err) && !errors.Is(err, store.ErrChanged) {
		return nil, Final("in mid-transfer: %s", err.Error())
	}
	return next, err
}
