package icechunk

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/zarrfs/zarrfs/integration/harness"
	"github.com/zarrfs/zarrfs/store/icechunk/icechunktest"
)

var (
	granule  = marked("target", 1)
	modified = time.Date(2020, 2, 2, 0, 0, 0, 0, time.UTC)
)

// witness serves one object under every name, and notes the credentials that it is sent. It
// ignores conditions, as many servers do, and asks for a login for names that hold "private".
type witness struct {
	url  string
	mu   sync.Mutex
	seen []string
}

func newWitness(t *testing.T) *witness {
	w := &witness{}
	server := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, request *http.Request) {
		credentials := request.Header.Get("Authorization") + request.Header.Get("Cookie") + request.Header.Get("X-Amz-Security-Token")
		w.mu.Lock()
		w.seen = append(w.seen, credentials)
		w.mu.Unlock()
		if credentials == "" && strings.Contains(request.URL.Path, "private") {
			status := http.StatusUnauthorized
			if strings.HasPrefix(request.URL.Path, "/bucket/") {
				status = http.StatusForbidden
			}
			reply.Header().Set("WWW-Authenticate", "Basic")
			http.Error(reply, "", status)
			return
		}
		request.Header.Del("If-Match")
		request.Header.Del("If-Unmodified-Since")
		reply.Header().Set("ETag", `"current"`)
		http.ServeContent(reply, request, "", modified, bytes.NewReader(granule))
	}))
	t.Cleanup(server.Close)
	w.url = server.URL
	return w
}

// take says whether the requests since the last call were none, anonymous or signed.
func (w *witness) take() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	seen := w.seen
	switch w.seen = nil; {
	case len(seen) == 0:
		return "none"
	case strings.Join(seen, "") == "":
		return "anonymous"
	}
	return "signed"
}

// commitVirtual commits an array of one chunk for each reference.
func (r repository) commitVirtual(references map[string]icechunktest.Chunk) {
	nodes := []icechunktest.Node{{Group: true, Document: group}}
	for name, c := range references {
		c.Position, c.Length = []uint32{0}, edge
		manifest := r.Manifest(name, slices.Values([]icechunktest.Chunk{c}))
		nodes = append(nodes, icechunktest.Node{Path: name, Document: vector(1), Rank: 1, Manifests: []icechunktest.Manifest{manifest}})
	}
	r.Commit("main", nodes...)
}

func TestTheAuthorCannotDirectBucketCredentials(t *testing.T) {
	users, authors := newWitness(t), newWitness(t)
	r := newRepository(t, 1)
	r.Put("config.yaml", fmt.Appendf(nil, `virtual_chunk_containers:
  s3: {url_prefix: "s3://bucket/", store: !s3_compatible {endpoint_url: %q, region: here}}
  az: {url_prefix: "az://bucket/", store: !azure {account: account}}`, authors.url))
	r.commitVirtual(map[string]icechunktest.Chunk{"s3": {URL: "s3://bucket/k"}, "az": {URL: "az://bucket/k"}, "private": {URL: "s3://bucket/private"}})
	env := []string{"AWS_ACCESS_KEY_ID=key", "AWS_SECRET_ACCESS_KEY=secret", "AWS_SESSION_TOKEN=token", "AZURE_STORAGE_ACCOUNT=account", "AZURE_STORAGE_KEY=c2VjcmV0"}
	for _, c := range []struct{ flags, array, users, authors string }{
		{"", "s3", "anonymous", "none"},
		{"", "az", "anonymous", "none"},
		{"--trust-target s3://bucket/other/", "s3", "anonymous", "none"},
		{"--trust-target s3://bucket/", "s3", "none", "signed"},
		{"--trust-target s3://bucket/ --no-sign-request", "s3", "none", "anonymous"},
		{"--trust-target az://bucket/", "az", "signed", "none"},
		{"--map-target s3://bucket/=s3://copy/", "s3", "signed", "none"},
	} {
		m := harness.MountEnv(t, env, append(strings.Fields(c.flags), "--endpoint-url", users.url, r.dir)...)
		harness.WantBytes(t, c.flags, m.Read(t, c.array, "data.raw"), granule)
		if got := [2]string{users.take(), authors.take()}; got != [2]string{c.users, c.authors} {
			t.Errorf("%s with %q: the user's server had %s requests, and the author's %s", c.array, c.flags, got[0], got[1])
		}
	}
	wantEIO(t, harness.MountEnv(t, env, "--endpoint-url", users.url, r.dir), "private/data.raw", "--trust-target s3://bucket/")
}

func TestTheAuthorCannotDirectLogins(t *testing.T) {
	server, home := newWitness(t), t.TempDir()
	r := newRepository(t, 2)
	r.commitVirtual(map[string]icechunktest.Chunk{"v": {URL: server.url + "/private"}})
	harness.WriteFile(t, home+"/netrc", []byte("machine 127.0.0.1 login user password secret\n"))
	harness.WriteFile(t, home+"/token", []byte("secret\n"))
	for _, login := range []struct{ env, flags []string }{
		{env: []string{"NETRC=" + home + "/netrc"}},
		{flags: []string{"--token-file", strings.TrimPrefix(server.url, "http://") + "=" + home + "/token"}},
	} {
		wantEIO(t, harness.MountEnv(t, login.env, append(login.flags, r.dir)...), "v/data.raw", "--trust-target "+server.url+"/")
		if got := server.take(); got != "anonymous" {
			t.Errorf("%v: the requests were %s", login, got)
		}
		trusting := harness.MountEnv(t, login.env, append(login.flags, "--trust-target", server.url, r.dir)...)
		harness.WantBytes(t, "the trusted chunk", trusting.Read(t, "v/data.raw"), granule)
		server.take()
	}
}

func TestARemoteRepositoryIsConfined(t *testing.T) {
	other, files := newWitness(t), t.TempDir()
	harness.WriteFile(t, filepath.Join(files, "granule"), granule)
	r := newRepository(t, 2)
	r.commitVirtual(map[string]icechunktest.Chunk{"file": {URL: "file://" + files + "/granule"}, "web": {URL: other.url + "/granule"}})
	web, _ := serve(t, r.dir)
	confined := harness.Mount(t, web)
	wantEIO(t, confined, "file/data.raw", "local files")
	wantEIO(t, confined, "web/data.raw", "plain HTTP")
	if got := other.take(); got != "none" {
		t.Errorf("the other host had %s requests", got)
	}
	for _, arguments := range [][]string{
		{r.dir}, {"--trust-target", files, "--trust-target", other.url, web}, {"--map-target", files + "=" + other.url, "--map-target", other.url + "=" + files, web},
	} {
		m := harness.Mount(t, arguments...)
		for _, name := range []string{"file", "web"} {
			harness.WantBytes(t, fmt.Sprint(name, arguments), m.Read(t, name, "data.raw"), granule)
		}
	}
}

func TestAChangedTargetIsAnError(t *testing.T) {
	server := newWitness(t)
	r := newRepository(t, 2)
	references := map[string]icechunktest.Chunk{}
	for kind, url := range map[string]string{"web": server.url + "/k", "s3": "s3://bucket/k"} {
		references[kind+"-etag"], references[kind+"-stale-etag"] = icechunktest.Chunk{URL: url, ETag: "current"}, icechunktest.Chunk{URL: url, ETag: "earlier"}
		references[kind+"-time"] = icechunktest.Chunk{URL: url, Seconds: uint32(modified.Unix())}
		references[kind+"-stale-time"] = icechunktest.Chunk{URL: url, Seconds: uint32(modified.Unix()) - 1}
	}
	r.commitVirtual(references)
	// The second mount reads through the disk cache that the first has filled.
	common := []string{"--endpoint-url", server.url, "--cache-dir", t.TempDir(), r.dir}
	unchecked := harness.Mount(t, append([]string{"--map-target", "s3://=s3://", "--map-target", server.url + "=" + server.url}, common...)...)
	checked := harness.Mount(t, common...)
	for name := range references {
		harness.WantBytes(t, name, unchecked.Read(t, name, "data.raw"), granule)
		if strings.Contains(name, "stale") {
			wantEIO(t, checked, name+"/data.raw", "has changed since")
		} else {
			harness.WantBytes(t, name, checked.Read(t, name, "data.raw"), granule)
		}
	}
}

func TestKerchunkTargetsAreMapped(t *testing.T) {
	dir, server := t.TempDir(), newWitness(t)
	harness.WriteFile(t, dir+"/copy/k", granule)
	harness.WriteFile(t, dir+"/refs.json", fmt.Appendf(nil, `{"zarr.json": %q, "c/0": ["s3://bucket/k", 0, 16], "c/1": ["bucket/k", 0, 16]}`, vector(2)))
	m := harness.Mount(t, "--endpoint-url", server.url, "--no-sign-request", "--map-target", "s3://bucket/="+dir+"/copy", "--map-target", "="+server.url, dir+"/refs.json")
	harness.WantBytes(t, "the chunk in the copy", m.Read(t, "c/0"), granule)
	harness.WantBytes(t, "the chunk without a scheme", m.Read(t, "c/1"), granule)
}
