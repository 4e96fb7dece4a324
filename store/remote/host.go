package remote

import (
	"bytes"
	"context"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const (
	mostHosts = 4096
	// When a host asks us to slow down, the gap between our requests to it doubles within these
	// bounds. Each request that it serves shortens the gap by a fifth.
	leastGap   = 2 * time.Millisecond
	longestGap = 250 * time.Millisecond
	// longestBan bounds how long one Retry-After keeps us from a host.
	longestBan = 10 * time.Minute
)

type hostTable struct {
	mutex sync.Mutex
	hosts map[string]*host
}

func (t *hostTable) named(address *url.URL) *host {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	h := t.hosts[address.Host]
	if h == nil {
		if t.hosts == nil || len(t.hosts) >= mostHosts {
			t.hosts = map[string]*host{}
		}
		h = &host{turn: make(chan struct{}, 1)}
		h.ignoresCacheControl.Store(strings.HasSuffix("."+address.Hostname(), ".storage.googleapis.com"))
		t.hosts[address.Host] = h
	}
	return h
}

// host is what has been learned about one server. Nothing here is shared with another, so that one
// host's trouble never holds up the rest.
type host struct {
	ignoresCacheControl atomic.Bool
	redirects           atomic.Bool
	served              atomic.Int64
	// turn is held by the first of the requests that wait. The others queue for it in order.
	turn chan struct{}

	mutex sync.Mutex
	// next is the earliest time for another request.
	next   time.Time
	gap    time.Duration
	slowed time.Time
}

// take claims the next turn, or returns how far off it is.
func (h *host) take() time.Duration {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	now := time.Now()
	if wait := h.next.Sub(now); wait > 0 {
		return wait
	}
	h.next = now.Add(h.gap)
	return 0
}

// awaitTurn waits until the host may be sent another request.
func (h *host) awaitTurn(ctx context.Context) error {
	if len(h.turn) == 0 && h.take() == 0 {
		return nil
	}
	r, timed := roundOf(ctx)
	if timed {
		r.stall.Pause()
		defer r.stall.Resume()
		defer h.creditProgress(r)()
	}
	select {
	case h.turn <- struct{}{}:
		defer func() { <-h.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	for wait := h.take(); wait > 0; wait = h.take() {
		if timed && wait > longestGap {
			limit := Final("the server limits requests, and asks to wait %v", wait.Round(time.Second))
			if wait > r.store.policy.Timeout {
				return Final("%w, which is longer than --timeout", limit)
			}
			r.lastFailure.Store(&limit)
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// creditProgress keeps a queued request from timing out while the host serves those ahead of it.
func (h *host) creditProgress(r round) (stop func()) {
	done := make(chan struct{})
	go func() {
		for served := h.served.Load(); ; {
			select {
			case <-done:
				return
			case <-time.After(r.store.policy.Timeout / 4):
			}
			if now := h.served.Load(); now != served {
				served = now
				r.timeout.Progress()
			}
		}
	}()
	return func() { close(done) }
}

// note learns from the reply to a request that was sent at the given time. Text is the body of a 503.
func (h *host) note(response *http.Response, text []byte, sent time.Time) {
	if response.Header.Get("X-Goog-Generation") != "" {
		h.ignoresCacheControl.Store(true)
	}
	wait, limited := rateLimit(response, text)
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if !limited {
		if response.StatusCode < http.StatusInternalServerError {
			h.served.Add(1)
		}
		if h.gap -= h.gap / 5; h.gap < leastGap/10 {
			h.gap = 0
		}
		return
	}
	now := time.Now()
	// The requests that were under way at the last slowing down say nothing about the new pace.
	if !sent.Before(h.slowed) {
		h.gap, h.slowed = min(max(2*h.gap, leastGap), longestGap), now
	}
	if next := now.Add(max(wait, h.gap)); next.After(h.next) {
		h.next = next
	}
}

// usedUpQuota matches the RateLimit header, which Hugging Face sends in place of Retry-After.
var usedUpQuota = regexp.MustCompile(`;\s*r=0\s*;\s*t=(\d+)`)

// rateLimit reports whether a reply asks us to slow down, and how long to wait if it says so.
func rateLimit(response *http.Response, text []byte) (wait time.Duration, limited bool) {
	status := response.StatusCode
	if status != http.StatusTooManyRequests && status != http.StatusForbidden && status < http.StatusInternalServerError {
		return 0, false
	}
	after := response.Header.Get("Retry-After")
	if match := usedUpQuota.FindStringSubmatch(response.Header.Get("RateLimit")); after == "" && match != nil {
		after = match[1]
	}
	if seconds, err := strconv.ParseFloat(after, 64); err == nil && seconds >= 0 {
		return time.Duration(min(seconds, longestBan.Seconds()) * float64(time.Second)), true
	}
	if until, err := http.ParseTime(after); err == nil {
		now, err := http.ParseTime(response.Header.Get("Date"))
		if err != nil {
			now = time.Now()
		}
		return min(until.Sub(now), longestBan), true
	}
	// Any other 503 is more likely about one object or one machine than about our pace.
	return 0, status == http.StatusTooManyRequests || bytes.Contains(text, []byte(">SlowDown<")) || bytes.Contains(text, []byte(">ServerBusy<"))
}
