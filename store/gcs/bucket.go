package gcs

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/store/remote"
)

type backend struct {
	service        *Service
	bucket, prefix string
	objects        string // the path of the bucket's objects in the API
}

// Folder returns the backend of the objects under a folder of a bucket.
func (s *Service) Folder(bucket, folder string) remote.Backend {
	return &backend{service: s, bucket: bucket, prefix: store.Prefix(folder), objects: "/storage/v1/b/" + url.PathEscape(bucket) + "/o"}
}

func (b *backend) Locate(key string) string {
	return store.Redact("gs://" + b.bucket + "/" + b.prefix + key)
}

// Fetch gives an object's generation as its ETag, since the API's own differs between calls.
func (b *backend) Fetch(ctx context.Context, query remote.Query) (response *http.Response, err error) {
	path := b.objects + "/" + url.PathEscape(b.prefix+query.Key)
	if query.Head {
		response, err = b.describe(ctx, path)
	} else {
		span := remote.Query{Key: query.Key, Offset: query.Offset, Length: query.Length}
		response, err = b.service.get(ctx, "/download"+path, url.Values{"alt": {"media"}}, span)
	}
	if statusOf(err) == http.StatusNotFound {
		if err := b.checkBucket(ctx); err != nil {
			return nil, err
		}
	}
	if err != nil {
		return nil, err
	}
	if generation := response.Header.Get("X-Goog-Generation"); generation != "" {
		response.Header.Set("ETag", generation)
	}
	return response, nil
}

// describe stands in for HEAD, which the API lacks.
func (b *backend) describe(ctx context.Context, path string) (*http.Response, error) {
	var object struct {
		Size                                 int64 `json:",string"`
		Generation, ContentEncoding, MD5Hash string
		Updated                              time.Time
	}
	reply, err := b.service.getJSON(ctx, path, url.Values{"fields": {"size,generation,contentEncoding,updated,md5Hash"}}, &object)
	if err != nil {
		return nil, err
	}
	header := http.Header{
		"X-Goog-Generation": {object.Generation}, "Content-Encoding": {object.ContentEncoding}, "X-Goog-Hash": {"md5=" + object.MD5Hash},
		"Date": reply["Date"], "Last-Modified": {object.Updated.UTC().Format(http.TimeFormat)},
	}
	return &http.Response{StatusCode: http.StatusOK, Header: header, ContentLength: object.Size, Body: http.NoBody}, nil
}

// checkBucket asks once whether the bucket exists, as not every 404 says what it is about.
func (b *backend) checkBucket(ctx context.Context) error {
	if _, known := b.service.existing.Load(b.bucket); known {
		return nil
	}
	_, err := b.service.getJSON(ctx, b.objects, url.Values{"maxResults": {"1"}, "prefix": {b.prefix}, "delimiter": {"/"}}, new(struct{}))
	switch status := statusOf(err); {
	case status == http.StatusNotFound:
		return errNoBucket
	case err != nil && status != http.StatusUnauthorized && status != http.StatusForbidden:
		return err
	}
	b.service.existing.Store(b.bucket, true)
	return nil
}

func (b *backend) Page(ctx context.Context, folder, token string) (remote.Page, error) {
	prefix := b.prefix + store.Prefix(folder)
	parameters := url.Values{"prefix": {prefix}, "delimiter": {"/"}, "fields": {"nextPageToken,prefixes,items(name)"}}
	if token != "" {
		parameters.Set("pageToken", token)
	}
	var listing struct {
		NextPageToken string
		Prefixes      []string
		Items         []struct{ Name string }
	}
	if _, err := b.service.getJSON(ctx, b.objects, parameters, &listing); statusOf(err) == http.StatusNotFound {
		return remote.Page{}, errNoBucket
	} else if err != nil {
		return remote.Page{}, err
	}
	page := remote.Page{Next: listing.NextPageToken}
	for _, item := range listing.Items {
		page.Add(prefix, item.Name)
	}
	for _, common := range listing.Prefixes {
		page.Add(prefix, common)
	}
	return page, nil
}

func statusOf(err error) int {
	if refusal, ok := errors.AsType[*remote.StatusError](err); ok {
		return refusal.Status
	}
	return 0
}
