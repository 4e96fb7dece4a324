// Package web reaches the files of a plain HTTP or HTTPS server.
package web

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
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
	response, err := b.client.Follow(request, nil)
	if err != nil {
		return nil, err
	}
	if text, refused := remote.Refused(response); refused {
		return nil, refusal(response, query.Key, text)
	}
	return response, nil
}

var errorCode = regexp.MustCompile(`<Code>([\w.]{1,64})</Code>`)

// refusal knows the words of buckets, since they are often read through their plain URLs.
func refusal(response *http.Response, key, text string) error {
	code := ""
	if match := errorCode.FindStringSubmatch(text); match != nil {
		code = match[1]
	}
	switch {
	case code == "NoSuchBucket", code == "ContainerNotFound":
		return remote.Final("the bucket does not exist; check its name")
	case code == "SignatureDoesNotMatch", code == "AuthenticationFailed", code == "ExpiredToken", strings.Contains(text, "<Message>Request has expired<"):
		return remote.Final("HTTP %d: the URL's signature is wrong or has expired; get a new signed URL", response.StatusCode)
	case response.Header.Get("Cf-Mitigated") != "":
		return remote.Final("HTTP %d: the site's firewall admits only browsers; ask its owner for access", response.StatusCode)
	}
	advice := fmt.Sprintf("check the URL's signature, or give credentials for %s in ~/.netrc or with --token-file", response.Request.URL.Hostname())
	refused := remote.Refusal(response, key, code, advice)
	refused.Vague = code != "" && code != "NoSuchKey" && code != "BlobNotFound"
	return refused
}

func (b *backend) Page(context.Context, string, string) (remote.Page, error) {
	return remote.Page{}, remote.Final("%w: HTTP has no listings", store.ErrCannotList)
}
