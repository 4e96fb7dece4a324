package remote

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"
	"go.uber.org/zap"

	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/store/watchdog"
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

// operation is one Get, Stat or page of a listing, with all the requests that it takes.
type operation struct {
	store *remoteStore
	key   string
	// fresh sends the requests past every cache on the way.
	fresh  bool
	caller context.Context
	// timeout ends the operation's context when none of its transfers has made progress.
	timeout     *watchdog.Timer
	lastFailure atomic.Pointer[error]
}

// operate repeats an attempt under the timeout.
func (s *remoteStore) operate(caller context.Context, key string, fresh bool, attempt func(context.Context, *transfer) error) error {
	if err := store.CheckKey(key); err != nil {
		return finalError{err}
	}
	ctx, timeout, stop := watchdog.WithTimeout(caller, s.policy.Timeout)
	defer stop()
	t := (&operation{store: s, key: key, fresh: fresh, caller: caller, timeout: timeout}).newTransfer()
	return t.retry(ctx, func() error { return attempt(ctx, t) })
}

// allocate returns the reply's buffer. The caller may first wait for memory, which is not the server's fault.
func (o *operation) allocate(request store.Request, length int64) ([]byte, error) {
	o.timeout.Pause()
	defer o.timeout.Resume()
	data := request.Buffer(length)
	return data, o.caller.Err()
}

// interruption explains why a context of the operation has ended.
func (o *operation) interruption(ctx context.Context) error {
	if o.caller.Err() != nil || !errors.Is(context.Cause(ctx), watchdog.ErrNoProgress) {
		return finalError{ctx.Err()}
	}
	cause := errNoReply
	if last := o.lastFailure.Load(); last != nil {
		cause = *last
	}
	return Final("%w for %v (--timeout): %s", watchdog.ErrNoProgress, o.store.policy.Timeout, cause.Error())
}

// transfer is the part of an operation that one goroutine does.
type transfer struct {
	*operation
	// stall is the silence after which a request is reissued. It grows, in case the server is just slow.
	stall time.Duration
	// furthest is the highest offset received. Bytes that a restart receives again are no progress.
	furthest int64
}

func (o *operation) newTransfer() *transfer {
	return &transfer{operation: o, stall: min(o.store.policy.Timeout/8, longestStall)}
}

func (t *transfer) received(offset int64) {
	if offset > t.furthest {
		t.furthest = offset
		t.timeout.Progress()
	}
}

func (t *transfer) stalled() { t.stall = min(t.stall*3/2, t.store.policy.Timeout) }

// retry repeats an attempt until it succeeds, fails for good, or the context ends.
func (t *transfer) retry(ctx context.Context, attempt func() error) error {
	policy := t.store.policy
	longest := min(policy.Timeout/16, longestPause)
	pauses := backoff.ExponentialBackOff{
		InitialInterval: min(firstPause, longest), RandomizationFactor: 0.5, Multiplier: 2, MaxInterval: longest,
	}
	for attempts := 1; ; attempts++ {
		before := t.furthest
		err := attempt()
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return t.interruption(ctx)
		case !worthRetrying(err):
			return err
		case attempts >= firstContactAttempts && !policy.answered.Load() && cannotConnect(err):
			return Final("cannot connect: %s; check the address, and --endpoint-url for a bucket", err.Error())
		case t.furthest > before:
			pauses.Reset()
		}
		t.lastFailure.Store(&err)
		policy.Log.Debug("retrying", zap.String("object", t.store.backend.Locate(t.key)), zap.String("cause", scrub(err)))
		select {
		case <-ctx.Done():
			return t.interruption(ctx)
		case <-time.After(pauses.NextBackOff()):
			policy.countRetry()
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
	return true
}

// explainTLS makes the failures of a handshake final that repeating cannot mend.
func explainTLS(err error) error {
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return Final("%w; if the server has a private authority, name its certificate in SSL_CERT_FILE, or for S3 in AWS_CA_BUNDLE", err)
	}
	if _, plain := errors.AsType[tls.RecordHeaderError](err); plain {
		return Final("%s; check whether the address should begin with http://", http.ErrSchemeMismatch.Error())
	}
	return err
}

func cannotConnect(err error) bool {
	failed, ok := errors.AsType[*net.OpError](err)
	return ok && failed.Op == "dial" && !failed.Timeout()
}

// round is what the Client learns, through a request's context, of the operation that it serves.
type round struct {
	*operation
	// stall runs while the request is with the server.
	stall *watchdog.Timer
}

type roundKey struct{}

func roundOf(ctx context.Context) (round, bool) {
	r, ok := ctx.Value(roundKey{}).(round)
	return r, ok
}

// hedge returns the first outcome of a call, which it issues again after each stall. The earlier
// calls go on, since a slow server cannot be told from a lost request. The caller must cancel the
// winner's context when it is done with the value.
func hedge[T any](ctx context.Context, t *transfer, call func(context.Context) (T, error)) (T, context.CancelFunc, error) {
	type outcome struct {
		value  T
		cancel context.CancelFunc
		err    error
	}
	outcomes := make(chan outcome)
	waiting, stopWaiting := context.WithCancel(ctx)
	defer stopWaiting()
	issue := func(stall *watchdog.Timer) {
		callContext, cancel := context.WithCancel(context.WithValue(ctx, roundKey{}, round{t.operation, stall}))
		spare := context.AfterFunc(waiting, cancel)
		value, err := call(callContext)
		spare()
		select {
		case outcomes <- outcome{value, cancel, err}:
		case <-waiting.Done():
			cancel()
		}
	}
	for ; ; t.stalled() {
		stalled := make(chan struct{})
		stall := watchdog.AfterFunc(t.stall, func() { close(stalled) })
		go issue(stall)
		select {
		case <-stalled:
			t.store.policy.countRetry()
		case <-ctx.Done():
			stall.Stop()
			var none T
			return none, nil, ctx.Err()
		case first := <-outcomes:
			stall.Stop()
			if _, refused := errors.AsType[*StatusError](first.err); refused || first.err == nil {
				t.store.policy.answered.Store(true)
			}
			if first.err != nil {
				first.cancel()
			}
			return first.value, first.cancel, first.err
		}
	}
}

// watchedBody breaks off a transfer that has stopped moving, and reports progress.
type watchedBody struct {
	body     io.ReadCloser
	transfer *transfer
	cancel   context.CancelFunc
	// stall runs only while Read waits.
	stall   *watchdog.Timer
	stalled atomic.Bool
	offset  int64
}

func (w *watchedBody) Read(dst []byte) (int, error) {
	if w.stall == nil {
		w.stall = watchdog.AfterFunc(w.transfer.stall, func() {
			w.stalled.Store(true)
			w.cancel()
		})
	} else {
		w.stall.Progress()
		w.stall.Resume()
	}
	n, err := w.body.Read(dst)
	w.stall.Pause()
	if n > 0 {
		w.offset += int64(n)
		w.transfer.received(w.offset)
	}
	switch {
	case err == nil, errors.Is(err, io.EOF):
		return n, err
	case w.stalled.Load():
		w.transfer.stalled()
		return n, errStalled
	}
	return n, fmt.Errorf("the reply broke off: %w", err)
}

func (w *watchedBody) close() {
	if w.stall != nil {
		w.stall.Stop()
	}
	_ = w.body.Close()
	w.cancel()
}
