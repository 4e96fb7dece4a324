package reference

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/store/storetest"
)

// spacedChunks is a store whose keys "0", "1" and so on point into one target of noise.
type spacedChunks struct {
	store.Store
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
	references := map[string][]any{}
	for i := range count {
		references[strconv.Itoa(i)] = []any{"target", i * stride, length}
	}
	document, err := json.Marshal(references)
	if err != nil {
		t.Fatal(err)
	}
	holder := storetest.NewMemory()
	holder.Put("refs.json", document)
	if c.Store, err = OpenJSON(t.Context(), holder, "refs.json", within(c.server)); err != nil {
		t.Fatal(err)
	}
	return c
}

func (c spacedChunks) check(ctx context.Context, i int) error {
	got, _, err := c.Get(ctx, strconv.Itoa(i), store.Request{})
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
			if info, err := chunks.Stat(t.Context(), strconv.Itoa(i)); err != nil || info.Size != 10 {
				t.Fatal(info, err)
			}
		}
		if got := chunks.server.Counters.Requests.Load(); got != 1 {
			t.Errorf("%d requests, want 1", got)
		}
	})
}
