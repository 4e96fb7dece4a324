package remote

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/zarrfs/zarrfs/store"
)

const (
	idleConnections = 512
	// largestErrorBody is as much of an error page as is read to keep its connection.
	largestErrorBody = 64 << 10
)

// Client is a pool of connections that counts what passes through it, and keeps to the pace that
// each host asks for.
type Client struct {
	transport *http.Transport
	counters  *store.Counters
	hosts     *hostTable

	confined  bool
	session   *session // nil unless the client logs in
	redirects *redirectCache
}

// NewClient returns a client for many parallel transfers, which sends no password, token or cookie
// of its own accord. The TLS settings may be nil.
func NewClient(counters *store.Counters, settings *tls.Config) *Client {
	// HTTP/2 would put every transfer on one connection, where one stall holds up all of them.
	var protocols http.Protocols
	protocols.SetHTTP1(true)
	if settings = settings.Clone(); settings == nil {
		settings = new(tls.Config)
	}
	settings.NextProtos, settings.ClientSessionCache = nil, tls.NewLRUClientSessionCache(0)
	return &Client{counters: counters, hosts: new(hostTable), redirects: new(redirectCache), transport: &http.Transport{
		Proxy:                  http.ProxyFromEnvironment,
		OnProxyConnectResponse: checkProxy,
		DialContext:            (&net.Dialer{Timeout: 30 * time.Second}).DialContext,
		TLSClientConfig:        settings,
		TLSHandshakeTimeout:    30 * time.Second,
		Protocols:              &protocols,
		DisableCompression:     true,
		MaxIdleConns:           idleConnections,
		MaxIdleConnsPerHost:    idleConnections,
		IdleConnTimeout:        time.Minute,
	}}
}

func checkProxy(_ context.Context, _ *url.URL, _ *http.Request, response *http.Response) error {
	if refusal := (&StatusError{Status: response.StatusCode}); refusal.Status != http.StatusOK && !refusal.transient() {
		return Final("the proxy refuses to connect: %s; check HTTPS_PROXY", refusal.Error())
	}
	return nil
}

// Confined returns a client on the same connections that follows no redirect to another host over
// plain HTTP.
func (c *Client) Confined() *Client {
	confined := *c
	confined.confined = true
	return &confined
}

// WithLogins returns a client on the same connections that also sends each host its credentials and cookies.
func (c *Client) WithLogins(logins Logins) *Client {
	known := *c
	known.session, known.redirects = &session{logins: logins, cookies: newJar()}, new(redirectCache)
	return &known
}

// Do sends one request when its host is ready for it, and follows no redirect.
func (c *Client) Do(request *http.Request) (*http.Response, error) {
	to := c.hosts.named(request.URL)
	if err := to.awaitTurn(request.Context()); err != nil {
		return nil, err
	}
	sent := time.Now()
	c.counters.Requests.Add(1)
	response, err := c.transport.RoundTrip(pastCaches(request, to))
	if err != nil {
		return nil, explainTLS(err)
	}
	response.Request, response.Body = request, &countedBody{response.Body, c.counters}
	var text []byte
	if response.StatusCode == http.StatusServiceUnavailable {
		text = drain(response)
		response.Body = io.NopCloser(bytes.NewReader(text))
	}
	to.note(response, text, sent)
	return response, nil
}

// pastCaches returns a request that no cache on the way may answer with an outdated copy, since
// that would add the cache's lifetime to --ttl.
func pastCaches(request *http.Request, to *host) *http.Request {
	request = request.Clone(request.Context())
	request.Header.Set("Cache-Control", "max-age=0")
	if r, ok := roundOf(request.Context()); ok && r.fresh {
		request.Header.Set("Cache-Control", "no-cache")
		request.Header.Set("Pragma", "no-cache")
	}
	// Any query but the AWS SDK's may be signed, and replies to signed requests are not shared.
	query := request.URL.RawQuery
	if to.ignoresCacheControl.Load() && (query == "" || query == "x-id=GetObject") && request.Header.Get("Authorization") == "" {
		request.URL.RawQuery = UniqueQuery()
	}
	return request
}

// UniqueQuery returns a parameter that no cache has seen. Google keeps public objects for an hour,
// whatever a request's Cache-Control says.
func UniqueQuery() string { return "zarrfs=" + rand.Text() }

// Close ends the idle connections.
func (c *Client) Close() { c.transport.CloseIdleConnections() }

type countedBody struct {
	io.ReadCloser
	counters *store.Counters
}

func (b *countedBody) Read(dst []byte) (int, error) {
	n, err := b.ReadCloser.Read(dst)
	b.counters.Bytes.Add(int64(n))
	return n, err
}

// NewRequest returns the plain HTTP request for a query.
func NewRequest(ctx context.Context, address string, query Query) (*http.Request, error) {
	method := http.MethodGet
	if query.Head {
		method = http.MethodHead
	}
	request, err := http.NewRequestWithContext(ctx, method, address, nil)
	if err != nil {
		return nil, Final("not a valid URL")
	}
	request.Header.Set("Accept-Encoding", "identity")
	if query.AcceptGzip {
		request.Header.Set("Accept-Encoding", "gzip")
	}
	request.Header.Set("User-Agent", "zarrfs")
	if span := query.Range(); span != "" {
		request.Header.Set("Range", span)
	}
	if query.ETag != "" {
		request.Header.Set("If-Match", query.ETag)
	}
	return request, nil
}

func successful(response *http.Response) bool {
	return response.StatusCode == http.StatusOK || response.StatusCode == http.StatusPartialContent
}

// Refused reports whether a response is unsuccessful. If so it closes it, and returns its text.
func Refused(response *http.Response) (text string, refused bool) {
	if successful(response) {
		return "", false
	}
	return string(drain(response)), true
}

// drain closes a response, and returns the start of its body.
func drain(response *http.Response) []byte {
	body, _ := io.ReadAll(io.LimitReader(response.Body, largestErrorBody))
	_ = response.Body.Close()
	return body
}
