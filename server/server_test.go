package server_test

import (
	"bytes"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"golang.org/x/net/html"

	"github.com/zarrfs/zarrfs/integration/harness"
)

func TestRanges(t *testing.T) {
	t.Parallel()
	s, raw := serve(t, newStore(t)), grid.Raw()
	harness.WantBytes(t, "the whole", s.get(200, "a/data.raw").body, raw)
	harness.WantBytes(t, "a selection", s.get(200, "a/data@y=1+x=0..2.raw").body, raw[4096:4104])
	for asked, want := range map[string][]byte{"0-0": raw[:1], "5-2000004": raw[5:2000005], "-7": raw[len(raw)-7:], "3000000-": raw[3000000:], "9-99999999": raw[9:]} {
		harness.WantBytes(t, asked, s.get(206, "a/data.raw", "Range", "bytes="+asked).body, want)
	}
	s.get(416, "a/data.raw", "Range", "bytes=99999999-")

	several := s.get(206, "a/data.raw", "Range", "bytes=3000000-3099999,1-4")
	_, parameters, _ := mime.ParseMediaType(several.header.Get("Content-Type"))
	parts := multipart.NewReader(bytes.NewReader(several.body), parameters["boundary"])
	for _, want := range [][]byte{raw[3000000:3100000], raw[1:5]} {
		harness.WantBytes(t, "a part", must(io.ReadAll(must(parts.NextPart()))), want)
	}

	before := s.counter("bytes_served")
	head := s.request(http.MethodHead, "/"+token+"/a/data.raw")
	if head.header.Get("Content-Length") != fmt.Sprint(len(raw)) || head.header.Get("Accept-Ranges") != "bytes" || s.counter("bytes_served") != before {
		t.Errorf("HEAD must give the size, and read nothing: %v", head.header)
	}
}

func TestWithoutTheTokenNothingIsTold(t *testing.T) {
	t.Parallel()
	s := serve(t, newStore(t))
	refusal := s.request(http.MethodGet, "/")
	for _, path := range []string{"/", "/a/data.raw", "/nothing", "/.zarrfs/metrics", "/wrong/a/", "/s3cre/a/", "/s3crets/a/", "/x/../s3cret/", "//s3cret/"} {
		for _, method := range []string{http.MethodGet, http.MethodOptions, http.MethodPut} {
			// It is no 404, which a Zarr client would read as fill values.
			if got := s.request(method, path); got.status != 403 || !bytes.Equal(got.body, refusal.body) || bytes.Contains(got.body, []byte(token)) {
				t.Errorf("%s %s: %d %q", method, path, got.status, got.body)
			}
		}
	}
}

func TestNamesAndMethods(t *testing.T) {
	t.Parallel()
	store := newStore(t)
	s := serve(t, store)
	s.get(404, "b/zarr.json")
	s.get(404, "a/data.raw/")
	s.get(404, "../"+filepath.Base(store)+"/zarr.json")
	s.get(400, "%ff")
	wantWords(t, s.get(404, "a/data@z=1.raw").body, "z")
	s.get(200, "/a//zarr.json")
	for path, want := range map[string]string{"/" + token: "./" + token + "/", "/" + token + "/a": "./a/"} {
		if got := s.request(http.MethodGet, path); got.status != 302 || got.header.Get("Location") != want {
			t.Errorf("%s: %d to %q", path, got.status, got.header.Get("Location"))
		}
	}
	if got := s.request(http.MethodPut, "/"+token+"/a/c/0/0"); got.status != 405 {
		t.Errorf("PUT: %d", got.status)
	}
	harness.WriteFile(t, filepath.Join(store, "page.html"), []byte("<script>alert(1)</script>"))
	if got := s.get(200, "page.html").header; got.Get("Content-Type") != "application/octet-stream" || got.Get("X-Content-Type-Options") != "nosniff" {
		t.Errorf("a browser would run a file of the store: %v", got)
	}
}

func TestValidatorsFollowTheBytes(t *testing.T) {
	t.Parallel()
	store := newStore(t)
	s, array := serve(t, store), grid
	// Several changes fall into one second, which is all that a date can tell apart.
	for array.Seed = 1; array.Seed <= 3; array.Seed++ {
		harness.LetTheClockTick()
		old := s.get(200, "a/c/0/0").header
		tag, date := old.Get("ETag"), old.Get("Last-Modified")
		s.get(304, "a/c/0/0", "If-None-Match", tag)
		s.get(206, "a/c/0/0", "Range", "bytes=4-", "If-Range", tag)
		if array.Seed == 1 {
			s.get(304, "a/c/0/0", "If-Modified-Since", date)
		}
		array.Write(t, filepath.Join(store, "a"))
		s.get(412, "a/c/0/0", "If-Match", tag)
		s.get(412, "a/c/0/0", "If-Unmodified-Since", date)
		for _, condition := range [][]string{
			{"If-None-Match", tag}, {"If-Modified-Since", date}, {"Range", "bytes=4-", "If-Range", tag}, {"Range", "bytes=4-", "If-Range", date},
		} {
			harness.WantBytes(t, condition[0], s.get(200, "a/c/0/0", condition...).body, array.Chunk(0, 0))
		}
	}
	tag := s.get(200, "a/zarr.json").header.Get("ETag")
	serve(t, store).get(200, "a/zarr.json", "If-None-Match", tag) // Another server cannot know what has happened in between.
	array.Rows++
	array.WriteMetadata(t, filepath.Join(store, "a"))
	wantWords(t, s.get(200, "a/zarr.json", "If-None-Match", tag).body, "1001")
}

func TestAFailedReadIsNoSuccess(t *testing.T) {
	t.Parallel()
	store := newStore(t)
	harness.WriteFile(t, filepath.Join(store, "a/c/2/1"), []byte("damaged"))
	must(0, os.Remove(filepath.Join(store, "a/c/3/0")))
	must(0, os.Symlink("nowhere", filepath.Join(store, "a/c/3/0")))
	s := serve(t, store)
	for _, name := range []string{"a/c/2/1", "a/c/3/0", "a/data@y=600.csv"} {
		if got := s.get(500, name, "Range", "bytes=1-"); got.header.Get("ETag") != "" || got.header.Get("Content-Range") != "" {
			t.Errorf("%s: the error has the file's headers: %v", name, got.header)
		}
	}
	wantWords(t, s.get(500, "a/c/2/1").body, "c/2/1")
	if got := s.request(http.MethodHead, "/"+token+"/a/data@y=600.csv"); got.status != 500 {
		t.Errorf("HEAD of a file without a size: %d", got.status)
	}
	for _, ranges := range []string{"", "bytes=5-", "bytes=0-9,2099200-2099209"} {
		if got := s.request(http.MethodGet, "/"+token+"/a/data.raw", "Range", ranges); got.broken == nil {
			t.Errorf("%q: a reply of %d bytes came as complete", ranges, len(got.body))
		}
	}
	harness.WantBytes(t, "a sound chunk", s.get(200, "a/c/2/0").body, grid.Chunk(2, 0))
}

// parsePage gives the links of a page, its text, and the names of its elements.
func parsePage(page []byte) (links []string, text string, elements []string) {
	for node := range must(html.Parse(bytes.NewReader(page))).Descendants() {
		switch {
		case node.Type == html.TextNode:
			text += node.Data
		case node.Type == html.ElementNode && node.Data == "a":
			links = append(links, node.Attr[0].Val)
		case node.Type == html.ElementNode:
			elements = append(elements, node.Data)
		}
	}
	return links, text, elements
}

func TestFolderPages(t *testing.T) {
	t.Parallel()
	store := t.TempDir()
	names := []string{`<img src=x onerror="alert('a')">`, "javascript:alert(1)", "50% of a+b?#&amp;", "Zürich 東京"}
	attributes := fmt.Sprintf(`{"<b>": "</td><script>alert(1)</script>", "nested": {"k": "<i>"}, "long": [%s0]}`, strings.Repeat("0,", 1e6))
	harness.WriteFile(t, filepath.Join(store, "zarr.json"), []byte(`{"zarr_format": 3, "node_type": "group", "attributes": `+attributes+`}`))
	many := harness.Array{Rows: 1, Columns: 1000, ChunkRows: 1, ChunkColumns: 1}
	for _, name := range names {
		many.WriteMetadata(t, filepath.Join(store, name))
	}
	s := serve(t, store)
	page := s.get(200, "").body
	links, text, elements := parsePage(page)
	wantWords(t, []byte(text), append(names, "<b>", "</td><script>alert(1)</script>", `"<i>"`, ".zarrfs/")...)
	if len(page) > 20_000 || slices.ContainsFunc(elements, func(name string) bool { return slices.Contains([]string{"img", "script", "b", "i"}, name) }) {
		t.Errorf("the page has %d bytes, and the elements %v", len(page), elements)
	}
	var titles []byte
	for _, link := range links {
		if strings.Contains(link, ":") {
			t.Errorf("the link %q has a scheme", link)
		} else if body := s.get(200, link).body; strings.HasSuffix(link, "/") {
			_, text, _ := parsePage(body)
			titles = append(titles, text...)
		}
	}
	wantWords(t, titles, append(names, "1 × 1000 (y, x)")...)
	if links, _, _ = parsePage(s.get(200, "Z%C3%BCrich%20%E6%9D%B1%E4%BA%AC/c/0/").body); len(links) != 1001 || links[1000] != "999" {
		t.Errorf("a folder of 1000 chunks has %d links", len(links))
	}
}

// upstream serves a store, and lets a function answer or watch each request first.
func upstream(t *testing.T, store string, answered func(http.ResponseWriter, *http.Request) bool) string {
	t.Helper()
	host := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !answered(w, r) {
			http.FileServerFS(os.DirFS(store)).ServeHTTP(w, r)
		}
	}))
	t.Cleanup(host.Close)
	return host.URL
}

func TestRangesInOrderArePredicted(t *testing.T) {
	t.Parallel()
	store, array := t.TempDir(), harness.Array{Rows: 64 * 400, Columns: 256, ChunkRows: 64, ChunkColumns: 256}
	array.Write(t, store)
	// The chunks beyond the client's last range are held back, and must still be wanted after the client's pause.
	const read, chunkBytes = 8, 64 << 10
	var ahead, abandoned atomic.Int64
	s := serve(t, upstream(t, store, func(_ http.ResponseWriter, r *http.Request) bool {
		var row int
		if _, err := fmt.Sscanf(r.URL.Path, "/c/%d/0", &row); err != nil || row < read {
			return false
		}
		ahead.Add(1)
		<-r.Context().Done()
		abandoned.Add(1)
		return true
	}))
	for i := range read {
		got := s.get(206, "data.raw", "Range", fmt.Sprintf("bytes=%d-%d", i*chunkBytes, (i+1)*chunkBytes-1))
		harness.WantBytes(t, "a range", got.body, array.Chunk(i, 0))
	}
	harness.Eventually(t, "chunks to be fetched ahead", func() bool { return ahead.Load() >= read })
	if time.Sleep(600 * time.Millisecond); abandoned.Load() > 0 {
		t.Error("a pause between requests has ended the prefetches")
	}
	s.client.CloseIdleConnections()
	harness.Eventually(t, "the prefetches to end with the connection", func() bool { return abandoned.Load() > 0 })
}

func TestMetrics(t *testing.T) {
	t.Parallel()
	store := newStore(t)
	harness.WriteFile(t, filepath.Join(store, "a/c/2/1"), []byte("damaged"))
	must(0, os.Remove(filepath.Join(store, "a/c/0/1")))
	var refusals atomic.Int64
	s := serve(t, upstream(t, store, func(w http.ResponseWriter, r *http.Request) bool {
		refused := r.URL.Path == "/a/c/3/0" && refusals.Add(1) <= 2
		if refused {
			w.WriteHeader(http.StatusBadGateway)
		}
		return refused
	}))
	// Single values are read, so that nothing is fetched ahead.
	s.get(200, "a/data@y=0+x=600.raw")
	s.get(500, "a/data@y=600+x=600.raw")
	s.get(200, "a/data@y=900+x=0.raw")

	got := s.get(200, ".zarrfs/metrics")
	if expfmt.ResponseFormat(got.header).FormatType() != expfmt.TypeTextPlain {
		t.Errorf("Prometheus does not know the type %q", got.header.Get("Content-Type"))
	}
	parser := expfmt.NewTextParser(model.LegacyValidation)
	families := must(parser.TextToMetricFamilies(bytes.NewReader(got.body)))
	for name, want := range map[string]float64{"chunks_absent": 1, "chunks_failed": 1, "failures": 1, "store_retries": 2, "served_bytes": 8} {
		if metrics := families["zarrfs_"+name+"_total"].GetMetric(); len(metrics) != 1 || metrics[0].GetCounter().GetValue() != want {
			t.Errorf("%s: got %v, want %v", name, metrics, want)
		}
	}
	if families["zarrfs_goroutines"].GetMetric()[0].GetGauge().GetValue() < 1 || s.counter("store_retries") != 2 {
		t.Errorf("the gauges or stats.json disagree with:\n%s", got.body)
	}
}
