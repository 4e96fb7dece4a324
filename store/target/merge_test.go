package target

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/store/storetest"
)

// spacedChunks are references, numbered from 0, that point into one target of noise.
type spacedChunks struct {
	*Reader
	server         *storetest.Memory
	content        []byte
	length, stride int
}

func newSpacedChunks(t *testing.T, remote bool, count, length, stride int) spacedChunks {
	t.Helper()
	c := spacedChunks{server: storetest.NewMemory(), content: make([]byte, count*stride), length: length, stride: stride}
	_, _ = rand.NewChaCha8([32]byte{}).Read(c.content)
	c.server.IsRemote = remote
	c.server.Put("target", c.content)
	c.Reader = NewReader(func(_ context.Context, url string) (Object, error) { return Object{Store: c.server, Key: url}, nil })
	return c
}

func (c spacedChunks) reference(i int) Reference {
	return Reference{URL: "target", Offset: int64(i * c.stride), Length: int64(c.length)}
}

func (c spacedChunks) check(ctx context.Context, i int) error {
	got, _, err := c.Get(ctx, c.reference(i), store.Request{})
	if err == nil && !bytes.Equal(got, c.content[i*c.stride:][:c.length]) {
		return errors.New("wrong bytes")
	}
	return err
}

func TestNeighboursShareRequests(t *testing.T) {
	const count = 32
	for name, c := range map[string]struct {
		remote         bool
		length, stride int
		requests       int64
	}{
		"adjacent":   {true, 1000, 1000, 1},
		"small gaps": {true, 1000, 1020, 1},
		"far apart":  {true, 1000, 20_000, count},
		"capped":     {true, 512 << 10, 512 << 10, 2},
		"local":      {false, 1000, 1000, count},
	} {
		synctest.Test(t, func(t *testing.T) {
			chunks := newSpacedChunks(t, c.remote, count, c.length, c.stride)
			var readers sync.WaitGroup
			for i := range count {
				readers.Go(func() {
					if err := chunks.check(t.Context(), i); err != nil {
						t.Errorf("%s: chunk %d: %v", name, i, err)
					}
				})
			}
			readers.Wait()
			if got := chunks.server.Counters.Requests.Load(); got != c.requests {
				t.Errorf("%s: %d requests, want %d", name, got, c.requests)
			}
		})
	}
}

func TestMergedReadsFailAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		chunks := newSpacedChunks(t, true, 3, 100, 100)
		chunks.server.Put("target", chunks.content[:250])
		impatient, cancel := context.WithTimeout(t.Context(), gatherWindow/2)
		defer cancel()
		var left, served, cut error
		var readers sync.WaitGroup
		readers.Go(func() { left = chunks.check(impatient, 0) })
		readers.Go(func() { served = chunks.check(t.Context(), 1) })
		readers.Go(func() { cut = chunks.check(t.Context(), 2) })
		readers.Wait()
		if !errors.Is(left, context.DeadlineExceeded) || served != nil || cut == nil {
			t.Errorf("the reader that left got %v, the sound chunk %v, the cut one %v", left, served, cut)
		}
	})
}

func TestKeysOfOneTargetShareAStat(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		chunks := newSpacedChunks(t, true, 50, 10, 10)
		for i := range 50 {
			if info, err := chunks.Stat(t.Context(), chunks.reference(i)); err != nil || info.Size != 10 {
				t.Fatal(info, err)
			}
		}
		if got := chunks.server.Counters.Requests.Load(); got != 1 {
			t.Errorf("%d requests, want 1", got)
		}
	})
}

// stalled never answers, and reports what it was asked when a request ends.
type stalled struct {
	store.Store
	ended chan store.Request
}

func (s stalled) Remote() bool { return true }

func (s stalled) Get(ctx context.Context, _ string, request store.Request) ([]byte, store.Info, error) {
	<-ctx.Done()
	s.ended <- request
	return nil, store.Info{}, ctx.Err()
}

func TestAMergedRequestEndsWithItsLastReader(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := stalled{ended: make(chan store.Request, 3)}
		reader := NewReader(func(context.Context, string) (Object, error) { return Object{Store: server}, nil })
		start := time.Now()
		for i, reload := range []bool{false, false, true} {
			go func() {
				ctx, cancel := context.WithTimeout(t.Context(), time.Duration(i+1)*time.Second)
				defer cancel()
				_, _, _ = reader.Get(ctx, Reference{URL: "target", Offset: int64(10 * i), Length: 10}, store.Request{Reload: reload})
			}()
		}
		if merged := <-server.ended; merged.Length != 20 || time.Since(start) != 2*time.Second {
			t.Errorf("a request for %d bytes ended after %v, want 20 after 2s", merged.Length, time.Since(start))
		}
		if alone := <-server.ended; alone.Length != 10 || !alone.Reload {
			t.Errorf("the reload was sent as %+v", alone)
		}
	})
}
