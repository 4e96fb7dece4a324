package remote

import (
	"errors"
	"net/http"
	"net/url"
	"strings"
)

// mostRedirects leaves room for a login, which takes about five.
const mostRedirects = 20

// Signer signs a request that a redirect has led to, if its host may have the credentials. It may
// return http.ErrUseLastResponse to receive the redirect itself.
type Signer func(next *http.Request) error

// Follow sends a request and follows redirects, taking no credentials to another host. It goes
// straight to where the same URL has led a moment ago. The Signer may be nil.
func (c *Client) Follow(request *http.Request, sign Signer) (*http.Response, error) {
	address, origin := resource{request.Method, request.URL.String()}, c.hosts.named(request.URL)
	r, timed := roundOf(request.Context())
	if timed && (!r.fresh || request.Method == http.MethodHead) && origin.redirects.Load() {
		target, done := c.redirects.await(request.Context(), address)
		defer done()
		if target != nil {
			if response := c.tryTarget(request, target, sign); response != nil {
				return response, nil
			}
			if err := request.Context().Err(); err != nil {
				return nil, err
			}
			c.redirects.forget(address)
		}
	}
	response, err := c.followFrom(request, sign)
	if timed && err == nil && response.Request.URL.String() != address.url && holdsObject(response) {
		origin.redirects.Store(true)
		c.redirects.note(address, response, r.store.policy.RedirectLifetime)
	} else if origin.redirects.Load() {
		c.redirects.forget(address)
		c.redirects.forget(resource{http.MethodGet, address.url})
	}
	return response, err
}

func holdsObject(response *http.Response) bool {
	return successful(response) && !labelledHTML(response.Header)
}

// tryTarget returns nil unless a remembered target still serves the object. Whatever else it says,
// such as that its signature has expired, only the origin can tell what that means.
func (c *Client) tryTarget(request *http.Request, target *url.URL, sign Signer) *http.Response {
	direct := request.Clone(request.Context())
	direct.URL, direct.Host, direct.Response = target, "", &http.Response{StatusCode: http.StatusFound}
	chain := c.newChain(request, sign)
	defer chain.finish()
	if chain.checkRedirect(direct, []*http.Request{request}) != nil {
		return nil
	}
	response, err := chain.RoundTrip(direct)
	if err != nil {
		return nil
	}
	if !holdsObject(response) {
		drain(response)
		return nil
	}
	return response
}

// followFrom starts again, once each, if another request has logged in meanwhile, and if a refusal
// may be due to a cookie that has expired, or to credentials that have been replaced in their file.
func (c *Client) followFrom(request *http.Request, sign Signer) (*http.Response, error) {
	for waited, anew := false, false; ; {
		chain := c.newChain(request, sign)
		chain.mayWait, chain.anew = !waited, anew
		response, err := (&http.Client{Transport: chain, CheckRedirect: chain.checkRedirect}).Do(request)
		chain.finish()
		if failed, ok := errors.AsType[*url.Error](err); ok {
			err = failed.Err // The wrapper quotes the URL.
		}
		switch {
		case errors.Is(err, errLoggedInMeanwhile):
			waited = true
		case err == nil && !anew && chain.mayMend(response):
			anew = true
			drain(response)
		default:
			return response, err
		}
	}
}

// chain is one request and the redirects that follow from it.
type chain struct {
	client *Client
	first  *http.Request
	sign   Signer
	login
}

func (c *Client) newChain(first *http.Request, sign Signer) *chain {
	return &chain{client: c, first: first, sign: sign, login: c.session.begin()}
}

// RoundTrip sends one request of the chain, with what its host is due.
func (c *chain) RoundTrip(request *http.Request) (*http.Response, error) {
	prepared, err := c.prepare(request, c.first.URL)
	if err != nil {
		return nil, err
	}
	response, err := c.client.Do(prepared)
	if err == nil {
		c.keepCookies(response)
	}
	return response, err
}

func (c *chain) checkRedirect(next *http.Request, earlier []*http.Request) error {
	if len(earlier) >= mostRedirects {
		return Final("more than %d redirects; if this is a login, check the entry for its host in ~/.netrc", mostRedirects)
	}
	if earlier[len(earlier)-1].URL.Scheme == "https" && next.URL.Scheme != "https" {
		return Final("refusing a redirect from HTTPS to plain HTTP")
	}
	if next.URL.Scheme != "https" && next.URL.Scheme != "http" {
		return Final("refusing a redirect to a URL of the scheme %q", next.URL.Scheme)
	}
	home := strings.EqualFold(next.URL.Host, c.first.URL.Host)
	if !home && c.client.confined && next.URL.Scheme != "https" {
		return Final("refusing a redirect over plain HTTP to another host")
	}
	// The Referer holds the signed query.
	for _, secret := range []string{"Referer", "Authorization", "X-Amz-Security-Token", "X-Amz-S3session-Token"} {
		next.Header.Del(secret)
	}
	if c.sign != nil {
		return c.sign(next)
	}
	if own := c.first.Header.Get("Authorization"); home && own != "" {
		next.Header.Set("Authorization", own)
	}
	return nil
}

// elsewhere returns where redirects have led a request for a key, without secrets, unless that is
// the same key in another place: a mirror, or a bucket behind a portal.
func elsewhere(response *http.Response, key string) string {
	if response.Request == nil || response.Request.Response == nil || strings.HasSuffix(response.Request.URL.Path, "/"+key) {
		return ""
	}
	address := response.Request.URL
	return address.Scheme + "://" + address.Host + address.EscapedPath()
}
