package remote_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/zarrfs/zarrfs/integration/slowstore"
	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/store/remote"
	"github.com/zarrfs/zarrfs/store/storetest"
	"github.com/zarrfs/zarrfs/store/web"
)

// quirk stands between a client and a well-behaved server.
type quirk func(w http.ResponseWriter, r *http.Request, next http.Handler)

func faithful(w http.ResponseWriter, r *http.Request, next http.Handler) { next.ServeHTTP(w, r) }

type site struct {
	store.Store
	put      func(key string, data []byte)
	server   *httptest.Server
	policy   *remote.Policy
	counters *store.Counters
	client   *remote.Client
}

func serve(t testing.TB, options slowstore.Options, behave quirk) *site {
	dir := t.TempDir()
	files := slowstore.Handler(dir, options)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { behave(w, r, files) }))
	t.Cleanup(server.Close)
	s := &site{put: storetest.Writer(t, dir), server: server, counters: new(store.Counters)}
	s.policy = &remote.Policy{Timeout: 30 * time.Second, Log: zap.NewNop()}
	s.client = remote.NewClient(s.counters, nil)
	t.Cleanup(s.client.Close)
	s.Store = s.at(t, server.URL)
	return s
}

func (s *site) at(t testing.TB, address string) store.Store {
	root, err := url.Parse(address)
	if err != nil {
		t.Fatal(err)
	}
	return remote.New(web.Folder(s.client, root), s.policy)
}

// onRetry returns a log that calls a function whenever a request is about to be repeated.
func onRetry(call func()) *zap.Logger {
	core := zapcore.NewCore(zapcore.NewJSONEncoder(zapcore.EncoderConfig{}), zapcore.AddSync(io.Discard), zap.DebugLevel)
	return zap.New(core, zap.Hooks(func(zapcore.Entry) error {
		call()
		return nil
	}))
}

// rewriting changes each reply before it is sent.
func rewriting(change func(reply *httptest.ResponseRecorder)) quirk {
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		reply := httptest.NewRecorder()
		next.ServeHTTP(reply, r)
		change(reply)
		maps.Copy(w.Header(), reply.Header())
		w.WriteHeader(reply.Code)
		_ = http.NewResponseController(w).Flush()
		_, _ = w.Write(reply.Body.Bytes())
	}
}

func ignoring(header string, then quirk) quirk {
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		r.Header.Del(header)
		then(w, r, next)
	}
}

func omitting(headers ...string) quirk {
	return rewriting(func(reply *httptest.ResponseRecorder) {
		for _, header := range headers {
			reply.Header().Del(header)
		}
	})
}

func compress(reply *httptest.ResponseRecorder) {
	var packed bytes.Buffer
	writer, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	_, _ = writer.Write(reply.Body.Bytes())
	_ = writer.Close()
	reply.Body = &packed
	reply.Header().Set("Content-Encoding", "gzip")
	reply.Header().Set("Content-Length", strconv.Itoa(packed.Len()))
}

func refusing(status int, when func(*http.Request) bool) quirk {
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if when(r) {
			w.WriteHeader(status)
		} else {
			next.ServeHTTP(w, r)
		}
	}
}

func cappingRanges(w http.ResponseWriter, r *http.Request, next http.Handler) {
	var first, last int64
	if n, _ := fmt.Sscanf(r.Header.Get("Range"), "bytes=%d-%d", &first, &last); n == 2 {
		r.Header.Set("Range", fmt.Sprintf("bytes=%d-%d", first, min(last, first+100_000)))
	}
	next.ServeHTTP(w, r)
}

func isSuffix(r *http.Request) bool { return strings.HasPrefix(r.Header.Get("Range"), "bytes=-") }

var quirks = map[string]quirk{
	"faithful":           faithful,
	"ignores Range":      ignoring("Range", faithful),
	"ignores If-Match":   ignoring("If-Match", faithful),
	"caps ranges":        cappingRanges,
	"no ETag":            omitting("ETag"),
	"no validator":       omitting("ETag", "Last-Modified"),
	"no length":          omitting("Content-Length"),
	"no length or range": ignoring("Range", omitting("Content-Length")),
	"no Content-Range":   omitting("Content-Range"),
	"gzips ranges":       rewriting(compress),
	"gzips objects":      ignoring("Range", rewriting(compress)),
	"mislabels":          rewriting(func(reply *httptest.ResponseRecorder) { reply.Header().Set("Content-Encoding", "gzip") }),
	"labels all as HTML": setting("Content-Type", "text/html"),
	"no HEAD":            refusing(http.StatusForbidden, func(r *http.Request) bool { return r.Method == http.MethodHead }),
	"no suffix ranges":   refusing(http.StatusBadRequest, isSuffix),
	"ranges as 200": rewriting(func(reply *httptest.ResponseRecorder) {
		if reply.Code == http.StatusPartialContent {
			reply.Code = http.StatusOK
		}
	}),
}

func TestConformanceOnEveryKindOfServer(t *testing.T) {
	large := storetest.Noise(2, 17<<20)
	for name, behave := range quirks {
		t.Run(name, func(t *testing.T) {
			s := serve(t, slowstore.Options{}, behave)
			storetest.Conformance(t, storetest.Subject{Store: s, Put: s.put, CannotList: true})
			s.put("large", large)
			storetest.Want(t, s.at(t, s.server.URL), "large", store.Request{Offset: 3}, large[3:])
		})
	}
}

func TestAGzipChunkKeepsExactlyOneLayer(t *testing.T) {
	chunk := httptest.NewRecorder()
	chunk.Body.Write(storetest.Noise(1, 100_000))
	compress(chunk)
	for _, name := range []string{"faithful", "mislabels", "gzips objects"} {
		s := serve(t, slowstore.Options{}, quirks[name])
		s.put("x", chunk.Body.Bytes())
		storetest.Want(t, s, "x", store.Request{Gzip: true}, chunk.Body.Bytes())
	}
}

func TestConformanceUnderFaults(t *testing.T) {
	for _, name := range []string{"faithful", "ignores Range"} {
		s := serve(t, slowstore.Options{Faults: 0.3}, quirks[name])
		storetest.Conformance(t, storetest.Subject{Store: s, Put: s.put, CannotList: true})
	}
}
