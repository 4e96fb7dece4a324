package remote

import (
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/zarrfs/zarrfs/store"
)

const (
	idleConnections = 512
	mostRedirects   = 10
	// largestErrorBody is as much of an error page as is read to keep its connection.
	largestErrorBody = 64 << 10
)

// Client is a pool of connections that counts what passes through it.
type Client struct {
	transport *http.Transport
	counters  *store.Counters
	confined  bool
}

// NewClient returns a client for many parallel transfers. The TLS settings may be nil.
func NewClient(counters *store.Counters, settings *tls.Config) *Client {
	// HTTP/2 would put every transfer on one connection, where one stall holds up all of them.
	var protocols http.Protocols
	protocols.SetHTTP1(true)
	if settings != nil {
		settings = settings.Clone()
		settings.NextProtos = nil
	}
	return &Client{counters: counters, transport: &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 30 * time.Second}).DialContext,
		TLSClientConfig:     settings,
		TLSHandshakeTimeout: 30 * time.Second,
		Protocols:           &protocols,
		DisableCompression:  true,
		MaxIdleConns:        idleConnections,
		MaxIdleConnsPerHost: idleConnections,
		IdleConnTimeout:     time.Minute,
	}}
}

// Confined returns a client on the same connections that follows no redirect to another host over
// plain HTTP.
func (c *Client) Confined() *Client {
	return &Client{transport: c.transport, counters: c.counters, confined: true}
}

// RoundTrip sends one request.
func (c *Client) RoundTrip(request *http.Request) (*http.Response, error) {
	c.counters.Requests.Add(1)
	response, err := c.transport.RoundTrip(request)
	if err == nil {
		response.Body = &countedBody{response.Body, c.counters}
	}
	return response, err
}

// Do is RoundTrip under the name that the SDKs call. It follows no redirect.
func (c *Client) Do(request *http.Request) (*http.Response, error) { return c.RoundTrip(request) }

// Follow sends a request and follows redirects, taking no credentials to another host.
func (c *Client) Follow(request *http.Request) (*http.Response, error) {
	return (&http.Client{Transport: c, CheckRedirect: c.checkRedirect}).Do(request)
}

// Close ends the idle connections.
func (c *Client) Close() { c.transport.CloseIdleConnections() }

func (c *Client) checkRedirect(next *http.Request, earlier []*http.Request) error {
	if len(earlier) >= mostRedirects {
		return Final("more than %d redirects", mostRedirects)
	}
	if earlier[len(earlier)-1].URL.Scheme == "https" && next.URL.Scheme != "https" {
		return Final("refusing a redirect from HTTPS to plain HTTP")
	}
	next.Header.Del("Referer") // it holds the signed query
	if next.URL.Host != earlier[0].URL.Host {
		next.Header.Del("Authorization")
		if c.confined && next.URL.Scheme != "https" {
			return Final("refusing a redirect over plain HTTP to another host")
		}
	}
	return nil
}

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
	request.Header.Set("User-Agent", "zarrfs")
	if span := query.Range(); span != "" {
		request.Header.Set("Range", span)
	}
	if query.ETag != "" {
		request.Header.Set("If-Match", query.ETag)
	}
	return request, nil
}

// Refused reports whether a response is unsuccessful. If so it closes it, and returns its text.
func Refused(response *http.Response) (text string, refused bool) {
	if response.StatusCode == http.StatusOK || response.StatusCode == http.StatusPartialContent {
		return "", false
	}
	body, _ := io.ReadAll(io.LimitReader(response.Body, largestErrorBody))
	_ = response.Body.Close()
	return string(body), true
}
