package server_test

import (
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"
	"go.uber.org/zap"

	"github.com/zarrfs/zarrfs"
	"github.com/zarrfs/zarrfs/integration/harness"
	"github.com/zarrfs/zarrfs/server"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const token = "s3cret"

// grid has a row of chunks for each MiB.
var grid = harness.Array{Rows: 1000, Columns: 1024, ChunkRows: 256, ChunkColumns: 512}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// newStore writes a group that holds grid as "a".
func newStore(t *testing.T) string {
	t.Helper()
	store := t.TempDir()
	harness.WriteGroup(t, store)
	grid.Write(t, filepath.Join(store, "a"))
	return store
}

// site is a running server and a client of it, which follows no redirect.
type site struct {
	t       *testing.T
	address string
	client  *http.Client
	files   *zarrfs.FS
}

// serve follows the source's changes at once. The functions may alter the limits.
func serve(t *testing.T, source string, alter ...func(*server.Limits)) *site {
	t.Helper()
	files := must(zarrfs.Open(t.Context(), zarrfs.Options{TTL: zarrfs.Always}, source))
	listener := must(net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}))
	options := server.Options{Token: token, Limits: server.DefaultLimits, Log: zap.NewNop()}
	for _, change := range alter {
		change(&options.Limits)
	}
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- server.Serve(ctx, listener, files, options) }()
	t.Cleanup(func() {
		stop()
		if err := <-ended; err != nil {
			t.Error(err)
		}
		files.Close()
	})
	return &site{t, listener.Addr().String(), &http.Client{
		Transport: &http.Transport{}, Timeout: time.Minute,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}, files}
}

type reply struct {
	status int
	header http.Header
	body   []byte
	broken error
	last   bool // The server ends the connection after it.
}

// request takes a whole path, and headers as pairs of name and value.
func (s *site) request(method, path string, headers ...string) reply {
	request := must(http.NewRequest(method, "http://"+s.address+path, nil))
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := s.client.Do(request)
	if err != nil {
		return reply{broken: err}
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return reply{response.StatusCode, response.Header, body, err, response.Close}
}

// get asks for a name below the root, and checks for a complete reply with the status.
func (s *site) get(status int, name string, headers ...string) reply {
	s.t.Helper()
	got := s.request(http.MethodGet, "/"+token+"/"+name, headers...)
	if got.status != status || got.broken != nil {
		s.t.Errorf("%s %q: got %d (%v), want %d: %.200q", name, headers, got.status, got.broken, status, got.body)
	}
	return got
}

func (s *site) counter(name string) int64 {
	var counters map[string]int64
	if err := json.Unmarshal(s.get(http.StatusOK, ".zarrfs/stats.json").body, &counters); err != nil {
		s.t.Fatal(err)
	}
	return counters[name]
}

// dial opens a connection, and sends the text as it is.
func (s *site) dial(text string) net.Conn {
	connection := must(net.Dial("tcp", s.address))
	s.t.Cleanup(func() { connection.Close() })
	must(0, connection.SetDeadline(time.Now().Add(time.Minute)))
	must(io.WriteString(connection, text))
	return connection
}

func requestText(name string) string {
	return "GET /" + token + "/" + name + " HTTP/1.1\r\nHost: test\r\n\r\n"
}

func wantWords(t *testing.T, text []byte, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(string(text), word) {
			t.Errorf("%q is missing from:\n%.2000s", word, text)
		}
	}
}
