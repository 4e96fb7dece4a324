package layout_test

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/zarrfs/zarrfs/internal/allowance"
	"github.com/zarrfs/zarrfs/view/layout"
	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/dtype"
	"github.com/zarrfs/zarrfs/zarrcore/meta"
)

func reading(t *testing.T, budget *allowance.Budget) *zarrcore.Reading {
	return zarrcore.NewReading(allowance.NewContext(t.Context(), budget))
}

func TestRunsAreCutByBytesHoweverTheLengthsAreSpread(t *testing.T) {
	values := slices.Concat(make([]string, 5000), slices.Repeat([]string{strings.Repeat("long", 10_000)}, 200), []string{strings.Repeat("x", 3<<20), "end"})
	count := int64(len(values))
	a := zarrcore.FromStrings(meta.Description{Shape: []int64{count}, ChunkShape: []int64{count}, Type: dtype.Named("string")}, values)
	r := reading(t, allowance.New(0, 3))
	m, err := layout.MeasureRuns(r, count, 2048, 1<<30, func(run *layout.Run, dst []byte) ([]byte, error) {
		held, err := run.Strings(a, zarrcore.Whole(a.Shape), run.From, run.To)
		if size := len(strings.Join(held, "")); size > 1<<20 && len(held) > 1 {
			t.Errorf("a run of %d strings holds %d bytes", len(held), size)
		}
		for _, value := range held {
			dst = append(append(dst, value...), '\n')
		}
		return dst, err
	})
	if err != nil {
		t.Fatal(err)
	}
	got, want := make([]byte, m.Size()-7), strings.Join(values, "\n")+"\n"
	if err := layout.ReadAt(r, m, got, 7); err != nil || string(got) != want[7:] {
		t.Errorf("the text differs: %v", err)
	}
	for _, change := range []string{"END", strings.Repeat("x", 2<<20)} {
		values[count-1] = change
		if err := layout.ReadAt(r, m, got[:2], m.Size()-2); !errors.Is(err, zarrcore.ErrStale) {
			t.Errorf("after a change to %d bytes: %v", len(change), err)
		}
	}
}

// crowd notes how many are at work at once.
type crowd struct{ now, most atomic.Int64 }

func (c *crowd) work() {
	c.most.Store(max(c.most.Load(), c.now.Add(1)))
	time.Sleep(time.Second)
	c.now.Add(-1)
}

func (c *crowd) render(_ *zarrcore.Reading, dst []byte, _ int64) ([]byte, error) {
	c.work()
	return append(dst, "text"...), nil
}

func TestRenderingIsBoundedByProcessorsAndByMemory(t *testing.T) {
	for files, want := range map[int]int64{1: 3, 50: 13} {
		synctest.Test(t, func(t *testing.T) {
			r, c := reading(t, allowance.New(64<<20, 3)), &crowd{}
			var readers sync.WaitGroup
			for range files {
				readers.Go(func() {
					m, err := layout.Measure(r, 10, 1<<20, c.render)
					if err != nil || layout.ReadAt(r, m, make([]byte, 40), 0) != nil {
						t.Error(err)
					}
				})
			}
			if readers.Wait(); c.most.Load() > want || c.most.Load() < 2 {
				t.Errorf("%d files had %d blocks rendered at once, want up to %d", files, c.most.Load(), want)
			}
		})
	}
}

func TestAPartOfALargeElementIsReadAlone(t *testing.T) {
	const size = 8 << 20
	wide, err := dtype.ParseV2(fmt.Sprint("|S", size))
	if err != nil {
		t.Fatal(err)
	}
	data := make([]byte, 2*size)
	copy(data[size-2:], "seam")
	l := layout.Whole(zarrcore.FromBytes(meta.Description{Shape: []int64{2}, ChunkShape: []int64{2}, Type: wide, Fill: data[:size]}, data))
	var before, after runtime.MemStats
	got := make([]byte, 4)
	runtime.ReadMemStats(&before)
	err = layout.ReadAt(zarrcore.NewReading(t.Context()), l, got, size-2)
	if runtime.ReadMemStats(&after); err != nil || string(got) != "seam" || after.TotalAlloc-before.TotalAlloc > size/8 {
		t.Errorf("got %q and %v, for %d bytes of memory", got, err, after.TotalAlloc-before.TotalAlloc)
	}
}

func TestSmallReadsInOrderDoNotRenderABlockEach(t *testing.T) {
	r, renders := reading(t, allowance.New(0, 1)), 0
	m, err := layout.Measure(r, 20, 1<<20, func(_ *zarrcore.Reading, dst []byte, i int64) ([]byte, error) {
		renders++
		return fmt.Appendf(dst, "%0100d", i), nil
	})
	if err != nil {
		t.Fatal(err)
	}
	got := make([]byte, m.Size())
	for offset := int64(0); offset < m.Size(); offset += 8 {
		if err := layout.ReadAt(r, m, got[offset:][:8], offset); err != nil {
			t.Fatal(err)
		}
	}
	if renders > 60 || string(got[1200:1400]) != fmt.Sprintf("%0100d%0100d", 12, 13) {
		t.Errorf("20 blocks were rendered %d times, and give %s", renders, got[1200:1400])
	}
}

func TestAPanicFailsTheMeasuring(t *testing.T) {
	_, err := layout.Measure(reading(t, allowance.New(0, 2)), 4, 1<<20, func(*zarrcore.Reading, []byte, int64) ([]byte, error) { panic("a bug") })
	if err == nil || !strings.Contains(err.Error(), "a bug") {
		t.Errorf("got %v", err)
	}
}
