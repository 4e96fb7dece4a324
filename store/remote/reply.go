package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/zarrfs/zarrfs/store"
)

// errUnusableRange marks a partial reply whose bytes cannot be placed in the object.
var errUnusableRange = Final("the server's partial reply does not say which of the object's bytes it holds")

// reply is a successful response, understood.
type reply struct {
	// info has a negative Size, and no Version, if only reading to the end tells the size.
	info      store.Info
	validator string
	// start and end are the offsets of the body in the object.
	start, end int64
	encodings  []string
	body       watchedBody
	// peeked is what has been taken from the body, and is still to be read.
	peeked []byte
}

// ask returns the reply to a query, unless that is a web page in place of the object.
func (s *remoteStore) ask(ctx context.Context, t *transfer, query Query) (*reply, error) {
	r, response, err := s.send(ctx, t, query) //nolint:bodyclose // The reply closes it.
	if err != nil {
		return nil, err
	}
	if err := s.refusePage(ctx, t, query, r, response); err != nil {
		r.close()
		return nil, err
	}
	return r, nil
}

// send sends one request, or several if the first is not answered in time.
func (s *remoteStore) send(ctx context.Context, t *transfer, query Query) (*reply, *http.Response, error) {
	response, cancel, err := hedge(ctx, t, func(ctx context.Context) (*http.Response, error) {
		return s.backend.Fetch(ctx, query)
	})
	switch {
	case hasStatus(err, http.StatusPreconditionFailed):
		return nil, nil, finalError{store.ErrChanged}
	case s.chosenAsAbsence(err):
		return nil, nil, finalError{err}
	case err != nil:
		return nil, nil, err
	}
	r := &reply{body: watchedBody{body: response.Body, transfer: t, cancel: cancel}}
	if err := r.describe(response); err != nil {
		r.close()
		return nil, nil, err
	}
	return r, response, nil
}

// peek returns the first n bytes of the body, or all of a shorter one, and leaves them to be read.
func (r *reply) peek(n int) ([]byte, error) {
	more, err := io.ReadAll(io.LimitReader(&r.body, int64(n-len(r.peeked))))
	r.peeked = append(r.peeked, more...)
	return r.peeked[:min(n, len(r.peeked))], err
}

func (r *reply) Read(dst []byte) (int, error) {
	if len(r.peeked) == 0 {
		return r.body.Read(dst)
	}
	n := copy(dst, r.peeked)
	r.peeked = r.peeked[n:]
	return n, nil
}

func (r *reply) describe(response *http.Response) error {
	r.validator, r.info.Weak = validatorOf(response.Header)
	r.info.Written = writtenBefore(response.Header, time.Now())
	r.info.Modified, r.info.ETag, r.info.MD5 = recordedIn(response.Header)
	r.encodings = encodingsOf(response.Header)
	size := response.ContentLength
	r.end = size
	// Some S3 servers send a range with the status 200.
	if contentRange := response.Header.Get("Content-Range"); contentRange != "" || response.StatusCode == http.StatusPartialContent {
		var last int64
		_, err := fmt.Sscanf(contentRange, "bytes %d-%d/%d", &r.start, &last, &size)
		// A range of encoded bytes cannot be decoded, and servers differ on which bytes it counts.
		if err != nil || r.start < 0 || last < r.start || last >= size || len(r.encodings) > 0 ||
			response.ContentLength >= 0 && response.ContentLength != last+1-r.start {
			return errUnusableRange
		}
		r.end, r.body.offset = last+1, r.start
	}
	if size < 0 || len(r.encodings) > 0 {
		r.info.Size = -1
	} else {
		r.setSize(size)
	}
	return nil
}

func (r *reply) setSize(size int64) {
	r.info.Size, r.info.Version = size, strconv.FormatInt(size, 10)+":"+r.validator
}

// readAt fills as much of dst as the reply holds from an offset in the object.
func (r *reply) readAt(dst []byte, offset int64) (int, error) {
	if offset < r.start || offset >= r.end {
		return 0, fmt.Errorf("the server sent bytes %d to %d, when asked for those from %d", r.start, r.end, offset)
	}
	if offset > r.start {
		if _, err := io.CopyN(io.Discard, r, offset-r.start); err != nil {
			return 0, err
		}
	}
	n, err := io.ReadFull(r, dst[:min(int64(len(dst)), r.end-offset)])
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

func (r *reply) close() {
	// A connection is reused only if its body was read to the end, chunked trailer included.
	if r.body.offset == r.end {
		_, _ = r.body.Read(make([]byte, 1))
	}
	r.body.close()
}
