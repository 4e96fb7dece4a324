package network

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/zarrfs/zarrfs/integration/harness"
)

// portal guards a site as Earthdata does: it sends a client to a login host, and gives it a cookie when it comes back.
type portal struct {
	session, logins atomic.Int64
}

// guard returns the netrc entry that gets in.
func (p *portal) guard(t *testing.T, s *site) string {
	login := newSite(t)
	loginURL := strings.Replace(login.url, "127.0.0.1", "localhost", 1)
	login.set(func(w http.ResponseWriter, r *http.Request) bool {
		if user, password, _ := r.BasicAuth(); user != "me" || password != secret || len(r.Cookies()) > 0 {
			return page(http.StatusUnauthorized)(w, r)
		}
		p.logins.Add(1)
		return redirectTo(s.url+"/callback?"+r.URL.RawQuery)(w, r)
	})
	s.set(func(w http.ResponseWriter, r *http.Request) bool {
		if r.Header.Get("Authorization") != "" {
			t.Error("the password went to the data's host")
		}
		holds := func(name, value string) bool {
			cookie, err := r.Cookie(name)
			return err == nil && cookie.Value == value
		}
		switch session := fmt.Sprint(p.session.Load()); {
		case r.URL.Path == "/callback" && !holds("state", r.FormValue("to")):
			return page(http.StatusBadRequest)(w, r)
		case r.URL.Path == "/callback":
			http.SetCookie(w, &http.Cookie{Name: "ticket", Value: session, Path: "/"})
			return redirectTo(r.FormValue("to"))(w, r)
		case !holds("ticket", session):
			http.SetCookie(w, &http.Cookie{Name: "state", Value: r.URL.Path, Path: "/"})
			return redirectTo(loginURL+"/authorize?to="+url.QueryEscape(r.URL.Path))(w, r)
		}
		return false
	})
	return "machine localhost login me password " + secret
}

func TestNetrcAndCookiesLogIn(t *testing.T) {
	t.Parallel()
	s, home := newSite(t), t.TempDir()
	values := putSharded(s.put, "a.zarr/", 1)
	var p portal
	entry, env := p.guard(t, s), []string{"HOME=" + home, "NETRC="}
	wantFailure(t, cat(t, env, s.web("a.zarr", "data.raw")...), "credentials for localhost in ~/.netrc")

	harness.WriteFile(t, filepath.Join(home, ".netrc"), []byte(entry))
	m := harness.MountEnv(t, env, s.web("a.zarr")...)
	harness.WantBytes(t, "a sub-chunk", m.Read(t, "c/0"), values[:subChunkSize])
	if logins := p.logins.Load(); logins != 1 {
		t.Errorf("logged in %d times", logins)
	}
	p.session.Add(1)
	harness.WantBytes(t, "the array after the session has ended", m.Read(t, "data.raw"), values)
}

func TestATokenGoesToItsHostAndFollowsItsFile(t *testing.T) {
	t.Parallel()
	hub, network := newSite(t), newSite(t)
	values := putLine(network.put, "a.zarr/")
	network.set(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Header.Get("Authorization") != "" {
			t.Error("the token went to the other host")
		}
		return false
	})
	file := filepath.Join(t.TempDir(), "token")
	issue := func(token string) {
		harness.WriteFile(t, file, []byte(token+"\n"))
		hub.set(func(w http.ResponseWriter, r *http.Request) bool {
			if r.Header.Get("Authorization") != "Bearer "+token {
				return page(http.StatusUnauthorized)(w, r)
			}
			return redirectTo(network.url+r.URL.Path)(w, r)
		})
	}
	issue("old")
	host := strings.TrimPrefix(hub.url, "http://")
	wantOutput(t, cat(t, []string{"ZARRFS_TOKENS=" + host + "=old"}, hub.web("a.zarr", "data.raw")...), values)
	wantOutput(t, cat(t, []string{"HF_ENDPOINT=" + hub.url, "HF_TOKEN=old"}, hub.web("a.zarr", "data.raw")...), values)
	m := harness.Mount(t, hub.web("a.zarr", "--token-file", host+"="+file)...)
	issue("new")
	harness.WantBytes(t, "the array", m.Read(t, "data.raw"), values)
}

func TestRotatedKeysAreReadAgain(t *testing.T) {
	t.Parallel()
	s, file := newSite(t), filepath.Join(t.TempDir(), "credentials")
	values := putLine(s.put, "a.zarr/")
	accept := func(key string) {
		s.set(func(w http.ResponseWriter, r *http.Request) bool {
			return !strings.Contains(r.Header.Get("Authorization"), key) && bucketError(http.StatusBadRequest, "ExpiredToken")(w, r)
		})
	}
	save := func(key string) {
		harness.WriteFile(t, file, fmt.Appendf(nil, "[default]\naws_access_key_id=%s\naws_secret_access_key=s\naws_session_token=t\n", key))
	}
	accept("OLD")
	save("OLD")
	m := harness.MountEnv(t, []string{"AWS_SHARED_CREDENTIALS_FILE=" + file, "AWS_ACCESS_KEY_ID=", "AWS_PROFILE="}, "--endpoint-url", s.url, "s3://bucket/a.zarr")
	accept("NEW")
	wantEIO(t, m.Path("c/0"))
	save("NEW")
	harness.WantBytes(t, "the last chunk", m.Read(t, "c/3"), values[3*lineChunk:])
}

func TestS3RedirectsAreFollowed(t *testing.T) {
	t.Parallel()
	front, holder := newSite(t), newSite(t)
	values := putLine(holder.put, "a.zarr/")
	holder.set(func(_ http.ResponseWriter, r *http.Request) bool {
		if sent := fmt.Sprint(r.Header); strings.Contains(sent, secret) || strings.Contains(sent, "Credential=") {
			t.Errorf("the other host was sent %s", sent)
		}
		return false
	})
	keys := []string{"AWS_ACCESS_KEY_ID=key", "AWS_SECRET_ACCESS_KEY=" + secret, "AWS_SESSION_TOKEN=" + secret}
	for _, status := range []int{http.StatusFound, http.StatusTemporaryRedirect} {
		front.set(redirect(status, func(r *http.Request) string { return holder.url + r.RequestURI }))
		wantOutput(t, cat(t, keys, "--endpoint-url", front.url, "s3://bucket/a.zarr", "data.raw"), values)
	}
}

func TestAPortalIsNotAskedForEachMemberOfAZip(t *testing.T) {
	t.Parallel()
	origin, network := newSite(t), newSite(t)
	var values []byte
	network.put("blob", zipOf(t, func(put func(string, []byte)) { values = putSharded(put, "", 1) }))
	origin.set(redirectTo(network.url + "/blob?sig=1"))
	m := harness.Mount(t, origin.web("a.zip", "--ttl", "1h")...)
	harness.WantBytes(t, "the array", m.Read(t, "data.raw"), values)
	if asked, served := origin.requests.Load(), network.requests.Load(); served-asked < 2*shardCount {
		t.Errorf("the origin was asked %d times for %d requests", asked, served)
	}
}

func TestASlowHostsFileIsRecognisedAndAHungFolderDoesNotDelay(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	values := putLine(s.put, "folder/")
	s.put("content", zipOf(t, func(put func(string, []byte)) { putLine(put, "") }))
	slowStart := sync.OnceFunc(func() { time.Sleep(3500 * time.Millisecond) })
	s.set(func(_ http.ResponseWriter, r *http.Request) bool {
		switch r.URL.Path {
		case "/content":
			slowStart()
		case "/folder":
			<-r.Context().Done()
		}
		return false
	})
	for _, name := range []string{"content", "folder"} {
		wantOutput(t, cat(t, nil, s.web(name, "--timeout", "1h", "data.raw")...), values)
	}
}

func TestAnyKeyCanBeListed(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	putGroup(s, "s p.zarr", false)
	putLine(s.put, "s p.zarr/a b+c%41/")
	s.put("s p.zarr/stray\x01", []byte("x"))
	entries, err := os.ReadDir(harness.Mount(t, s.s3("s p.zarr")...).Dir)
	must(t, err)
	for _, name := range []string{"t", "a b+c%41", "data.nc"} {
		if !slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return entry.Name() == name }) {
			t.Errorf("%q is not among %v", name, entries)
		}
	}
}

func TestASuspensionIsNotATimeout(t *testing.T) {
	t.Parallel()
	const timeout = 3 * time.Second
	s := newSite(t)
	values := putLine(s.put, "a.zarr/")
	m := harness.Mount(t, s.web("a.zarr", "--timeout", timeout.String())...)
	suspend := sync.OnceFunc(func() {
		m.Signal(t, syscall.SIGSTOP)
		time.Sleep(timeout + time.Second)
		m.Signal(t, syscall.SIGCONT)
		time.Sleep(100 * time.Millisecond) // A plain timer would now fire before the reply comes.
	})
	s.set(at("a.zarr/0", func(http.ResponseWriter, *http.Request) bool {
		suspend()
		return false
	}))
	wantOutput(t, harness.Result{Stdout: harness.Run(t, "cat", m.Path("c/0"))}, values[:lineChunk])
	if log := m.Log(t); strings.Contains(log, "--timeout") {
		t.Errorf("a read timed out:\n%s", log)
	}
}

// The name data.test is never looked up, since the proxy answers for it.
func TestAProxyIsUsedAndItsRefusalNamed(t *testing.T) {
	t.Parallel()
	proxy := newSite(t)
	values := putLine(proxy.put, "a.zarr/")
	env := []string{"HTTP_PROXY=" + proxy.url, "HTTPS_PROXY=" + proxy.url, "NO_PROXY=", "no_proxy="}
	wantOutput(t, cat(t, env, "http://data.test/a.zarr", "data.raw"), values)
	proxy.set(page(http.StatusProxyAuthRequired))
	wantFailure(t, cat(t, env, "http://data.test/a.zarr", "data.raw"), "Proxy Authentication Required")
	wantFailure(t, cat(t, env, "https://data.test/a.zarr", "data.raw"), "the proxy refuses")
}
