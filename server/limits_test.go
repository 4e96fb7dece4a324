package server_test

import (
	"errors"
	"io"
	"net"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/zarrfs/zarrfs/integration/harness"
	"github.com/zarrfs/zarrfs/server"
)

const soon = 200 * time.Millisecond

func wantEnd(t *testing.T, what string, connection net.Conn) {
	t.Helper()
	if _, err := io.Copy(io.Discard, connection); errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("%s is still connected", what)
	}
}

func TestOversizedRequests(t *testing.T) {
	t.Parallel()
	s := serve(t, newStore(t))
	s.get(431, "zarr.json", "Cookie", strings.Repeat("c", 16<<10))
	s.get(200, "zarr.json", "Cookie", strings.Repeat("c", 15<<10))
	s.get(206, "a/data.raw", "Range", "bytes=0-0"+strings.Repeat(",9-9", 255))
	wantWords(t, s.get(416, "a/data.raw", "Range", "bytes=0-0"+strings.Repeat(",9-9", 256)).body, "at most 256 ranges")
	// Ranges that overlap cannot make a reply larger than the file.
	harness.WantBytes(t, "overlapping ranges", s.get(200, "a/data.raw", "Range", "bytes=0-,1-,2-").body, grid.Raw())
}

func TestSlowAndIdleClientsAreDropped(t *testing.T) {
	t.Parallel()
	store := newStore(t)
	s := serve(t, store, func(l *server.Limits) { l.Request, l.Idle = soon, time.Hour })
	wantEnd(t, "a silent client", s.dial(""))
	wantEnd(t, "a client with half a request", s.dial("GET / HTTP/1.1\r\nHo"))
	wantEnd(t, "a client with half a body", s.dial("GET /"+token+"/zarr.json HTTP/1.1\r\nHost: test\r\nContent-Length: 9\r\n\r\n1"))
	s = serve(t, store, func(l *server.Limits) { l.Request, l.Idle = time.Hour, soon })
	wantEnd(t, "an idle client", s.dial(requestText("zarr.json")))
}

// endless has a file far larger than any socket's buffers.
func endless(t *testing.T) string {
	t.Helper()
	store := t.TempDir()
	harness.Array{Rows: 1 << 30, Columns: 1024, ChunkRows: 256, ChunkColumns: 1024}.WriteMetadata(t, store)
	return store
}

func TestAStalledClientLosesItsPlace(t *testing.T) {
	t.Parallel()
	s := serve(t, endless(t), func(l *server.Limits) { l.Connections, l.Stall = 1, soon })
	stalled := s.dial(requestText("data.raw"))
	must(stalled.Read(make([]byte, 1)))
	s.get(200, "zarr.json")
	wantEnd(t, "a stalled client", stalled)
}

func TestASlowClientMayTakeAsLongAsItNeeds(t *testing.T) {
	t.Parallel()
	s := serve(t, endless(t), func(l *server.Limits) { l.Request, l.Stall = time.Second, time.Second })
	slow := s.dial(requestText("data.raw"))
	// At this pace, one block takes longer than either limit.
	for range 100 {
		must(io.CopyN(io.Discard, slow, 16<<10))
		time.Sleep(30 * time.Millisecond)
	}
	if _, err := io.CopyN(io.Discard, slow, 32<<20); err != nil {
		t.Error(err)
	}
}

func TestClientsTakeTurnsAtAFullServer(t *testing.T) {
	t.Parallel()
	s := serve(t, endless(t), func(l *server.Limits) {
		l.Connections, l.Request, l.Idle, l.CrowdedIdle = 2, time.Hour, time.Hour, soon
	})
	// Two clients that are busy keep a third waiting.
	busy := []net.Conn{s.dial(requestText("data.raw")), s.dial(requestText("data.raw"))}
	for _, connection := range busy {
		must(connection.Read(make([]byte, 1)))
	}
	third := s.dial(requestText("zarr.json"))
	must(0, third.SetReadDeadline(time.Now().Add(2*soon)))
	if _, err := third.Read(make([]byte, 1)); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatalf("a third client was let in: %v", err)
	}
	busy[0].Close()
	must(0, third.SetReadDeadline(time.Now().Add(time.Minute)))
	must(third.Read(make([]byte, 1)))

	// One that is idle makes way.
	s.get(200, "zarr.json")
	wantEnd(t, "the idle client", third)

	// One that never pauses is asked to leave.
	var other sync.WaitGroup
	defer other.Wait()
	other.Go(func() { must(s.dial(requestText("zarr.json")).Read(make([]byte, 1))) })
	harness.Eventually(t, "a reply that ends its connection", func() bool { return s.get(200, "zarr.json").last })
}

func TestAListingThatFailsMidwayIsNoWholePage(t *testing.T) {
	t.Parallel()
	s := serve(t, endless(t))
	// In HTTP/1.0, which proxies often speak, a page ends where its connection does.
	client := s.dial("GET /" + token + "/c/ HTTP/1.0\r\n\r\n")
	must(client.Read(make([]byte, 1)))
	s.files.Close()
	if _, err := io.Copy(io.Discard, client); !errors.Is(err, syscall.ECONNRESET) {
		t.Errorf("the page ended with %v", err)
	}
}
