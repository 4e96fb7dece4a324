package remote_test

import (
	"context"
	"errors"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/zarrfs/zarrfs/integration/slowstore"
	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/store/storetest"
)

func always(*http.Request) bool { return true }

// firstly misbehaves on so many requests, and then no more.
func firstly(count int64, misbehave, then quirk) quirk {
	var seen atomic.Int64
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if seen.Add(1) <= count {
			misbehave(w, r, next)
		} else {
			then(w, r, next)
		}
	}
}

// breakingOff sends half of a reply, and drops the connection after a pause.
func breakingOff(pause func(*http.Request)) quirk {
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		reply := httptest.NewRecorder()
		next.ServeHTTP(reply, r)
		maps.Copy(w.Header(), reply.Header())
		w.WriteHeader(reply.Code)
		_, _ = io.CopyN(w, reply.Body, int64(reply.Body.Len()/2))
		_ = http.NewResponseController(w).Flush()
		pause(r)
		panic(http.ErrAbortHandler)
	}
}

func untilAbandoned(r *http.Request) { <-r.Context().Done() }

func silent(_ http.ResponseWriter, r *http.Request, _ http.Handler) { untilAbandoned(r) }

func TestRequestsAreFewAndFetchNothingTwice(t *testing.T) {
	s := serve(t, slowstore.Options{}, faithful)
	object := storetest.Noise(1, 20<<20)
	s.put("large", object)
	s.put("chunk", object[:8<<20+16])
	for _, c := range []struct {
		key      string
		request  store.Request
		want     []byte
		requests int64
	}{
		{"large", store.Request{Offset: -68}, object[len(object)-68:], 1},
		{"chunk", store.Request{}, object[:8<<20+16], 1},
		{"large", store.Request{}, object, 3},
	} {
		storetest.Want(t, s, c.key, c.request, c.want)
		if requests, bytes := s.counters.Requests.Swap(0), s.counters.Bytes.Swap(0); requests != c.requests || bytes != int64(len(c.want)) {
			t.Errorf("%d bytes of %s took %d requests and %d bytes", len(c.want), c.key, requests, bytes)
		}
	}
}

func TestManyConnectionsAreKept(t *testing.T) {
	const readers = 200
	var arrived sync.WaitGroup
	var connections sync.Map
	s := serve(t, slowstore.Options{}, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		connections.Store(r.RemoteAddr, true)
		arrived.Done()
		arrived.Wait()
		next.ServeHTTP(w, r)
	})
	s.put("x", []byte("data"))
	for _, key := range []string{"x", "absent", "x"} {
		arrived.Add(readers)
		var round sync.WaitGroup
		for range readers {
			round.Go(func() { _, _, _ = s.Get(t.Context(), key, store.Request{}) })
		}
		round.Wait()
	}
	count := 0
	for range connections.Range {
		count++
	}
	if count > readers*5/4 {
		t.Errorf("%d readers used %d connections", readers, count)
	}
}

func TestAResumedTransferNeverMixesVersions(t *testing.T) {
	before, after := storetest.Noise(1, 100_000), storetest.Noise(2, 100_000)
	for _, name := range []string{"faithful", "ignores If-Match", "ignores Range"} {
		var s *site
		s = serve(t, slowstore.Options{}, firstly(1, breakingOff(func(*http.Request) { s.put("x", after) }), quirks[name]))
		s.put("x", before)
		storetest.Want(t, s, "x", store.Request{}, after)
	}
}

func TestStallsAreReissued(t *testing.T) {
	object := storetest.Noise(1, 100_000)
	for name, stall := range map[string]quirk{"headers": silent, "body": breakingOff(untilAbandoned)} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := serve(t, slowstore.Options{}, firstly(2, stall, faithful))
			s.policy.Timeout = 3 * time.Second
			s.put("x", object)
			storetest.Want(t, s, "x", store.Request{}, object)
			if fetched := s.counters.Bytes.Load(); fetched != int64(len(object)) {
				t.Errorf("fetched %d bytes", fetched)
			}
		})
	}
}

func TestSlowProgressOutlastsTheTimeout(t *testing.T) {
	t.Parallel()
	s := serve(t, slowstore.Options{Latency: 600 * time.Millisecond, Rate: 200_000}, faithful)
	s.policy.Timeout = 2 * time.Second
	object := storetest.Noise(1, 500_000)
	s.put("x", object)
	storetest.Want(t, s, "x", store.Request{}, object)
}

func TestNoProgressEndsInAnError(t *testing.T) {
	for name, behave := range map[string]quirk{
		"silent":         silent,
		"unavailable":    refusing(http.StatusServiceUnavailable, always),
		"always stalls":  ignoring("Range", breakingOff(untilAbandoned)),
		"always cut off": ignoring("Range", breakingOff(func(*http.Request) {})),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := serve(t, slowstore.Options{}, behave)
			s.policy.Timeout = 300 * time.Millisecond
			s.put("x", make([]byte, 1000))
			_ = storetest.WantFailure(t, s, "x", "--timeout")
		})
	}
}

func TestCancellationEndsTheWait(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	s := serve(t, slowstore.Options{}, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		cancel()
		silent(w, r, next)
	})
	if _, _, err := s.Get(ctx, "x", store.Request{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestOnlyAChosenStatusMeansAbsent(t *testing.T) {
	for _, status := range []int{http.StatusNoContent, http.StatusUnauthorized, http.StatusGone} {
		_ = storetest.WantFailure(t, serve(t, slowstore.Options{}, refusing(status, always)), "x", http.StatusText(status))
	}
	s := serve(t, slowstore.Options{}, refusing(http.StatusForbidden, always))
	if err := storetest.WantFailure(t, s, "x", "--absent-status 403"); !errors.Is(err, store.ErrDenied) {
		t.Errorf("%v is not ErrDenied", err)
	}
	for _, status := range []int{http.StatusForbidden, http.StatusInternalServerError} {
		s := serve(t, slowstore.Options{}, refusing(status, always))
		s.policy.AbsentStatus = []int{status}
		if _, err := s.Stat(t.Context(), "x"); !errors.Is(err, store.ErrNotFound) {
			t.Errorf("with %d chosen: %v", status, err)
		}
	}
	s = serve(t, slowstore.Options{}, firstly(1, breakingOff(func(*http.Request) {}), refusing(http.StatusForbidden, always)))
	s.policy.AbsentStatus = []int{http.StatusForbidden}
	s.put("x", []byte("data"))
	_ = storetest.WantFailure(t, s, "x", "mid-transfer")
}

func TestSecretsStayWithTheirHost(t *testing.T) {
	other := serve(t, slowstore.Options{}, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.URL.RawQuery+r.Referer()+r.Header.Get("Authorization") != "" {
			t.Errorf("the other host was sent %s with %v", r.URL, r.Header)
		}
		next.ServeHTTP(w, r)
	})
	other.put("x", []byte("moved"))
	s := serve(t, slowstore.Options{}, func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		if _, password, _ := r.BasicAuth(); password != "secret" || r.URL.RawQuery != "sig=secret" {
			t.Errorf("the host was sent %s with %v", r.URL, r.Header)
		}
		w.Header().Set("Location", map[string]string{
			"/x": other.server.URL + "/x", "/loop": "/loop?sig=secret", "/bad": "/%zz?sig=secret",
		}[r.URL.Path])
		w.WriteHeader(http.StatusFound)
	})
	s.policy.Timeout = time.Second
	signed := s.at(t, strings.Replace(s.server.URL, "//", "//me:secret@", 1)+"?sig=secret")
	storetest.Want(t, signed, "x", store.Request{}, []byte("moved"))
	for _, key := range []string{"loop", "bad"} {
		if err := storetest.WantFailure(t, signed, key); strings.Contains(err.Error(), "secret") {
			t.Errorf("the error tells the secret: %v", err)
		}
	}
}

func TestAWrongAddressFailsAtOnce(t *testing.T) {
	s := serve(t, slowstore.Options{}, faithful)
	s.server.Close()
	_ = storetest.WantFailure(t, s, "x", "cannot connect", s.server.Listener.Addr().(*net.TCPAddr).String())
}

func BenchmarkGet(b *testing.B) {
	s := serve(b, slowstore.Options{}, faithful)
	for name, size := range map[string]int{"4KiB": 4 << 10, "4MiB": 4 << 20} {
		buffer := make([]byte, size)
		s.put(name, buffer)
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(size))
			for b.Loop() {
				if _, _, err := s.Get(b.Context(), name, store.Request{Allocate: func(n int) []byte { return buffer[:n] }}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
