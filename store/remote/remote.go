// Package remote makes a store of anything that answers like an HTTP server. Ranges, versions,
// parallel parts, retries, redirects and rate limits are here once; a Backend
// only addresses and signs.
package remote

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/zarrfs/zarrfs/store"
)

// Backend sends single requests. Its errors are retried unless they are Final, or a StatusError
// that repeating cannot mend.
type Backend interface {
	// Fetch returns a successful reply, or else a *StatusError. It may ignore the range and the ETag.
	Fetch(ctx context.Context, query Query) (*http.Response, error)
	// Page returns one page of a listing, which starts with the token "".
	Page(ctx context.Context, folder, token string) (Page, error)
	// Locate returns a key's address for messages, without secrets.
	Locate(key string) string
}

// Query is one request for an object.
type Query struct {
	Key string
	// Head asks for the headers alone.
	Head bool
	// Offset and Length mean what they do in a store.Request.
	Offset, Length int64
	// ETag, if set, is for If-Match.
	ETag string
	// AcceptGzip allows a reply with that Content-Encoding.
	AcceptGzip bool
}

// Range returns the value of the Range header, or "" for the whole object.
func (q Query) Range() string {
	switch {
	case q.Offset < 0:
		return fmt.Sprintf("bytes=%d", q.Offset)
	case q.Length > 0:
		return fmt.Sprintf("bytes=%d-%d", q.Offset, q.Offset+q.Length-1)
	case q.Offset > 0:
		return fmt.Sprintf("bytes=%d-", q.Offset)
	}
	return ""
}

// Policy is what the remote stores of one mount share. Set its fields before use.
type Policy struct {
	// Timeout is how long an operation may go without progress.
	Timeout time.Duration
	// AbsentStatus lists the statuses that mean "no such key", besides 404.
	AbsentStatus []int
	// RedirectLifetime is how long a redirect's target is used without asking the origin again.
	RedirectLifetime time.Duration
	Log              *zap.Logger
	// Counters, if set, take the retries. The clients count the rest.
	Counters *store.Counters

	// answered is set by the first reply. Until then a refused connection is taken for a wrong address.
	answered atomic.Bool
}

func (p *Policy) countRetry() {
	if p.Counters != nil {
		p.Counters.Retries.Add(1)
	}
}

type remoteStore struct {
	backend Backend
	policy  *Policy
	// unsplit is set once the server has shown that an object cannot be put together from parts.
	unsplit atomic.Bool
	// inflates is set once the server has inflated a gzip object of its own accord.
	inflates atomic.Bool
}

// New returns the store that a backend reaches.
func New(backend Backend, policy *Policy) store.Store {
	return &remoteStore{backend: backend, policy: policy}
}

func (s *remoteStore) Stat(ctx context.Context, key string) (store.Info, error) {
	var info store.Info
	err := s.operate(ctx, key, true, func(ctx context.Context, t *transfer) error {
		reply, err := s.ask(ctx, t, Query{Key: key, Head: true})
		if err != nil {
			return err
		}
		reply.close()
		info = reply.info
		return nil
	})
	if err == nil && info.Size >= 0 {
		return info, nil
	}
	if refusal, ok := errors.AsType[*StatusError](err); err != nil && (!ok || refusal.transient() || refusal.definite()) {
		return store.Info{}, s.failure(key, err)
	}
	// A reply to HEAD has no body to explain a refusal, and a signed URL may allow only GET.
	_, info, err = s.Get(ctx, key, store.Request{Length: 1, Reload: true})
	return info, err
}

func (s *remoteStore) Remote() bool { return true }

// Close has nothing to release: the connections belong to the backend's shared client.
func (s *remoteStore) Close() error { return nil }
