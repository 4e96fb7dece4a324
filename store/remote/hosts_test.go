package remote_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/andybalholm/brotli"

	"github.com/zarrfs/zarrfs/integration/slowstore"
	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/store/storetest"
)

var loginPage = "<!DOCTYPE html><html><body>" + strings.Repeat("<p>Please sign in</p>", 400) + "</body></html>"

// answering gives one reply to everything. Headers are pairs of a name and a value.
func answering(status int, body string, headers ...string) quirk {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		for i := 0; i < len(headers); i += 2 {
			w.Header().Set(headers[i], headers[i+1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

// redirecting sends the key x to a path, where another quirk answers.
func redirecting(to string, then quirk) quirk {
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.URL.Path == "/x" {
			http.Redirect(w, r, to, http.StatusFound)
		} else {
			then(w, r, next)
		}
	}
}

func setting(name, value string) quirk {
	return rewriting(func(reply *httptest.ResponseRecorder) { reply.Header().Set(name, value) })
}

func TestAWebPageIsNeverAnObject(t *testing.T) {
	page := answering(http.StatusOK, loginPage, "Content-Type", "text/html; charset=utf-8")
	for name, behave := range map[string]quirk{
		"in place":      page,
		"redirected":    redirecting("/login?next=x", page),
		"as plain text": answering(http.StatusOK, loginPage, "Content-Type", "text/plain"),
		"a folder":      redirecting("/x/", answering(http.StatusOK, "0\n1\n", "Content-Type", "text/plain")),
		"unlabelled":    redirecting("/login", answering(http.StatusOK, loginPage, "Content-Type", "application/octet-stream")),
		"compressed": func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
			rewriting(compress)(w, r, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { page(w, r, nil) }))
		},
		"by range": func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
			http.ServeContent(w, r, "index.html", time.Unix(1e9, 0), strings.NewReader(loginPage))
		},
	} {
		s := serve(t, slowstore.Options{}, behave)
		for _, request := range []store.Request{{}, {Offset: 1000, Length: 16}, {Length: 4}, {Offset: -16}, {Offset: 1 << 20, Length: 16}} {
			data, _, err := s.Get(t.Context(), "x", request)
			if !errors.Is(err, store.ErrDenied) || !strings.Contains(err.Error(), "web page") || strings.Contains(err.Error(), "next=") {
				t.Errorf("%s, from %d: got %.20q and %v", name, request.Offset, data, err)
			}
		}
		if _, err := s.Stat(t.Context(), "x"); name != "unlabelled" && name != "as plain text" && !errors.Is(err, store.ErrDenied) {
			t.Errorf("%s: Stat gave %v", name, err)
		}
	}
	message := answering(http.StatusOK, `{"error": "please sign in to continue"}`, "Content-Type", "application/json")
	if data, _, err := serve(t, slowstore.Options{}, redirecting("/login", message)).Get(t.Context(), "x", store.Request{Offset: 4, Length: 8}); err == nil {
		t.Errorf("a message was served as %q", data)
	}
	storetest.Want(t, serve(t, slowstore.Options{}, page), "notes.html", store.Request{}, []byte(loginPage))
}

func TestWhatCountsAsAbsence(t *testing.T) {
	coded := func(status int, code string) quirk { return answering(status, "<Error><Code>"+code+"</Code></Error>") }
	for name, c := range map[string]struct {
		behave quirk
		// byDefault and byChoice say whether it is absence without and with --absent-status.
		byDefault, byChoice bool
		says                string
	}{
		"plain 404":           {faithful, true, true, ""},
		"404 at a mirror":     {redirecting("/mirror/x", faithful), true, true, ""},
		"404 at another page": {redirecting("/login.html", faithful), false, true, "redirect"},
		"404 for a version":   {coded(404, "NoSuchVersion"), false, true, "NoSuchVersion"},
		"403":                 {coded(403, "AccessDenied"), false, true, "--absent-status 403"},
		"401":                 {answering(401, ""), false, false, ".netrc"},
		"archived":            {coded(403, "InvalidObjectState"), false, false, "restore"},
		"account closed":      {coded(403, "AllAccessDisabled"), false, false, "AllAccessDisabled"},
		"403 at the target":   {redirecting("/signed", answering(403, "")), false, false, "redirect"},
		"firewall":            {answering(403, "", "Cf-Mitigated", "challenge"), false, false, "firewall"},
		"quota":               {answering(403, "", "Retry-After", "3600"), false, false, "limits requests"},
	} {
		for chosen, absent := range map[bool]bool{false: c.byDefault, true: c.byChoice} {
			s := serve(t, slowstore.Options{}, c.behave)
			if chosen {
				s.policy.AbsentStatus = []int{http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound}
			}
			_, _, err := s.Get(t.Context(), "x", store.Request{})
			if errors.Is(err, store.ErrNotFound) != absent || !absent && !strings.Contains(err.Error(), c.says) {
				t.Errorf("%s, chosen %v: %v", name, chosen, err)
			}
			if !c.byChoice && (errors.Is(err, store.ErrDenied) || strings.Contains(err.Error(), "--absent-status")) {
				t.Errorf("%s may be taken for absence: %v", name, err)
			}
		}
	}
}

func TestWrittenDoesNotDependOnTheServersClock(t *testing.T) {
	for _, skew := range []time.Duration{-48 * time.Hour, 0, 48 * time.Hour} {
		for _, age := range []time.Duration{-time.Minute, 0, time.Second, time.Hour} {
			now := time.Now().Add(skew).UTC()
			s := serve(t, slowstore.Options{}, answering(http.StatusOK, "data", "ETag", `"5f5e1000-4"`, "Age", "600",
				"Date", now.Format(http.TimeFormat), "Last-Modified", now.Add(-age).Format(http.TimeFormat)))
			before := time.Now()
			info := storetest.Want(t, s, "x", store.Request{}, []byte("data"))
			if certain := max(age-time.Second, 0); info.Written.Before(before.Add(-certain)) || info.Written.After(time.Now().Add(-certain)) {
				t.Errorf("with the skew %v and the age %v, written %v ago", skew, age, time.Since(info.Written))
			}
			// Another write in the same second would keep this ETag.
			if info.Weak != (age < time.Hour) {
				t.Errorf("at the age %v, Weak is %v", age, info.Weak)
			}
		}
	}
	if info := storetest.Want(t, serve(t, slowstore.Options{}, answering(http.StatusOK, "")), "x", store.Request{}, nil); !info.Written.IsZero() {
		t.Errorf("without a Last-Modified, written at %v", info.Written)
	}
}

// caching keeps each URL's first reply, and asks the origin again only for a request that it obeys.
func caching(obeys func(*http.Request) bool, then quirk) quirk {
	var kept sync.Map
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		rewriting(func(reply *httptest.ResponseRecorder) {
			if old, held := kept.LoadOrStore(r.Method+r.RequestURI, *reply); held && !obeys(r) {
				*reply = old.(httptest.ResponseRecorder)
			}
		})(w, r, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { then(w, r, next) }))
	}
}

func TestCachesOnTheWayHideNoChange(t *testing.T) {
	for name, behave := range map[string]quirk{
		"a proxy": caching(func(r *http.Request) bool { return r.Header.Get("Cache-Control") != "" }, faithful),
		"Google":  caching(func(*http.Request) bool { return false }, setting("X-Goog-Generation", "1")),
	} {
		s := serve(t, slowstore.Options{}, behave)
		for _, data := range []string{"one", "three", "eleven"} {
			s.put("x", []byte(data))
			storetest.Want(t, s, "x", store.Request{}, []byte(data))
			if info, err := s.Stat(t.Context(), "x"); info.Size != int64(len(data)) {
				t.Errorf("behind %s, %q is described as %+v, %v", name, data, info, err)
			}
		}
	}
	s := serve(t, slowstore.Options{}, func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		_, _ = io.WriteString(w, r.Header.Get("Cache-Control"))
	})
	storetest.Want(t, s, "x", store.Request{Reload: true}, []byte("no-cache"))
}

func TestRetryAfterHoldsBackTheWholeHost(t *testing.T) {
	for name, headers := range map[string][]string{
		"seconds":   {"Retry-After", "1"},
		"date":      {"Retry-After", "Sun, 06 Nov 1994 08:49:38 GMT", "Date", "Sun, 06 Nov 1994 08:49:37 GMT"},
		"RateLimit": {"RateLimit", `"resolvers";r=0;t=1`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var refused atomic.Pointer[time.Time]
			s := serve(t, slowstore.Options{}, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				if now := time.Now(); refused.CompareAndSwap(nil, &now) {
					answering(http.StatusTooManyRequests, "", headers...)(w, r, next)
					return
				} else if early := time.Second - now.Sub(*refused.Load()); early > 0 {
					t.Errorf("%s was asked for %v early", r.URL, early)
				}
				next.ServeHTTP(w, r)
			})
			s.put("y", []byte("data"))
			ctx, cancel := context.WithCancel(t.Context())
			s.policy.Log = onRetry(cancel)
			if _, _, err := s.Get(ctx, "x", store.Request{}); !errors.Is(err, context.Canceled) {
				t.Fatal(err)
			}
			storetest.Want(t, s, "y", store.Request{}, []byte("data"))
		})
	}
}

func TestALimitedHostHoldsUpNoOther(t *testing.T) {
	other := serve(t, slowstore.Options{}, faithful)
	other.put("x", []byte("data"))
	limited := serve(t, slowstore.Options{}, answering(http.StatusServiceUnavailable, "", "Retry-After", "300"))
	for range 2 {
		_ = storetest.WantFailure(t, limited, "x", "limits requests", "longer than --timeout")
	}
	storetest.Want(t, limited.at(t, other.server.URL), "x", store.Request{}, []byte("data"))
	if requests := limited.counters.Requests.Load(); requests != 2 {
		t.Errorf("sent %d requests, want one to each host", requests)
	}
}

func TestRefusalsWithoutATimeSlowTheHostDown(t *testing.T) {
	t.Parallel()
	const readers = 100
	s := serve(t, slowstore.Options{}, answering(http.StatusServiceUnavailable, "<Error><Code>SlowDown</Code></Error>"))
	s.policy.Timeout = time.Second
	var all sync.WaitGroup
	for range readers {
		all.Go(func() { _, _, _ = s.Get(t.Context(), "x", store.Request{}) })
	}
	all.Wait()
	// With only its own backoff, each reader would send some twenty requests.
	if requests := s.counters.Requests.Load(); requests > 3*readers {
		t.Errorf("%d readers sent %d requests", readers, requests)
	}
}

func TestARedirectsTargetIsReused(t *testing.T) {
	t.Parallel()
	var signature, asked atomic.Int64
	var name atomic.Value
	name.Store("first")
	s := serve(t, slowstore.Options{}, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		switch signed := fmt.Sprint(r.Method, signature.Load()); {
		case r.URL.Path == "/x":
			asked.Add(1)
			http.Redirect(w, r, fmt.Sprint("/", name.Load(), "?", signed), http.StatusFound)
		case r.URL.RawQuery != signed:
			w.WriteHeader(http.StatusForbidden)
		default:
			next.ServeHTTP(w, r)
		}
	})
	s.policy.RedirectLifetime, s.policy.AbsentStatus = time.Hour, []int{http.StatusForbidden}
	s.put("first", []byte("one"))
	s.put("second", []byte("two"))
	read := func(when, want string, requests int64) {
		t.Helper()
		for range 5 {
			storetest.Want(t, s, "x", store.Request{}, []byte(want))
		}
		if got := asked.Swap(0); got != requests {
			t.Errorf("%s, the origin was asked %d times, want %d", when, got, requests)
		}
	}
	stat := func() {
		const burst = 20
		for range burst {
			if _, err := s.Stat(t.Context(), "x"); err != nil {
				t.Error(err)
			}
		}
		if got := asked.Swap(0); got == 0 || got == burst {
			t.Errorf("a burst of revalidations asked the origin %d times", got)
		}
	}
	read("at first", "one", 1)
	stat()
	read("after a revalidation", "one", 0)
	signature.Add(1)
	read("after the signature has expired", "one", 1)
	name.Store("second")
	time.Sleep(time.Second)
	stat()
	s.policy.RedirectLifetime = 0
	read("after a change, and without a lifetime", "two", 5)
}

func TestInflatedGzipChunksAreFetchedAsStored(t *testing.T) {
	plain := storetest.Noise(1, 1000)
	chunk := httptest.NewRecorder()
	chunk.Body.Write(plain)
	compress(chunk)
	s := serve(t, slowstore.Options{}, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Header.Get("Accept-Encoding") == "gzip" {
			answering(http.StatusOK, chunk.Body.String(), "Content-Encoding", "gzip")(w, r, next)
		} else {
			_, _ = w.Write(plain)
		}
	})
	for range 3 {
		storetest.Want(t, s, "x", store.Request{Gzip: true}, chunk.Body.Bytes())
	}
	if requests := s.counters.Requests.Load(); requests != 4 {
		t.Errorf("three chunks took %d requests", requests)
	}
}

func TestWaitingForMemoryIsNotTheServersSilence(t *testing.T) {
	object := storetest.Noise(1, 1<<20)
	for _, name := range []string{"faithful", "no validator", "gzips objects"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := serve(t, slowstore.Options{}, quirks[name])
			s.policy.Timeout = 3 * time.Second
			s.put("x", object)
			storetest.Want(t, s, "x", store.Request{Allocate: func(n int) []byte {
				time.Sleep(s.policy.Timeout * 5 / 4)
				return make([]byte, n)
			}}, object)
		})
	}
}

func TestCancellationEndsEveryPartOfATransfer(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	var begun atomic.Int64
	s := serve(t, slowstore.Options{}, breakingOff(func(r *http.Request) {
		if begun.Add(1) == 3 {
			cancel()
		}
		untilAbandoned(r) // The server could not be closed if a request went on.
	}))
	s.put("x", make([]byte, 20<<20))
	if _, _, err := s.Get(ctx, "x", store.Request{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestALargeReplyOfUnknownLengthWaitsOutsideTheHeap(t *testing.T) {
	object := bytes.Repeat(storetest.Noise(1, 1021), 12<<10)
	var packed bytes.Buffer
	writer := brotli.NewWriterLevel(&packed, 1)
	_, _ = writer.Write(object)
	_ = writer.Close()
	s := serve(t, slowstore.Options{}, answering(http.StatusOK, packed.String(), "Content-Encoding", "br"))
	storetest.Want(t, s, "x", store.Request{Offset: 5}, object[5:])
	storetest.Want(t, s, "x", store.Request{Offset: -7 << 20}, object[len(object)-7<<20:])
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "absent"))
	storetest.Want(t, s, "x", store.Request{Offset: -100}, object[len(object)-100:])
	_ = storetest.WantFailure(t, s, "x", "TMPDIR")
}
