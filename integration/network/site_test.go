package network

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/zarrfs/zarrfs/integration/harness"
	"github.com/zarrfs/zarrfs/integration/slowstore"
	"github.com/zarrfs/zarrfs/store/storetest"
)

// hook sees a request first, and reports whether it has answered it.
type hook func(w http.ResponseWriter, r *http.Request) bool

// site serves a folder over HTTP, and as an S3 bucket, with a hook that may change at any time.
type site struct {
	url, dir string
	put      func(key string, data []byte)
	hook     atomic.Pointer[hook]
	requests atomic.Int64
}

func newSite(t *testing.T) *site {
	s := &site{dir: t.TempDir()}
	s.put = storetest.Writer(t, s.dir)
	s.url = serve(t, s)
	return s
}

func (s *site) set(h hook) { s.hook.Store(&h) }

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.requests.Add(1)
	if h := s.hook.Load(); h != nil && *h != nil && (*h)(w, r) {
		return
	}
	key, inBucket := strings.CutPrefix(r.URL.Path, "/bucket")
	switch {
	case r.URL.Query().Has("list-type"):
		s.list(w, r.URL.Query())
	case inBucket && !s.has(key):
		bucketError(http.StatusNotFound, "NoSuchKey")(w, r)
	default:
		r.URL.Path = key
		slowstore.Handler(s.dir, slowstore.Options{}).ServeHTTP(w, r)
	}
}

func (s *site) has(path string) bool {
	info, err := os.Stat(filepath.Join(s.dir, strings.TrimPrefix(path, "/bucket")))
	return err == nil && !info.IsDir()
}

// list spells names as Amazon does: as a query if asked to, and otherwise as they are.
func (s *site) list(w io.Writer, query url.Values) {
	_, _ = fmt.Fprintf(w, "<ListBucketResult><EncodingType>%s</EncodingType>", query.Get("encoding-type"))
	entries, _ := os.ReadDir(filepath.Join(s.dir, query.Get("prefix")))
	for _, entry := range entries {
		name, element := query.Get("prefix")+entry.Name(), "<Contents><Key>%s</Key></Contents>"
		if entry.IsDir() {
			element = "<CommonPrefixes><Prefix>%s/</Prefix></CommonPrefixes>"
		}
		if query.Get("encoding-type") == "url" {
			name = url.QueryEscape(name)
		}
		_, _ = fmt.Fprintf(w, element, name)
	}
	_, _ = io.WriteString(w, "</ListBucketResult>")
}

// web and s3 return the arguments that name a key, followed by further ones.
func (s *site) web(key string, more ...string) []string {
	return append([]string{s.url + "/" + key}, more...)
}

func (s *site) s3(key string, more ...string) []string {
	return append([]string{"--endpoint-url", s.url, "--no-sign-request", "s3://bucket/" + key}, more...)
}

func reply(status int, contentType, body string) hook {
	return func(w http.ResponseWriter, _ *http.Request) bool {
		w.Header().Set("Content-Type", contentType)
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
		return true
	}
}

func bucketError(status int, code string) hook {
	return reply(status, "application/xml", "<Error><Code>"+code+"</Code></Error>")
}

func page(status int) hook {
	return reply(status, "text/html", "<!DOCTYPE html><html><body>"+strings.Repeat("<p>Please sign in</p>", 400)+"</body></html>")
}

func redirect(status int, to func(*http.Request) string) hook {
	return func(w http.ResponseWriter, r *http.Request) bool {
		http.Redirect(w, r, to(r), status)
		return true
	}
}

func redirectTo(to string) hook {
	return redirect(http.StatusFound, func(*http.Request) string { return to })
}

// at applies a hook to the paths that hold a part.
func at(part string, h hook) hook {
	return func(w http.ResponseWriter, r *http.Request) bool {
		return strings.Contains(r.URL.Path, part) && h(w, r)
	}
}

// whereAbsent applies a hook to the keys that the site lacks, and to listings.
func (s *site) whereAbsent(h hook) hook {
	return func(w http.ResponseWriter, r *http.Request) bool { return !s.has(r.URL.Path) && h(w, r) }
}

func either(first, second hook) hook {
	return func(w http.ResponseWriter, r *http.Request) bool { return first(w, r) || second(w, r) }
}

const (
	lineChunk    = 16
	lineMetadata = `{"zarr_format": 2, "shape": [64], "chunks": [16], "dtype": "|u1", "fill_value": 0, "order": "C", "compressor": null, "filters": null}`
)

// putLine writes a version 2 array of four uncompressed chunks, and returns its values.
func putLine(put func(key string, data []byte), prefix string) []byte {
	values := storetest.Noise(7, 4*lineChunk)
	for i := range 4 {
		put(fmt.Sprint(prefix, i), values[i*lineChunk:][:lineChunk])
	}
	put(prefix+".zarray", []byte(lineMetadata))
	return values
}

// zipOf returns an archive, without compression, of what a function writes.
func zipOf(t *testing.T, write func(put func(key string, data []byte))) []byte {
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	write(func(key string, data []byte) {
		member, err := writer.CreateHeader(&zip.FileHeader{Name: key})
		must(t, err)
		_, err = member.Write(data)
		must(t, err)
	})
	must(t, writer.Close())
	return archive.Bytes()
}

func cat(t *testing.T, env []string, arguments ...string) harness.Result {
	t.Helper()
	command := harness.Command(t, append([]string{"cat"}, arguments...)...)
	command.Env = harness.Environment(env...)
	return harness.Capture(t, command)
}

func wantOutput(t *testing.T, result harness.Result, want []byte) {
	t.Helper()
	if harness.WantBytes(t, "the output", []byte(result.Stdout), want); result.Status != 0 {
		t.Errorf("status %d: %s", result.Status, result.Stderr)
	}
}

func wantFailure(t *testing.T, result harness.Result, cause string) {
	t.Helper()
	if result.Status != 1 || !strings.Contains(result.Stderr, cause) {
		t.Errorf("got status %d and %q, want a failure that says %q", result.Status, result.Stderr, cause)
	}
}
