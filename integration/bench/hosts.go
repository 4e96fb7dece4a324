package main

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"time"
)

// portal sends every request on to another address, as Earthdata and Hugging Face do.
func portal(files http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasPrefix(r.URL.Path, "/signed/") {
			time.Sleep(30 * time.Millisecond)
			http.Redirect(w, r, "/signed"+r.URL.Path, http.StatusFound)
			return
		}
		http.StripPrefix("/signed", files).ServeHTTP(w, r)
	})
}

// limited refuses requests beyond 32 at a time, and names no time to come back.
func limited(files http.Handler) http.Handler {
	slots := make(chan struct{}, 32)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case slots <- struct{}{}:
			defer func() { <-slots }()
			files.ServeHTTP(w, r)
		default:
			w.WriteHeader(http.StatusTooManyRequests)
		}
	})
}

func difficultHosts(b *bench) {
	t := b.table("data.raw from a host that redirects or limits requests, against the same host without that", "Seconds", "Without", "Times as long")
	for _, host := range []struct {
		name string
		wrap func(http.Handler) http.Handler
	}{{"redirects", portal}, {"limits", limited}} {
		for _, name := range []string{"maps", "volume"} {
			t.workloadRow("hosts/"+name+"/"+host.name, name, func(w *workload) ([]string, error) {
				var seconds [2]float64
				for i, handler := range []http.Handler{host.wrap(bucket(b.stores)), bucket(b.stores)} {
					server := httptest.NewServer(handler)
					r, err := b.measure(w.rawJob(server.URL + "/" + filepath.Base(w.store)))
					if server.Close(); err != nil {
						return nil, err
					}
					seconds[i] = r.seconds
				}
				return []string{number(seconds[0]), number(seconds[1]), number(seconds[0] / seconds[1])}, nil
			})
		}
	}
}
