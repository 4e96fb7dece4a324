package load

import (
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/zarrfs/zarrfs/store/storetest"
	"github.com/zarrfs/zarrfs/zarrcore/meta"
	"github.com/zarrfs/zarrfs/zarrcore/zarrtest"
)

func TestChunksAreDecodedSideBySideOnlyIfTheyFitTheWorkingMemory(t *testing.T) {
	const chunkBytes = 1 << 20
	parsed, err := meta.ParseV3(zarrtest.Array{Shape: []int64{chunkBytes}, Chunk: []int64{chunkBytes / 4}, Zstd: true}.Metadata())
	if err != nil {
		t.Fatal(err)
	}
	for capacity, want := range map[int64]time.Duration{64 * chunkBytes: time.Second, 4 * chunkBytes: 2 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			loader := New(Options{Config: Defaults, Capacity: func() int64 { return capacity }, Processors: 2})
			defer loader.Close()
			a, err := loader.Open(parsed.Array, Location{Store: storetest.NewMemory()}, time.Now(), time.Hour)
			if err != nil {
				t.Fatal(err)
			}
			var decoding sync.WaitGroup
			start := time.Now()
			for chunk := range int64(2) {
				l := &load{array: a, box: a.ObjectBox([]int64{chunk})}
				decoding.Go(func() {
					if err := l.withProcessor(t.Context(), func() error { time.Sleep(time.Second); return nil }); err != nil {
						t.Error(err)
					}
				})
			}
			if decoding.Wait(); time.Since(start) != want {
				t.Errorf("in %d bytes, two chunks of a second each took %v", capacity, time.Since(start))
			}
		})
	}
}
