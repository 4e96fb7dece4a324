package remote

import (
	"bytes"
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
	var data []byte
	var info store.Info
	err := s.operate(ctx, key, request.Reload, func(ctx context.Context, t *transfer) error {
		first, err := s.beginAsStored(ctx, t, request)
		if err != nil {
			return err
		}
		data, err = s.finish(ctx, t, first, request)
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

// beginAsStored is begin for hosts that, like Google's, inflate an object that is labelled gzip
// unless the client accepts gzip. Accepting it always would make other servers compress, and ignore ranges.
func (s *remoteStore) beginAsStored(ctx context.Context, t *transfer, request store.Request) (*reply, error) {
	acceptGzip := request.Gzip && s.inflates.Load()
	first, err := s.begin(ctx, t, request, acceptGzip)
	if err != nil || !request.Gzip || acceptGzip || first.start > 0 || len(first.encodings) > 0 {
		return first, err
	}
	start, err := first.peek(len(gzipMagic))
	if err == nil && bytes.HasPrefix(gzipMagic, start) {
		return first, nil
	}
	first.close()
	if err != nil {
		return nil, err
	}
	if first, err = s.begin(ctx, t, request, true); err == nil && len(first.encodings) > 0 {
		s.inflates.Store(true)
	}
	return first, err
}

// begin returns the first reply to a request, which tells the object's size and version.
func (s *remoteStore) begin(ctx context.Context, t *transfer, request store.Request, acceptGzip bool) (*reply, error) {
	whole := Query{Key: t.key, ETag: etagOf(request.IfVersion), AcceptGzip: acceptGzip}
	exact := whole
	exact.Offset = request.Offset
	if request.Offset >= 0 {
		exact.Length = min(request.Length, math.MaxInt64-request.Offset)
	}
	query := exact
	if !s.unsplit.Load() && exact.Offset >= 0 && (exact.Length == 0 || exact.Length > partSize) {
		query.Length = min(partSize, math.MaxInt64-exact.Offset)
	}
	first, err := s.ask(ctx, t, query)
	if err == nil && query != exact && first.info.Weak && first.end < first.info.Size {
		// Without a strong version, nothing would show that the parts belong together.
		first.close()
		s.unsplit.Store(true)
		first, err = s.ask(ctx, t, exact)
	}
	if errors.Is(err, errUnusableRange) {
		s.unsplit.Store(true)
	} else if query == whole || !refusesRange(err, query) {
		return first, err
	}
	return s.ask(ctx, t, whole)
}

// refusesRange reports a range past the end, or one of a form that the server does not know.
func refusesRange(err error, query Query) bool {
	return hasStatus(err, http.StatusRequestedRangeNotSatisfiable, http.StatusNotImplemented) ||
		query.Offset < 0 && hasStatus(err, http.StatusBadRequest)
}

// finish reads and closes the first reply, and fetches what it lacks in parallel parts.
func (s *remoteStore) finish(ctx context.Context, t *transfer, first *reply, request store.Request) ([]byte, error) {
	if first.info.Size < 0 {
		defer first.close()
		return first.collect(ctx, request)
	}
	offset, length, err := request.Resolve(first.info)
	if err != nil {
		first.close()
		return nil, finalError{err}
	}
	data, err := t.allocate(request, length)
	if err != nil || length == 0 {
		first.close()
		return data, err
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
		return data, s.fill(ctx, t, first.info.Version, first, data, offset)
	}
	parts, ctx := errgroup.WithContext(ctx)
	parts.SetLimit(parallelParts)
	defer context.AfterFunc(ctx, first.body.cancel)() // It was asked for before there were parts.
	parts.Go(func() error { return s.fill(ctx, t, first.info.Version, first, data[:held], offset) })
	for start := held; start < length; start += partSize {
		part := data[start:min(start+partSize, length)]
		parts.Go(func() error { return s.fill(ctx, t.newTransfer(), first.info.Version, nil, part, offset+start) })
	}
	return data, parts.Wait()
}

// fill reads dst from one version of the object, starting with an open reply if there is one, and
// resumes wherever a transfer breaks off.
func (s *remoteStore) fill(ctx context.Context, t *transfer, version string, open *reply, dst []byte, offset int64) error {
	return t.retry(ctx, func() (err error) {
		for len(dst) > 0 && err == nil {
			if open == nil {
				query := Query{Key: t.key, Offset: offset, Length: int64(len(dst)), ETag: etagOf(version)}
				if open, err = s.resume(ctx, t, query, version); err != nil {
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

func (s *remoteStore) resume(ctx context.Context, t *transfer, query Query, version string) (*reply, error) {
	next, err := s.ask(ctx, t, query)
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
