// Package server serves a tree of files over HTTP, for programs that cannot use a mount.
//
// It answers GET and HEAD with ranges, conditions and CORS. Clients such as zarr-python take a 404 for an absent chunk, and read
// the fill value. So 404 is kept for names that definitely do not exist: a wrong token is 403, and a failure is 500 or a broken
// connection.
package server

import (
	"context"
	"crypto/subtle"
	"errors"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/zarrfs/zarrfs"
)

// Options say who may read, and how much a client may ask of the server.
type Options struct {
	// Token is the first element of every path. Without one, whoever can connect can read.
	Token string
	// Limits are DefaultLimits unless a test needs others.
	Limits Limits
	// Log takes what goes wrong with connections.
	Log *zap.Logger
}

// Serve answers requests until the context ends. It then breaks off the replies that are under way, and closes the listener.
func Serve(ctx context.Context, tcp *net.TCPListener, files *zarrfs.FS, o Options) error {
	connections := newListener(tcp, o.Limits)
	server := &http.Server{
		Handler:        &handler{files: files, token: o.Token, limits: o.Limits, started: time.Now().Round(0)},
		ReadTimeout:    o.Limits.Request,
		IdleTimeout:    o.Limits.Idle,
		MaxHeaderBytes: o.Limits.HeaderBytes - headerSlack,
		ConnState:      func(c net.Conn, state http.ConnState) { c.(*connection).enter(state) },
		ConnContext: func(ctx context.Context, c net.Conn) context.Context {
			return context.WithValue(ctx, connectionKey{}, c)
		},
		ErrorLog:                     zap.NewStdLog(o.Log),
		DisableGeneralOptionsHandler: true,
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(connections); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// headerSlack is what net/http reads beyond MaxHeaderBytes.
const headerSlack = 4096

const allowedMethods = "GET, HEAD, OPTIONS"

type handler struct {
	files   *zarrfs.FS
	token   string
	limits  Limits
	started time.Time
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	// A store's files and names are other people's text, which a browser must never run. The address holds the token.
	header.Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; img-src 'self'")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("Cache-Control", "no-cache")
	rest, admitted := h.admit(r.URL.Path)
	if !admitted || connectionOf(r).listener.crowded.Load() {
		header.Set("Connection", "close")
	}
	if !admitted {
		http.Error(w, "The address lacks the token. Use the one that was printed when the server started.", http.StatusForbidden)
		return
	}
	header.Set("Access-Control-Allow-Origin", "*")
	header.Set("Access-Control-Expose-Headers", "Accept-Ranges, Content-Range, ETag")
	header.Set("Cross-Origin-Resource-Policy", "cross-origin")
	switch r.Method {
	case http.MethodGet, http.MethodHead:
		h.get(w, r, rest)
	case http.MethodOptions:
		allowFromOtherOrigins(w)
	default:
		header.Set("Allow", allowedMethods)
		http.Error(w, "The files are read-only.", http.StatusMethodNotAllowed)
	}
}

// admit returns what follows the token in a path.
func (h *handler) admit(requested string) (rest string, ok bool) {
	if h.token == "" {
		return requested, true
	}
	first, _, _ := strings.Cut(strings.TrimPrefix(requested, "/"), "/")
	if subtle.ConstantTimeCompare([]byte(first), []byte(h.token)) != 1 {
		return "", false
	}
	return strings.TrimPrefix(requested, "/"+first), true
}

// allowFromOtherOrigins answers a browser's preflight. Any page may read, since it has to know the token.
func allowFromOtherOrigins(w http.ResponseWriter) {
	header := w.Header()
	header.Set("Allow", allowedMethods)
	header.Set("Access-Control-Allow-Methods", allowedMethods)
	header.Set("Access-Control-Allow-Headers", "Range, If-Range, If-Match, If-None-Match, If-Modified-Since, If-Unmodified-Since, *")
	header.Set("Access-Control-Allow-Private-Network", "true")
	header.Set("Access-Control-Max-Age", "7200")
	w.WriteHeader(http.StatusNoContent)
}

func (h *handler) get(w http.ResponseWriter, r *http.Request, requested string) {
	name := path.Join(".", path.Clean("/"+requested))
	file, err := h.files.OpenContext(r.Context(), name)
	if err != nil {
		fail(w, err)
		return
	}
	defer connectionOf(r).keepOpen(file)
	info, err := file.Stat()
	switch asFolder := strings.HasSuffix(requested, "/"); {
	case err != nil:
		fail(w, err)
	case info.IsDir() && asFolder:
		h.serveFolder(w, r, name, file)
	case info.IsDir():
		// The address is relative, so that it holds behind a proxy that adds a prefix.
		w.Header().Set("Location", "./"+url.PathEscape(path.Base(r.URL.Path))+"/")
		w.WriteHeader(http.StatusFound)
	case asFolder:
		http.Error(w, name+" is a file, not a folder.", http.StatusNotFound)
	default:
		h.serveFile(w, r, name, file, info)
	}
}

// fail answers with an error's text, in place of whatever had been prepared.
func fail(w http.ResponseWriter, err error) {
	for _, name := range []string{"Accept-Ranges", "Content-Range", "ETag", "Last-Modified"} {
		w.Header().Del(name)
	}
	status := http.StatusInternalServerError
	switch {
	case errors.Is(err, fs.ErrNotExist):
		status = http.StatusNotFound
	case errors.Is(err, fs.ErrInvalid):
		status = http.StatusBadRequest
	}
	http.Error(w, err.Error(), status)
}
