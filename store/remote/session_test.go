package remote_test

import (
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/zarrfs/zarrfs/integration/slowstore"
	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/store/storetest"
)

// passwordFor has credentials for one host.
type passwordFor string

func (host passwordFor) Authorization(address *url.URL) (string, error) {
	if address.Host == string(host) {
		return "Basic secret", nil
	}
	return "", nil
}

func (passwordFor) Forget() {}

func TestReadersShareOneLogin(t *testing.T) {
	const readers = 32
	var logins, session, arrivals atomic.Int64
	var s *site
	gate := serve(t, slowstore.Options{}, func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		logins.Add(1)
		http.Redirect(w, r, s.server.URL+"/callback?"+r.URL.RawQuery, http.StatusFound)
	})
	together := make(chan struct{})
	s = serve(t, slowstore.Options{}, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		ticket, _ := r.Cookie("ticket")
		switch state, _ := r.Cookie("state"); {
		case r.URL.Path == "/callback" && state != nil && state.Value == r.URL.RawQuery:
			http.SetCookie(w, &http.Cookie{Name: "ticket", Value: fmt.Sprint(session.Load())})
			http.Redirect(w, r, "/x", http.StatusFound)
		case r.URL.Path == "/callback":
			w.WriteHeader(http.StatusBadRequest)
		case ticket == nil:
			arrival := arrivals.Add(1)
			if arrival == readers {
				close(together)
			}
			<-together
			http.SetCookie(w, &http.Cookie{Name: "state", Value: fmt.Sprint(arrival)})
			http.Redirect(w, r, fmt.Sprint(gate.server.URL, "?", arrival), http.StatusFound)
		case ticket.Value != fmt.Sprint(session.Load()):
			w.WriteHeader(http.StatusUnauthorized)
		default:
			next.ServeHTTP(w, r)
		}
	})
	s.put("x", []byte("data"))
	s.client = s.client.WithLogins(passwordFor(gate.server.Listener.Addr().String()))
	guarded := s.at(t, s.server.URL)
	var all sync.WaitGroup
	for range readers {
		all.Go(func() { storetest.Want(t, guarded, "x", store.Request{}, []byte("data")) })
	}
	all.Wait()
	if logins.Load() > readers/2 {
		t.Errorf("%d readers logged in %d times", readers, logins.Load())
	}
	// This server refuses an expired ticket, where others redirect to the login.
	session.Add(1)
	storetest.Want(t, guarded, "x", store.Request{}, []byte("data"))
}
