package reference

import (
	"context"
	"testing"
	"time"

	"github.com/zarrfs/zarrfs/internal/allowance"
	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/store/storetest"
)

// behindCache gives a copy that is cut short until it is asked for a reload, and dates its objects.
type behindCache struct {
	*storetest.Memory
	written time.Time
	damaged bool
}

func (b behindCache) Remote() bool { return true }

func (b behindCache) Get(ctx context.Context, key string, request store.Request) ([]byte, store.Info, error) {
	data, info, err := b.Memory.Get(ctx, key, request)
	if b.damaged && !request.Reload {
		clear(data[len(data)/2:])
	}
	info.Written = b.written
	return data, info, err
}

func TestADamagedCopyOfAReferenceFileIsFetchedAgain(t *testing.T) {
	files := storetest.NewMemory()
	files.Put("refs.json", []byte(`{"a": "text"}`))
	s, err := OpenJSON(t.Context(), behindCache{Memory: files, damaged: true}, "refs.json", within(files))
	if err != nil {
		t.Fatal(err)
	}
	wantContent(t, s, "a", "text")
}

func TestAKeyIsAsNewAsItsReferenceOrItsTarget(t *testing.T) {
	files := storetest.NewMemory()
	files.Put("refs.json", []byte(`{"inline": "text", "range": ["refs.json", 0, 1]}`))
	early, late := time.Unix(1, 0), time.Unix(2, 0)
	for _, c := range [][3]time.Time{{early, late, late}, {late, early, late}, {late, {}, {}}, {{}, late, {}}} {
		s, err := OpenJSON(t.Context(), behindCache{Memory: files, written: c[0]}, "refs.json", within(behindCache{Memory: files, written: c[1]}))
		if err != nil {
			t.Fatal(err)
		}
		for key, want := range map[string]time.Time{"inline": c[0], "range": c[2]} {
			if _, info, err := s.Get(t.Context(), key, store.Request{}); err != nil || !info.Written.Equal(want) {
				t.Errorf("%s under %v: got %v, %v", key, c, info.Written, err)
			}
		}
	}
}

func TestAReferenceFileIsChargedToTheBudget(t *testing.T) {
	const count = 20_000
	files, budget := storetest.NewMemory(), allowance.New(64<<20, 1)
	files.Put("refs.json", manyReferences(count))
	s, err := OpenJSON(allowance.NewContext(t.Context(), budget), files, "refs.json", within(files))
	if err != nil {
		t.Fatal(err)
	}
	if each := (budget.Memory - budget.ChunkBytes()) / count; each < 50 || each > 80 {
		t.Errorf("a reference is charged %d bytes", each)
	}
	wantContent(t, s, ".zgroup", "{}")
}
