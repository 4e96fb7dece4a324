package diskcache

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"go.uber.org/zap"
	"pgregory.net/rapid"

	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/store/storetest"
)

const roomy = 1 << 30

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// mount stands for one more daemon on the same folder.
func mount(t testing.TB, dir string, limit int64, source store.Store) store.Store {
	cache, err := Open(dir, limit, zap.NewNop())
	must(t, err)
	return cache.Wrap(source, "source")
}

// fetched returns the bytes that reading an object takes from the source.
func fetched(t testing.TB, s store.Store, source *storetest.Memory, key string, want []byte) int64 {
	t.Helper()
	source.Counters.Bytes.Store(0)
	storetest.Want(t, s, key, store.Request{}, want)
	return source.Counters.Bytes.Load()
}

func filesIn(t testing.TB, dir string) (paths []string, size int64) {
	must(t, filepath.Walk(filepath.Join(dir, layoutName), func(path string, info fs.FileInfo, err error) error {
		must(t, err)
		if info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has the mode %v", path, info.Mode())
		}
		if !info.IsDir() {
			paths, size = append(paths, path), size+info.Size()
		}
		return nil
	}))
	return paths, size
}

func TestConformance(t *testing.T) {
	source := storetest.NewMemory()
	storetest.Conformance(t, storetest.Subject{Store: mount(t, t.TempDir(), roomy, source), Put: source.Put})
}

func TestAnyRangeOfHeldBytesIsFree(t *testing.T) {
	const base = regionSize - 2*blockSize - 5 // so that ranges cross into another region
	whole := storetest.Noise(1, base+5*blockSize)
	object := whole[base:]
	rapid.Check(t, func(r *rapid.T) {
		dir, source := t.TempDir(), storetest.NewMemory()
		source.Put("x", whole)
		held := make([]bool, len(object))
		for range 8 {
			from := rapid.IntRange(0, len(object)-1).Draw(r, "from")
			to := rapid.IntRange(from+1, len(object)).Draw(r, "to")
			first, last := to, from
			for i := from; i < to; i++ {
				if !held[i] {
					first, last, held[i] = min(first, i), i+1, true
				}
			}
			source.Counters.Bytes.Store(0)
			storetest.Want(t, mount(t, dir, roomy, source), "x", store.Request{Offset: int64(base + from), Length: int64(to - from)}, object[from:to])
			// A range of which the first region holds nothing is fetched whole.
			missedFirstRegion := first == from && base+last >= regionSize
			if got := source.Counters.Bytes.Load(); got != int64(max(last-first, 0)) && (!missedFirstRegion || got != int64(to-from)) {
				r.Fatalf("fetched %d bytes, when those from %d to %d were missing", got, first, last)
			}
		}
	})
}

func TestLargeObjectsAndTheirSuffixesAreHeld(t *testing.T) {
	object := storetest.Noise(1, 2*regionSize+100)
	dir, source := t.TempDir(), storetest.NewMemory()
	source.Put("x", object)
	for _, offset := range []int64{-200, 0} {
		for mounts := range 2 {
			source.Counters.Bytes.Store(0)
			from, _ := store.Request{Offset: offset}.Clip(int64(len(object)))
			storetest.Want(t, mount(t, dir, roomy, source), "x", store.Request{Offset: offset}, object[from:])
			if got := source.Counters.Bytes.Load(); mounts > 0 && got != 0 {
				t.Errorf("from %d, the second mount fetched %d bytes", offset, got)
			}
		}
	}
}

func TestWeakVersionsAndOtherSourcesAreNotServed(t *testing.T) {
	dir, source := t.TempDir(), storetest.NewMemory()
	source.IsWeak = true
	for _, data := range []string{"one", "two"} {
		source.Put("x", []byte(data))
		storetest.Want(t, mount(t, dir, roomy, source), "x", store.Request{}, []byte(data))
	}
	cache, err := Open(dir, roomy, zap.NewNop())
	must(t, err)
	for _, name := range []string{"one", "two"} {
		twin := storetest.NewMemory()
		twin.Put("x", []byte(name))
		storetest.Want(t, cache.Wrap(twin, name), "x", store.Request{}, []byte(name))
	}
}

func TestDamageCostsOneRefetch(t *testing.T) {
	object := storetest.Noise(1, 3*blockSize)
	for name, damage := range map[string]func(path string, data []byte) error{
		"flipped": func(path string, data []byte) error {
			data[len(data)/2] ^= 1
			return os.WriteFile(path, data, 0o600)
		},
		"zeroed":    func(path string, data []byte) error { return os.WriteFile(path, make([]byte, len(data)), 0o600) },
		"truncated": func(path string, data []byte) error { return os.Truncate(path, int64(len(data)-1)) },
		"deleted":   func(path string, _ []byte) error { return os.RemoveAll(filepath.Dir(path)) },
	} {
		t.Run(name, func(t *testing.T) {
			dir, source := t.TempDir(), storetest.NewMemory()
			source.Put("x", object)
			s := mount(t, dir, roomy, source)
			fetched(t, s, source, "x", object)
			paths, _ := filesIn(t, dir)
			for _, path := range paths {
				if data, err := os.ReadFile(path); err == nil {
					must(t, damage(path, data))
				}
			}
			if first, second := fetched(t, s, source, "x", object), fetched(t, s, source, "x", object); first == 0 || second != 0 {
				t.Errorf("fetched %d bytes and then %d", first, second)
			}
		})
	}
}

// garbling is a source whose replies are damaged on the way, unless they are reloaded.
type garbling struct{ store.Store }

func (g garbling) Get(ctx context.Context, key string, request store.Request) ([]byte, store.Info, error) {
	data, info, err := g.Store.Get(ctx, key, request)
	if !request.Reload {
		clear(data)
	}
	return data, info, err
}

func TestAReloadReplacesEveryExtentThatHeldItsBytes(t *testing.T) {
	object := storetest.Noise(1, 2*regionSize)
	dir, source := t.TempDir(), storetest.NewMemory()
	source.Put("x", object)
	s := mount(t, dir, roomy, garbling{source})
	storetest.Want(t, s, "x", store.Request{}, make([]byte, len(object)))
	part, want := store.Request{Offset: regionSize - 10, Length: 20, Reload: true}, object[regionSize-10:][:20]
	storetest.Want(t, s, "x", part, want)
	part.Reload = false
	storetest.Want(t, s, "x", part, want)
}

func TestReadsGoOnWhenNothingCanBeWritten(t *testing.T) {
	dir, source := t.TempDir(), storetest.NewMemory()
	source.Put("x", []byte("data"))
	s := mount(t, dir, roomy, source)
	must(t, os.RemoveAll(filepath.Join(dir, layoutName)))
	must(t, os.WriteFile(filepath.Join(dir, layoutName), nil, 0o600))
	storetest.Want(t, s, "x", store.Request{}, []byte("data"))
}

func TestSeveralDaemonsKeepToTheLimit(t *testing.T) {
	const limit, size = 1 << 20, 50_000
	dir, source := t.TempDir(), storetest.NewMemory()
	must(t, os.WriteFile(filepath.Join(dir, "precious"), nil, 0o600))
	for i := range 100 {
		source.Put(fmt.Sprint(i), storetest.Noise(byte(i), size))
	}
	var daemons sync.WaitGroup
	for daemon := range 3 {
		s := mount(t, dir, limit, source)
		daemons.Go(func() {
			for i := range 200 {
				n := (i*7 + daemon*i) % 100
				storetest.Want(t, s, fmt.Sprint(n), store.Request{}, storetest.Noise(byte(n), size))
			}
		})
	}
	daemons.Wait()
	if _, used := filesIn(t, dir); used > limit || used < limit/4 {
		t.Errorf("the cache holds %d bytes, with a limit of %d", used, limit)
	}
	mount(t, dir, limit/8, source)
	if _, used := filesIn(t, dir); used > limit/8 {
		t.Errorf("the cache holds %d bytes after its limit was lowered", used)
	}
	_, err := os.Stat(filepath.Join(dir, "precious"))
	must(t, err)
}

func TestWhatWasUsedLastStays(t *testing.T) {
	object := storetest.Noise(1, 100_000)
	dir, source := t.TempDir(), storetest.NewMemory()
	s := mount(t, dir, 300_000, source)
	for _, key := range []string{"used", "unused", "new"} {
		source.Put(key, object)
	}
	fetched(t, s, source, "used", object)
	fetched(t, s, source, "unused", object)
	paths, _ := filesIn(t, dir)
	for _, path := range paths {
		must(t, os.Chtimes(path, time.Time{}, time.Now().Add(-time.Hour)))
	}
	fetched(t, s, source, "used", object)
	fetched(t, s, source, "new", object)
	if used, unused := fetched(t, s, source, "used", object), fetched(t, s, source, "unused", object); used != 0 || unused == 0 {
		t.Errorf("fetched %d bytes of the entry in use, and %d of the other", used, unused)
	}
}

func BenchmarkHit(b *testing.B) {
	source := storetest.NewMemory()
	buffer := storetest.Noise(1, 1<<20)
	source.Put("x", buffer)
	s := mount(b, b.TempDir(), roomy, source)
	b.SetBytes(int64(len(buffer)))
	for b.Loop() {
		_, _, err := s.Get(b.Context(), "x", store.Request{Allocate: func(n int) []byte { return buffer[:n] }})
		must(b, err)
	}
}
