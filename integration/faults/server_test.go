//go:build linux

package faults

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/zarrfs/zarrfs/integration/slowstore"
)

// server serves a folder on loopback, and notes the requests for chunks.
type server struct {
	url string

	mu     sync.Mutex
	chunks []string
}

// chunkHook sees each request for a chunk first. It may wait, and reports whether it has answered.
type chunkHook func(http.ResponseWriter, *http.Request) bool

func (f folder) serve(hook chunkHook) *server {
	s, files := &server{}, slowstore.Handler(f.dir, slowstore.Options{})
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "/c/") {
			s.mu.Lock()
			s.chunks = append(s.chunks, r.URL.Path)
			s.mu.Unlock()
			if hook != nil && hook(w, r) {
				return
			}
		}
		files.ServeHTTP(w, r)
	}))
	f.t.Cleanup(listener.Close)
	s.url = listener.URL
	return s
}

// requests gives the paths of the chunks that were asked for, in order of arrival.
func (s *server) requests() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.chunks)
}

func (s *server) distinctChunks() int {
	return len(slices.Compact(slices.Sorted(slices.Values(s.requests()))))
}

// awaitQuiet returns once no chunk has been asked for during a while.
func (s *server) awaitQuiet(while time.Duration) {
	for seen := -1; seen != len(s.requests()); time.Sleep(while) {
		seen = len(s.requests())
	}
}

// always answers for every chunk with one object.
func always(data []byte) chunkHook {
	return func(w http.ResponseWriter, r *http.Request) bool {
		w.Header().Set("ETag", `"constant"`)
		w.Header().Set("Content-Type", "application/octet-stream")
		http.ServeContent(w, r, "", longAgo, bytes.NewReader(data))
		return true
	}
}

// hold keeps a request waiting until the channel is closed, which may be never, and reports whether the client gave up.
func hold(r *http.Request, until <-chan struct{}) (gone bool) {
	select {
	case <-until:
		return false
	case <-r.Context().Done():
		return true
	}
}
