package layout_test

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/zarrfs/zarrfs/view/layout"
	"github.com/zarrfs/zarrfs/zarrcore"
)

func TestAnyRangeOfMirroredAxes(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 200 {
		size, columns, rows := []int{1, 2, 4, 8, 3, 1500}[random.IntN(6)], 1+random.IntN(5), 1+random.IntN(5)
		content := make([]byte, 3*rows*columns*size)
		for i := range content {
			content[i] = byte(random.Uint32())
		}
		// With both its axes reversed, a plane has all its elements in reverse order.
		var want []byte
		for plane := range slices.Chunk(content, rows*columns*size) {
			for _, element := range slices.Backward(slices.Collect(slices.Chunk(plane, size))) {
				want = append(want, element...)
			}
		}
		l := layout.Mirrored(layout.Mirrored(layout.Bytes(content), int64(columns), int64(size)), int64(rows), int64(columns*size))
		offset := random.IntN(len(content))
		got := make([]byte, 1+random.IntN(len(content)-offset))
		if err := layout.ReadAt(zarrcore.NewReading(t.Context()), l, got, int64(offset)); err != nil || !bytes.HasPrefix(want[offset:], got) {
			t.Fatalf("%d bytes at %d of %d by %d elements of %d bytes differ: %v", len(got), offset, rows, columns, size, err)
		}
	}
}
