// Package web reaches the files of a plain HTTP or HTTPS server.
package web

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/store/remote"
)

type backend struct {
	client *remote.Client
	base   string // without secrets
	query  string // with its question mark
	user   *url.Userinfo
	single bool
}

// Folder returns the backend of the files under a URL, whose query is kept on every key.
func Folder(client *remote.Client, root *url.URL) remote.Backend {
	b := newBackend(client, root)
	b.base = store.Prefix(b.base)
	return b
}

// Object returns a backend in which every key is this one URL, spelled exactly as it was signed.
func Object(client *remote.Client, address *url.URL) remote.Backend {
	b := newBackend(client, address)
	b.single = true
	return b
}

func newBackend(client *remote.Client, address *url.URL) *backend {
	b := &backend{client: client, base: address.Scheme + "://" + address.Host + address.EscapedPath(), user: address.User}
	if address.RawQuery != "" {
		b.query = "?" + address.RawQuery
	}
	return b
}

func (b *backend) Locate(key string) string {
	if b.single {
		return b.base
	}
	// S3 reads a bare plus sign as a space.
	return b.base + strings.ReplaceAll((&url.URL{Path: key}).EscapedPath(), "+", "%2B")
}

func (b *backend) Fetch(ctx context.Context, query remote.Query) (*http.Response, error) {
	request, err := remote.NewRequest(ctx, b.Locate(query.Key)+b.query, query)
	if err != nil {
		return nil, err
	}
	if b.user != nil {
		password, _ := b.user.Password()
		request.SetBasicAuth(b.user.Username(), password)
	}
	response, err := b.client.Follow(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return nil, failed.Err
	} else if err != nil {
		return nil, err
	}
	if text, refused := remote.Refused(response); refused {
		return nil, refusal(response.StatusCode, text)
	}
	if response.Request != request && strings.HasSuffix(response.Request.URL.Path, "/") {
		_ = response.Body.Close()
		return nil, remote.Final("the server redirects to a folder where a file should be")
	}
	return response, nil
}

// refusal knows the words of buckets, since they are often read through their plain URLs.
func refusal(status int, text string) error {
	switch {
	case strings.Contains(text, "<Code>NoSuchBucket<"), strings.Contains(text, "<Code>ContainerNotFound<"):
		return remote.Final("the bucket does not exist; check its name")
	case strings.Contains(text, "<Code>SignatureDoesNotMatch<"), strings.Contains(text, "<Code>AuthenticationFailed<"),
		strings.Contains(text, "<Code>ExpiredToken<"), strings.Contains(text, "<Message>Request has expired<"):
		return remote.Final("HTTP %d: the URL's signature is wrong or has expired; get a new signed URL", status)
	}
	return &remote.StatusError{Status: status, Advice: "check the URL's credentials or signature"}
}

func (b *backend) Page(context.Context, string, string) (remote.Page, error) {
	return remote.Page{}, remote.Final("%w: HTTP has no listings", store.ErrCannotList)
}
