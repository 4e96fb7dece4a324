package network

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/zarrfs/zarrfs/integration/harness"
	"github.com/zarrfs/zarrfs/integration/slowstore"
	"github.com/zarrfs/zarrfs/store/storetest"
	"github.com/zarrfs/zarrfs/zarrcore/zarrtest"
)

func wantEIO(t *testing.T, path string) {
	t.Helper()
	if data, err := os.ReadFile(path); !errors.Is(err, syscall.EIO) {
		t.Errorf("%s gave %d bytes and %v, want EIO", path, len(data), err)
	}
}

func TestEveryByteIsRightUnderFaults(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	chunked := harness.Array{Rows: 512, Columns: 512, ChunkRows: 32, ChunkColumns: 32}
	chunked.Write(t, filepath.Join(dir, "bucket/a.zarr/chunked"))
	harness.WriteGroup(t, filepath.Join(dir, "bucket/a.zarr"))
	sharded := putSharded(storetest.Writer(t, dir), "bucket/a.zarr/sharded/", 1)
	address := serve(t, slowstore.Handler(dir, slowstore.Options{Faults: 0.2}))
	for _, arguments := range [][]string{
		{address + "/bucket/a.zarr"},
		{"--endpoint-url", address, "--no-sign-request", "s3://bucket/a.zarr"},
		{"--endpoint-url", address, "--no-sign-request", "az://bucket/a.zarr"},
	} {
		m := harness.Mount(t, arguments...)
		harness.WantBytes(t, "the chunked array", m.Read(t, "chunked/data.raw"), chunked.Raw())
		harness.WantBytes(t, "the sharded array", m.Read(t, "sharded/data.raw"), sharded)
	}
}

func TestReadsFailWhileTheServerIsDownAndThenRecover(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	values := putSharded(storetest.Writer(t, dir), "a.zarr/", 1)
	listen := func(address string) (*http.Server, string) {
		listener, err := net.Listen("tcp", address)
		must(t, err)
		server := &http.Server{Handler: slowstore.Handler(dir, slowstore.Options{})}
		go func() { _ = server.Serve(listener) }()
		t.Cleanup(func() { _ = server.Close() })
		return server, listener.Addr().String()
	}
	server, address := listen("127.0.0.1:0")
	m := harness.Mount(t, "--timeout", "1s", "http://"+address+"/a.zarr")
	must(t, server.Close())
	wantEIO(t, m.Path("data.raw"))
	if log := m.Log(t); !strings.Contains(log, "c/0") || !strings.Contains(log, "--timeout") {
		t.Errorf("the log names no key and cause:\n%s", log)
	}
	listen(address)
	harness.Eventually(t, "reads to work again", func() bool {
		data, err := os.ReadFile(m.Path("data.raw"))
		if err == nil {
			harness.WantBytes(t, "the array", data, values)
		}
		return err == nil
	})
}

func TestSubChunksAreWholeWhileShardsAreReplaced(t *testing.T) {
	for _, kind := range []string{"local", "http", "cached", "no validator"} {
		t.Run(kind, func(t *testing.T) {
			dir := t.TempDir()
			put := storetest.Writer(t, dir)
			editions := [][]byte{putSharded(put, "a.zarr/", 0), shardedValues(1), shardedValues(2)}
			address := serve(t, slowstore.Handler(dir, slowstore.Options{})) + "/a.zarr"
			undated := serve(t, withoutValidators(dir)) + "/a.zarr"
			m := harness.Mount(t, append([]string{"--ttl", "0s"}, map[string][]string{
				"local": {dir + "/a.zarr"}, "http": {address}, "cached": {"--cache-dir", t.TempDir(), address}, "no validator": {undated},
			}[kind]...)...)

			var done atomic.Bool
			var writer sync.WaitGroup
			defer writer.Wait()
			defer done.Store(true)
			writer.Go(func() {
				for round := 1; !done.Load(); round++ {
					put("a.zarr/c/0", encodeShard(round%len(editions), editions[round%len(editions)]))
				}
			})
			seen := map[int]bool{}
			for read := 0; read < 100 || len(seen) < 2 && read < 5000; read++ {
				position := read * 5 % subChunks
				seen[editionOf(t, m.Read(t, "c", fmt.Sprint(position)), editions, position)] = true
			}
			if len(seen) < 2 {
				t.Error("the mount never showed a change")
			}
		})
	}
}

func withoutValidators(dir string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if data, err := os.ReadFile(filepath.Join(dir, r.URL.Path)); err != nil {
			http.NotFound(w, r)
		} else {
			http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data))
		}
	}
}

func editionOf(t *testing.T, subChunk []byte, editions [][]byte, position int) int {
	for edition, values := range editions {
		if bytes.Equal(subChunk, values[position*subChunkSize:][:subChunkSize]) {
			return edition
		}
	}
	t.Fatalf("sub-chunk %d is of no edition", position)
	return 0
}

// Like a bucket that forbids listing, the server denies whatever it does not have.
func TestDenialIsAbsenceOnlyByChoice(t *testing.T) {
	t.Parallel()
	address := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/a.zarr/zarr.json" {
			_, _ = w.Write(shardedMetadata)
		} else {
			w.WriteHeader(http.StatusForbidden)
		}
	})) + "/a.zarr"
	m := harness.Mount(t, address)
	wantEIO(t, m.Path("c/0"))
	if log := m.Log(t); !strings.Contains(log, "--absent-status 403") {
		t.Errorf("the log suggests no remedy:\n%s", log)
	}
	m = harness.Mount(t, "--absent-status", "403", address)
	harness.WantBytes(t, "an absent chunk", m.Read(t, "c/0"), make([]byte, subChunkSize))
}

func TestGzipChunksThatABucketLabelsAsItsEncodingAreRead(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	array := zarrtest.Array{Shape: []int64{50}, Chunk: []int64{20}, Gzip: true}
	array.Write(storetest.Writer(t, dir), "")
	address := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/c/") {
			w.Header().Set("Content-Encoding", "gzip")
		}
		slowstore.Handler(dir, slowstore.Options{}).ServeHTTP(w, r)
	}))
	harness.WantBytes(t, "the array", harness.Mount(t, address).Read(t, "data.raw"), array.Raw())
}
