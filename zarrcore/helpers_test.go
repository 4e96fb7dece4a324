package zarrcore_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/store/storetest"
	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/internal/load"
	"github.com/zarrfs/zarrfs/zarrcore/internal/readahead"
	"github.com/zarrfs/zarrfs/zarrcore/tree"
	"github.com/zarrfs/zarrfs/zarrcore/zarrtest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// failer is what testing.T and rapid.T have in common.
type failer interface {
	Helper()
	Cleanup(func())
	Fatalf(format string, args ...any)
}

// setup is how a fixture differs from a local store under default thresholds.
type setup struct {
	zarrcore.Options
	remote, weak bool
	loading      *load.Config
	predicting   *readahead.Config
}

var remote = setup{remote: true}

func (s setup) withTTL(ttl time.Duration) setup {
	s.TTL = func(bool) time.Duration { return ttl }
	return s
}

// request is one Get of a chunk or shard.
type request struct {
	store.Request
	ctx context.Context //nolint:containedctx // hooks wait for its end
	key string
}

// fixture is an array in a store whose replies a test can hold up, fail or alter.
type fixture struct {
	*storetest.Memory
	engine *zarrcore.Engine
	node   *tree.Node

	before atomic.Pointer[func(request) error]
	after  atomic.Pointer[func(request, []byte)]

	mu       sync.Mutex
	written  map[string]time.Time
	requests []request
	stats    int // of chunks and shards
}

func isChunk(key string) bool { return !strings.Contains(key, "zarr") && !strings.Contains(key, ".z") }

func (f *fixture) Put(key string, data []byte) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.written[key] = time.Now()
	f.Memory.Put(key, data)
}

func (f *fixture) Get(ctx context.Context, key string, r store.Request) ([]byte, store.Info, error) {
	if !isChunk(key) {
		return f.Memory.Get(ctx, key, r)
	}
	f.mu.Lock()
	f.requests = append(f.requests, request{r, ctx, key})
	f.mu.Unlock()
	if hook := f.before.Load(); hook != nil {
		if err := (*hook)(request{r, ctx, key}); err != nil {
			return nil, store.Info{}, err
		}
	}
	data, info, err := f.Memory.Get(ctx, key, r)
	if hook := f.after.Load(); hook != nil {
		(*hook)(request{r, ctx, key}, data)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	info.Written = f.written[key]
	return data, info, err
}

func (f *fixture) Stat(ctx context.Context, key string) (store.Info, error) {
	if isChunk(key) {
		f.mu.Lock()
		f.stats++
		f.mu.Unlock()
	}
	return f.Memory.Stat(ctx, key)
}

func (f *fixture) intercept(hook func(request) error) { f.before.Store(&hook) }

func (f *fixture) alter(hook func(request, []byte)) { f.after.Store(&hook) }

// asked returns the keys of the chunks and shards that have been requested, once all work in a bubble has come to rest.
func (f *fixture) asked() (keys []string) {
	synctest.Wait()
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, r := range f.requests {
		keys = append(keys, r.key)
	}
	return keys
}

func (f *fixture) timesAsked(key string) int {
	return len(slices.DeleteFunc(f.asked(), func(other string) bool { return other != key }))
}

func open(t failer, a zarrtest.Array, s setup) *fixture {
	t.Helper()
	loading, predicting := load.Defaults, readahead.Defaults
	if s.loading != nil {
		loading = *s.loading
	}
	if s.predicting != nil {
		predicting = *s.predicting
	}
	s.Processors = 2
	f := &fixture{Memory: storetest.NewMemory(), engine: zarrcore.NewEngineWith(s.Options, loading, predicting), written: map[string]time.Time{}}
	t.Cleanup(f.engine.Close)
	f.IsRemote, f.IsWeak = s.remote, s.weak
	a.Write(f.Put, "")
	for key := range f.written {
		f.written[key] = time.Now().Add(-time.Hour)
	}
	f.node = f.find(t, "")
	f.Counters.Requests.Store(0)
	f.Counters.Bytes.Store(0)
	return f
}

func (f *fixture) find(t failer, path string) *tree.Node {
	t.Helper()
	node, err := tree.New(f, f.engine).Node(context.Background(), path)
	if err != nil || node.Err != nil {
		t.Fatalf("opening: %v %+v", err, node)
	}
	return node
}

// bubble runs a test on a fake clock, in which synctest.Wait returns once all work has come to rest.
func bubble(t *testing.T, a zarrtest.Array, s setup, test func(*testing.T, *fixture)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { test(t, open(t, a, s)) })
}

func newReader() *zarrcore.Reader { return zarrcore.NewReader(zarrcore.NewReadSet()) }

func read(r *zarrcore.Reading, a *zarrcore.Array, box zarrcore.Box) ([]byte, error) {
	data := make([]byte, 4*box.Elements())
	return data, r.Read(a, box, data)
}

// read is that of a new reader.
func (f *fixture) read(box zarrcore.Box) ([]byte, error) {
	return read(zarrcore.NewReading(context.Background()), f.node.Array, box)
}

// expect checks a box against what the writer says that it holds.
func (f *fixture) expect(t failer, a zarrtest.Array, box zarrcore.Box) {
	t.Helper()
	if got, err := f.read(box); err != nil || !bytes.Equal(got, naive(box, a.At)) {
		t.Fatalf("box %v: wrong bytes, or %v", box, err)
	}
}

// begin starts a read, and lets it come to rest or to its end.
func begin(r *zarrcore.Reading, a *zarrcore.Array, box zarrcore.Box) <-chan error {
	done := make(chan error, 1)
	go func() {
		_, err := read(r, a, box)
		done <- err
	}()
	synctest.Wait()
	return done
}

// stall holds a request until it is cancelled.
func stall(r request) error {
	<-r.ctx.Done()
	return r.ctx.Err()
}

func naive(box zarrcore.Box, at func([]int64) uint32) (data []byte) {
	zarrtest.Points(box.Count, func(point []int64) {
		for axis := range point {
			point[axis] += box.Start[axis]
		}
		data = binary.LittleEndian.AppendUint32(data, at(point))
	})
	return data
}

// stream reads an array in row-major order, so many elements at a time.
func stream(t failer, a *zarrcore.Array, step int64) []byte {
	t.Helper()
	reader := newReader()
	defer reader.Close()
	return streamTo(t, reader, a, step, zarrcore.Whole(a.Shape).Elements())
}

func streamTo(t failer, reader *zarrcore.Reader, a *zarrcore.Array, step, end int64) []byte {
	t.Helper()
	data := make([]byte, 4*end)
	for from := int64(0); from < end; from += step {
		to := min(end, from+step)
		err := reader.Reading(context.Background()).Gather(4*(to-from), func(b *zarrcore.Batch) error {
			rest := data[4*from:]
			for box := range zarrcore.Boxes(a.Shape, from, to) {
				if err := b.Read(a, box, rest[:4*box.Elements()]); err != nil {
					return err
				}
				rest = rest[4*box.Elements():]
			}
			return nil
		})
		if err != nil {
			t.Fatalf("from element %d: %v", from, err)
		}
	}
	return data
}

func line(start, count int64) zarrcore.Box {
	return zarrcore.Box{Start: []int64{start}, Count: []int64{count}}
}

var (
	simple  = zarrtest.Array{Shape: []int64{200}, Chunk: []int64{10}}
	sharded = zarrtest.Array{Shape: []int64{200}, Chunk: []int64{100}, SubChunks: [][]int64{{10}}}
	// long has 5,000 chunks.
	long = zarrtest.Array{Shape: []int64{10_000}, Chunk: []int64{2}}
)
