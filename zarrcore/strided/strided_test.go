package strided

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

func randomBytes(r *rand.Rand, n int) []byte {
	data := make([]byte, n)
	for i := range data {
		data[i] = byte(r.Uint32())
	}
	return data
}

func randomBox(r *rand.Rand) (shape []int64, itemSize int) {
	rank := r.IntN(11)
	longest := []int{1, 700, 150, 26, 10, 6, 4, 3, 3, 3, 2}[rank]
	for range rank {
		shape = append(shape, int64(1+r.IntN(longest)))
	}
	return shape, []int{1, 2, 3, 4, 4, 8, 8, 12, 16, 20, 70}[r.IntN(11)]
}

// randomLayout places a box with its axes in any order, and sometimes with gaps. The size is the least that holds it.
func randomLayout(r *rand.Rand, shape []int64, itemSize int) (strides []int64, size int) {
	order := r.Perm(len(shape))
	if r.IntN(2) == 0 {
		slices.Sort(order)
	}
	strides, size = make([]int64, len(shape)), itemSize
	stride := int64(itemSize)
	for _, axis := range slices.Backward(order) {
		if r.IntN(4) == 0 {
			stride += int64(r.IntN(9))
		}
		strides[axis] = stride
		size += int((shape[axis] - 1) * stride)
		stride *= shape[axis]
	}
	return strides, size
}

func copyItemByItem(dst, src []byte, shape, dstStrides, srcStrides []int64, itemSize int) {
	if len(shape) == 0 {
		copy(dst, src[:itemSize])
		return
	}
	for i := range shape[0] {
		copyItemByItem(dst[i*dstStrides[0]:], src[i*srcStrides[0]:], shape[1:], dstStrides[1:], srcStrides[1:], itemSize)
	}
}

const guard = 80

func TestCopyMatchesItemByItem(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 3000 {
		shape, itemSize := randomBox(r)
		dstStrides, dstSize := randomLayout(r, shape, itemSize)
		srcStrides, srcSize := randomLayout(r, shape, itemSize)
		if len(shape) > 0 && r.IntN(10) == 0 {
			srcStrides[r.IntN(len(shape))] = 0
		}
		src, got, want := randomBytes(r, srcSize), make([]byte, dstSize+guard), make([]byte, dstSize+guard)
		Copy(got[:dstSize], src, shape, dstStrides, srcStrides, itemSize)
		copyItemByItem(want, src, shape, dstStrides, srcStrides, itemSize)
		if !bytes.Equal(got, want) {
			t.Fatalf("shape %v, items of %d, strides %v from %v", shape, itemSize, dstStrides, srcStrides)
		}
	}
}

func TestFillMatchesItemByItem(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for i := range 1000 {
		shape, itemSize := randomBox(r)
		strides, size := randomLayout(r, shape, itemSize)
		item, got := randomBytes(r, itemSize), bytes.Repeat([]byte{7}, size+guard)
		if i%4 == 0 {
			clear(item)
		}
		want := slices.Clone(got)
		Fill(got[:size], shape, strides, item)
		copyItemByItem(want, item, shape, strides, make([]int64, len(shape)), itemSize)
		if !bytes.Equal(got, want) {
			t.Fatalf("shape %v, items of %d, strides %v", shape, itemSize, strides)
		}
	}
}

func TestAnEmptyBoxTouchesNothing(t *testing.T) {
	dst := []byte{1, 2}
	Copy(dst, nil, []int64{2, 0}, []int64{1, 1}, []int64{1, 1}, 1)
	Fill(dst, []int64{0}, []int64{1}, []byte{9})
	if !bytes.Equal(dst, []byte{1, 2}) {
		t.Errorf("got %v", dst)
	}
}

func TestABoxPastItsBufferPanics(t *testing.T) {
	for _, sizes := range [][2]int{{23, 24}, {24, 23}, {0, 24}} {
		func() {
			defer func() {
				if recover() == nil {
					t.Errorf("no panic for buffers of %v", sizes)
				}
			}()
			Copy(make([]byte, sizes[0], 64), make([]byte, sizes[1], 64), []int64{2, 3}, []int64{12, 4}, []int64{4, 8}, 4)
		}()
	}
}

func TestSwap(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	for _, width := range []int{2, 4, 8, 16} {
		for count := range 70 {
			src := randomBytes(r, count*width)
			want := slices.Clone(src)
			for unit := range slices.Chunk(want, width) {
				slices.Reverse(unit)
			}
			got := make([]byte, len(src))
			Swap(got, src, width)
			Swap(src, src, width)
			if !bytes.Equal(got, want) || !bytes.Equal(src, want) {
				t.Fatalf("%d units of %d", count, width)
			}
		}
	}
}

func TestElements(t *testing.T) {
	for _, c := range []struct {
		shape []int64
		n     int64
		ok    bool
	}{
		{nil, 1, true},
		{[]int64{3, 5}, 15, true},
		{[]int64{1 << 62, 2}, 0, false},
		{[]int64{1 << 62, 1 << 62, 0}, 0, true},
		{[]int64{0, -1}, 0, false},
	} {
		if n, ok := Elements(c.shape); n != c.n || ok != c.ok {
			t.Errorf("%v: got %d, %v", c.shape, n, ok)
		}
	}
}

func benchmarkCopy(b *testing.B, name string, shape, dstStrides, srcStrides []int64, itemSize int) {
	b.Run(name, func(b *testing.B) {
		dst, src := bytes.Repeat([]byte{1}, 16<<20), bytes.Repeat([]byte{2}, 16<<20)
		n, _ := Elements(shape)
		b.SetBytes(n * int64(itemSize))
		b.ReportAllocs()
		for b.Loop() {
			Copy(dst, src, shape, dstStrides, srcStrides, itemSize)
		}
	})
}

func BenchmarkCopy(b *testing.B) {
	for _, row := range []int64{64, 256, 400} {
		benchmarkCopy(b, fmt.Sprint("rows of ", row), []int64{1, 32, row / 2}, []int64{2000000, 2000, 2}, []int64{32 * row, row, 2}, 2)
	}
	benchmarkCopy(b, "gather", []int64{4096}, []int64{4}, []int64{40}, 4)
	benchmarkCopy(b, "scatter", []int64{4096}, []int64{40}, []int64{4}, 4)
	benchmarkCopy(b, "interleave channels", []int64{1 << 18, 3}, []int64{3, 1}, []int64{1, 1 << 18}, 1)
	benchmarkCopy(b, "reverse a cube", []int64{64, 64, 64}, []int64{16384, 256, 4}, []int64{4, 256, 16384}, 4)
	for _, size := range []int64{1, 2, 4, 8, 16} {
		for _, edge := range []int64{1000, 1024} {
			name := fmt.Sprintf("transpose %d items of %d", edge, size)
			benchmarkCopy(b, name, []int64{edge, edge}, []int64{edge * size, size}, []int64{size, edge * size}, int(size))
		}
	}
}

func BenchmarkSwap(b *testing.B) {
	data := make([]byte, 256<<10)
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		Swap(data, data, 8)
	}
}

func BenchmarkFill(b *testing.B) {
	data, item := make([]byte, 256<<10), []byte{0, 0, 0xc0, 0x7f}
	b.SetBytes(512 * 400)
	for b.Loop() {
		Fill(data, []int64{512, 100}, []int64{512, 4}, item)
	}
}
