package remote

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path"
	"regexp"
	"strings"

	"github.com/zarrfs/zarrfs/store"
)

const (
	// peekLength is how much of a reply shows what it is.
	peekLength = 4 << 10
	// largestPage spares larger objects the look at their start.
	largestPage = 8 << 20
)

var (
	htmlTag = regexp.MustCompile(`(?i)<(!doctype html|!--|(html|head|body|meta|title|script|link|form|div|h1|p|a|br)[\s>/])`)
	// notHTML matches a control character that text lacks, or the start of a JSON document.
	notHTML = regexp.MustCompile(`[\x00-\x08\x0e-\x1a]|^\x{feff}?\s*\{`)
)

func mediaType(header http.Header) string {
	name, _, _ := strings.Cut(header.Get("Content-Type"), ";")
	return strings.ToLower(strings.TrimSpace(name))
}

func labelledHTML(header http.Header) bool { return strings.Contains(mediaType(header), "html") }

// refusePage fails if a successful reply is a login form, a site's fallback page or the like, whose
// text would otherwise be served as values. The label alone proves nothing, since some servers give
// it to every file without an extension.
func (s *remoteStore) refusePage(ctx context.Context, t *transfer, query Query, r *reply, response *http.Response) error {
	labelled, moved := labelledHTML(response.Header), elsewhere(response, query.Key)
	kind := mediaType(response.Header)
	suspect := labelled || moved != "" || kind == "" || strings.HasPrefix(kind, "text/")
	if !suspect || strings.Contains(path.Ext(query.Key), "htm") {
		return nil
	}
	var isPage bool
	var err error
	switch {
	case moved != "" && (strings.HasSuffix(moved, "/") || isMadeUpText(query, r, response)):
		isPage = true
	case r.info.Size > largestPage:
	case query.Head:
		if labelled {
			r.info.Size = -1 // This makes Stat look at the body.
		}
	case r.start == 0 && (r.info.Size < 0 || r.end >= min(r.info.Size, peekLength)):
		isPage, err = r.startsAsHTML(labelled)
	case labelled:
		isPage, err = s.objectStartsAsHTML(ctx, t, query.Key)
	}
	if err != nil || !isPage {
		return err
	}
	cause := errors.New("the server sends a web page in place of the object")
	if moved != "" {
		cause = fmt.Errorf("the server redirects to the web page %s in place of the object", moved)
	}
	cause = fmt.Errorf("%w; if it is a login, add the host to ~/.netrc or pass --token-file", cause)
	return finalError{doubtfulError{cause, "page" + moved, store.ErrDenied}}
}

// isMadeUpText reports a message that was written for this request, where a part of a file was asked for.
func isMadeUpText(query Query, r *reply, response *http.Response) bool {
	kind := mediaType(response.Header)
	return query.Offset != 0 && response.StatusCode == http.StatusOK && r.validator == "" &&
		(strings.HasPrefix(kind, "text/") || kind == "application/json" || kind == "application/xml")
}

func (s *remoteStore) objectStartsAsHTML(ctx context.Context, t *transfer, key string) (bool, error) {
	start, _, err := s.send(ctx, t, Query{Key: key, Length: peekLength}) //nolint:bodyclose // The reply closes it.
	if err != nil {
		return false, err
	}
	defer start.close()
	return start.startsAsHTML(true)
}

// startsAsHTML demands a tag at the very start, unless the reply is labelled as HTML.
func (r *reply) startsAsHTML(labelled bool) (bool, error) {
	start, err := r.peek(peekLength)
	if len(r.encodings) > 0 {
		// The stream is cut short, so an error is to be expected.
		if decoded, release, err := r.decode(bytes.NewReader(start)); err == nil {
			start, _ = io.ReadAll(io.LimitReader(decoded, peekLength))
			release()
		}
	}
	if !labelled {
		return strings.HasPrefix(http.DetectContentType(start), "text/html") && !notHTML.Match(start), err
	}
	return htmlTag.Match(start) && !notHTML.Match(start), err
}

// CheckListing fails if the reply that was parsed into a page was a web page, which would read as an empty folder.
func CheckListing(page Page, response *http.Response) error {
	if len(page.Names) == 0 && labelledHTML(response.Header) {
		return Final("%w: the server sends a web page in place of the listing", store.ErrCannotList)
	}
	return nil
}
