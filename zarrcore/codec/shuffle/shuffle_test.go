package shuffle

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

// checkUndo shuffles random items one unit of bits at a time, with a remainder after them, and undoes that.
func checkUndo(t *testing.T, undo func(dst, src []byte, itemSize int), unit int, counts []int) {
	t.Helper()
	random := rand.NewChaCha8([32]byte{})
	for _, size := range []int{1, 2, 3, 4, 5, 8, 12, 16, 17, 70} {
		for _, count := range counts {
			want := make([]byte, count*size+size/2)
			_, _ = random.Read(want)
			shuffled := append(make([]byte, count*size), want[count*size:]...)
			for bit := range 8 * size * count {
				item, within := bit/(8*size), bit%(8*size)
				to := (within/unit*count+item)*unit + within%unit
				shuffled[to/8] |= want[bit/8] >> (bit % 8) & 1 << (to % 8)
			}
			want = slices.Concat(want, make([]byte, 300)) // nothing may be written there
			got := make([]byte, len(want))
			if undo(got, shuffled, size); !bytes.Equal(got, want) {
				t.Fatalf("%d items of %d", count, size)
			}
		}
	}
}

func TestUndoBytes(t *testing.T) { checkUndo(t, UndoBytes, 8, []int{0, 1, 31, 32, 33, 100, 2100}) }

func TestUndoBits(t *testing.T) { checkUndo(t, UndoBits, 1, []int{0, 8, 248, 256, 264, 1000, 17000}) }

func benchmarkUndo(b *testing.B, undo func(dst, src []byte, itemSize int)) {
	for _, size := range []int{1, 2, 4, 8, 16} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			dst, src := make([]byte, 64<<10), make([]byte, 64<<10)
			b.SetBytes(int64(len(dst)))
			b.ReportAllocs()
			for b.Loop() {
				undo(dst, src, size)
			}
		})
	}
}

func BenchmarkUndoBytes(b *testing.B) { benchmarkUndo(b, UndoBytes) }

func BenchmarkUndoBits(b *testing.B) { benchmarkUndo(b, UndoBits) }
