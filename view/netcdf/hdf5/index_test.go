package hdf5

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/zarrfs/zarrfs/view/layout"
	"github.com/zarrfs/zarrfs/zarrcore"
)

// search finds a chunk as the HDF5 library does: in the child whose keys enclose its position.
func search(t *testing.T, tree layout.Layout, start []int64) (address int64) {
	t.Helper()
	keySize := 8 + 8*(len(start)+1)
	node := make([]byte, 24+65*keySize+64*8)
	key := func(i int) []int64 {
		position := make([]int64, len(start))
		for axis := range position {
			position[axis] = int64(binary.LittleEndian.Uint64(node[24+i*(keySize+8)+8+8*axis:]))
		}
		return position
	}
	for {
		if err := layout.ReadAt(zarrcore.NewReading(t.Context()), tree, node, address); err != nil || string(node[:4]) != "TREE" {
			t.Fatalf("no node at %d: %v", address, err)
		}
		child, children := 0, int(binary.LittleEndian.Uint16(node[6:]))
		for child < children && slices.Compare(start, key(child+1)) >= 0 {
			child++
		}
		if child == children || node[5] == 0 && !slices.Equal(start, key(child)) {
			t.Fatalf("the chunk at %v is absent", start)
		}
		address = int64(binary.LittleEndian.Uint64(node[24+child*(keySize+8)+keySize:]))
		if node[5] == 0 {
			return address
		}
	}
}

// positions stands in for an array whose items, of 8 bytes an axis, are their own positions.
func positions(box zarrcore.Box) layout.Layout {
	return layout.Records(Bytes(box.Count, 1), int64(8*len(box.Count)), func(dst []byte, i int64) {
		for axis := range slices.Backward(box.Count) {
			binary.LittleEndian.PutUint64(dst[8*axis:], uint64(box.Start[axis]+i%box.Count[axis]))
			i /= box.Count[axis]
		}
	})
}

func TestIndexLeadsToEachChunk(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, c := range []struct{ shape, block, chunk []int64 }{
		{[]int64{1}, []int64{1}, []int64{1}},
		{[]int64{64}, []int64{2}, []int64{1}},
		{[]int64{65}, []int64{2}, []int64{1}},
		{[]int64{64, 64}, []int64{3, 1}, []int64{1, 1}},
		{[]int64{4097 * 3}, []int64{9}, []int64{3}},
		{[]int64{13, 29, 31}, []int64{6, 10, 7}, []int64{2, 10, 7}},
		{[]int64{5, 3, 29, 31}, []int64{2, 2, 10, 7}, []int64{1, 1, 5, 7}},
		{[]int64{1e9, 721, 1440}, []int64{64, 100, 100}, []int64{1, 100, 100}},
	} {
		rank := len(c.shape)
		d := &Dataset{Shape: c.shape, Type: Type{size: 8 * rank}, Chunks: &Chunks{Shape: c.chunk, Block: c.block}}
		tree, content := newIndex(d, &places{}).layout(), d.Chunks.Arrange(c.shape, 8*rank, positions)
		for trial := range 300 {
			element, start, within := make([]int64, rank), make([]int64, rank), int64(0)
			for axis, length := range c.shape {
				if element[axis] = length - 1; trial > 0 {
					element[axis] = random.Int64N(length)
				}
				start[axis] = element[axis] - element[axis]%c.chunk[axis]
				within = within*c.chunk[axis] + element[axis] - start[axis]
			}
			item := make([]byte, 8*rank)
			if err := layout.ReadAt(zarrcore.NewReading(t.Context()), content, item, search(t, tree, start)+within*int64(len(item))); err != nil {
				t.Fatal(err)
			}
			if !slices.Equal(item, buffer{}.u64(element...)) {
				t.Fatalf("%v: element %v reads as %v", c, element, item)
			}
		}
	}
}
