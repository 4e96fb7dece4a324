package remote

import (
	"context"
	"net/http"
	"net/url"
	"sync"
	"time"
)

const (
	redirectBudget = 2 << 20
	// A HEAD revalidates, so it must ask the origin, which alone knows of a new target. Only those that
	// come in a burst, as from the disk cache, share an answer.
	revalidationsPerLifetime = 60
	// longestLead bounds the wait for another request, which may have stalled.
	longestLead = 2 * time.Second
)

// redirectCache remembers where URLs have led. Portals count their redirects against a rate limit,
// and sign each one slowly, so the ranges of one object should share a target.
type redirectCache struct {
	resolving leaders

	mutex   sync.Mutex
	targets map[resource]redirect
	bytes   int
}

// resource has the method too, since a target may be signed for just one.
type resource struct{ method, url string }

type redirect struct {
	target    *url.URL
	validator string
	expires   time.Time
}

// await returns the target of an address, or nil. If another request is finding it out, it waits
// for that. Otherwise the others wait until the caller calls done.
func (c *redirectCache) await(ctx context.Context, address resource) (target *url.URL, done func()) {
	if target = c.find(address); target != nil {
		return target, func() {}
	}
	done, _ = c.resolving.leadOrWait(ctx, address.method+address.url)
	return c.find(address), done
}

func (c *redirectCache) find(address resource) *url.URL {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if known := c.targets[address]; time.Now().Before(known.expires) {
		return known.target
	}
	return nil
}

// note takes the final reply to a request for an address.
func (c *redirectCache) note(address resource, response *http.Response, lifetime time.Duration) {
	validator, _ := validatorOf(response.Header)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if address.method == http.MethodHead {
		if get := (resource{http.MethodGet, address.url}); validator == "" || validator != c.targets[get].validator {
			delete(c.targets, get)
		}
		lifetime = min(lifetime/revalidationsPerLifetime, time.Second)
	}
	const overhead = 256
	size := len(address.url) + len(response.Request.URL.String()) + len(validator) + overhead
	if c.bytes += size; c.targets == nil || c.bytes > redirectBudget {
		c.targets, c.bytes = map[resource]redirect{}, size
	}
	c.targets[address] = redirect{response.Request.URL, validator, time.Now().Add(lifetime)}
}

func (c *redirectCache) forget(address resource) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	delete(c.targets, address)
}

// leaders lets one of several requests go ahead, so that the others can use what it finds out.
type leaders struct {
	ahead sync.Map // name to a channel that is closed when its leader is done
}

// leadOrWait makes the caller the leader for a name, or waits for the one that there is. The caller must call done.
func (l *leaders) leadOrWait(ctx context.Context, name string) (done func(), leads bool) {
	own := make(chan struct{})
	other, taken := l.ahead.LoadOrStore(name, own)
	if !taken {
		return func() {
			l.ahead.Delete(name)
			close(own)
		}, true
	}
	if r, ok := roundOf(ctx); ok {
		r.stall.Pause()
		defer r.stall.Resume()
	}
	select {
	case <-other.(chan struct{}):
	case <-ctx.Done():
	case <-time.After(longestLead):
	}
	return func() {}, false
}
