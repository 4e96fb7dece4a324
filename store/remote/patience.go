package remote

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/cenkalti/backoff/v5"
	"go.uber.org/zap"
)

const (
	firstPause   = 20 * time.Millisecond
	longestPause = 2 * time.Second
	longestStall = 5 * time.Second
	// firstContactAttempts is how often an address that has never answered is dialled.
	firstContactAttempts = 4
)

var (
	errNoReply = errors.New("no reply")
	errStalled = errors.New("the transfer stalled")
)

// patience decides how long one operation, in one goroutine, goes on trying.
type patience struct {
	store    *remoteStore
	key      string
	deadline time.Time
	// stall is the silence after which a request is reissued. It grows, in case the server is just slow.
	stall time.Duration
	// furthest is the highest offset received. Bytes that a restart receives again are no progress.
	furthest int64
}

func (s *remoteStore) newPatience(key string) *patience {
	timeout := s.policy.Timeout
	return &patience{store: s, key: key, deadline: time.Now().Add(timeout), stall: min(timeout/8, longestStall)}
}

func (p *patience) received(offset int64) {
	if offset > p.furthest {
		p.furthest, p.deadline = offset, time.Now().Add(p.store.policy.Timeout)
	}
}

func (p *patience) stalled() { p.stall = min(p.stall*3/2, p.store.policy.Timeout) }

// retry repeats an attempt until it succeeds, fails for good, or has made no progress for the timeout.
func (p *patience) retry(ctx context.Context, attempt func() error) error {
	policy := p.store.policy
	longest := min(policy.Timeout/16, longestPause)
	pauses := backoff.ExponentialBackOff{
		InitialInterval: min(firstPause, longest), RandomizationFactor: 0.5, Multiplier: 2, MaxInterval: longest,
	}
	for attempts := 1; ; attempts++ {
		before := p.furthest
		err := attempt()
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return finalError{ctx.Err()}
		case !worthRetrying(err):
			return err
		case attempts >= firstContactAttempts && !policy.answered.Load() && cannotConnect(err):
			return Final("cannot connect: %s; check the address, and --endpoint-url for a bucket", err.Error())
		case p.furthest > before:
			pauses.Reset()
		}
		pause := pauses.NextBackOff()
		if time.Until(p.deadline) <= pause {
			return Final("no progress for %v (--timeout): %s", policy.Timeout, err.Error())
		}
		policy.Log.Debug("retrying", zap.String("object", p.store.backend.Locate(p.key)), zap.String("cause", scrub(err)))
		select {
		case <-ctx.Done():
			return finalError{ctx.Err()}
		case <-time.After(pause):
		}
	}
}

func worthRetrying(err error) bool {
	if _, ok := errors.AsType[finalError](err); ok {
		return false
	}
	if refusal, ok := errors.AsType[*StatusError](err); ok {
		return refusal.transient()
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return !untrusted && !errors.Is(err, http.ErrSchemeMismatch)
}

func cannotConnect(err error) bool {
	failed, ok := errors.AsType[*net.OpError](err)
	return ok && failed.Op == "dial" && !failed.Timeout()
}

// hedge returns the first outcome of a call, which it issues again after each stall. The earlier
// calls go on, since a slow server cannot be told from a lost request. The caller must cancel the
// winner's context when it is done with the value.
func hedge[T any](ctx context.Context, p *patience, call func(context.Context) (T, error)) (T, context.CancelFunc, error) {
	type outcome struct {
		value  T
		cancel context.CancelFunc
		err    error
	}
	outcomes := make(chan outcome)
	waiting, stopWaiting := context.WithCancel(ctx)
	defer stopWaiting()
	issue := func() {
		callContext, cancel := context.WithCancel(ctx)
		spare := context.AfterFunc(waiting, cancel)
		value, err := call(callContext)
		spare()
		select {
		case outcomes <- outcome{value, cancel, err}:
		case <-waiting.Done():
			cancel()
		}
	}
	var none T
	for ; time.Now().Before(p.deadline); p.stalled() {
		go issue()
		select {
		case <-ctx.Done():
			return none, nil, ctx.Err()
		case <-time.After(min(p.stall, time.Until(p.deadline))):
		case first := <-outcomes:
			if _, refused := errors.AsType[*StatusError](first.err); refused || first.err == nil {
				p.store.policy.answered.Store(true)
			}
			if first.err != nil {
				first.cancel()
			}
			return first.value, first.cancel, first.err
		}
	}
	return none, nil, errNoReply
}

// watchedBody breaks off a transfer that has stopped moving, and reports progress.
type watchedBody struct {
	body     io.Reader
	patience *patience
	cancel   context.CancelFunc
	watchdog *time.Timer
	offset   int64
}

func (w *watchedBody) Read(dst []byte) (int, error) {
	limit := w.patience.stall
	if left := time.Until(w.patience.deadline); left > 0 {
		limit = min(limit, left)
	}
	if w.watchdog == nil {
		w.watchdog = time.AfterFunc(limit, w.cancel)
	} else {
		w.watchdog.Reset(limit)
	}
	n, err := w.body.Read(dst)
	fired := !w.watchdog.Stop()
	if n > 0 {
		w.offset += int64(n)
		w.patience.received(w.offset)
	}
	switch {
	case err == nil, errors.Is(err, io.EOF):
		return n, err
	case fired:
		w.patience.stalled()
		return n, errStalled
	}
	return n, fmt.Errorf("the reply broke off: %w", err)
}
