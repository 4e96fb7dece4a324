// Package slowstore serves a directory the way a bucket feels: every request waits, every reply is
// rate-limited, nothing can be listed, and a share of the replies can be made to fail.
package slowstore

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"time"
)

// Options shape the replies. The zero value serves at full speed, without faults.
type Options struct {
	// Latency is the wait before the first byte.
	Latency time.Duration
	// Rate is the bytes a second for one reply.
	Rate float64
	// Faults is the share of requests that are answered 503, dropped, or cut off midway.
	Faults float64
}

// Server is an http.Handler that counts what it serves.
type Server struct {
	Requests, Bytes atomic.Int64

	dir     string
	options Options
}

// Handler serves the files under dir.
func Handler(dir string, options Options) *Server {
	return &Server{dir: dir, options: options}
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.Requests.Add(1)
	time.Sleep(s.options.Latency)
	paced := &pacedWriter{ResponseWriter: w, server: s, start: time.Now()}
	if rand.Float64() < s.options.Faults {
		switch rand.IntN(3) {
		case 0:
			http.Error(w, "slow down", http.StatusServiceUnavailable)
			return
		case 1:
			panic(http.ErrAbortHandler)
		default:
			paced.cut = true
		}
	}
	file, err := os.OpenInRoot(s.dir, strings.TrimPrefix(r.URL.Path, "/"))
	if err != nil {
		http.NotFound(w, r)
		return
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil || info.IsDir() {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("ETag", fmt.Sprintf(`"%x-%x"`, info.ModTime().UnixNano(), info.Size()))
	w.Header().Set("Content-Type", "application/octet-stream")
	http.ServeContent(paced, r, "", info.ModTime(), file)
}

// pacedWriter holds a reply to the rate limit, and breaks it off if cut is set.
type pacedWriter struct {
	http.ResponseWriter
	server  *Server
	start   time.Time
	written int
	cut     bool
}

func (w *pacedWriter) Write(p []byte) (int, error) {
	if w.cut {
		n, _ := w.ResponseWriter.Write(p[:len(p)/2])
		w.server.Bytes.Add(int64(n))
		_ = http.NewResponseController(w.ResponseWriter).Flush()
		panic(http.ErrAbortHandler)
	}
	w.written += len(p)
	w.server.Bytes.Add(int64(len(p)))
	if rate := w.server.options.Rate; rate > 0 {
		due := time.Duration(float64(w.written) / rate * float64(time.Second))
		if ahead := due - time.Since(w.start); ahead > time.Millisecond {
			time.Sleep(ahead)
		}
	}
	return w.ResponseWriter.Write(p)
}
