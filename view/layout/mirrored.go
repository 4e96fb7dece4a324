package layout

import (
	"slices"
	"unsafe"

	"github.com/zarrfs/zarrfs/zarrcore"
)

// Mirrored reverses one axis of row-major elements: the layout is taken as groups of count blocks of a size, and the
// blocks of each group come in reverse order.
func Mirrored(l Layout, count, size int64) Layout {
	if count <= 1 || l.Size() < 0 {
		return l
	}
	return &mirrored{l, count, size}
}

type mirrored struct {
	Layout
	count, size int64
}

// Gather reads as many whole groups or blocks at once as it can, and reverses them in place.
func (m *mirrored) Gather(b *zarrcore.Batch, dst []byte, offset int64) error {
	group := m.count * m.size
	for len(dst) > 0 {
		start, block, skip := offset-offset%group, offset%group/m.size, offset%m.size
		length := int64(len(dst))
		var from, n, reversed int64
		switch blocks := min(length/m.size, m.count-block); {
		case offset == start && length >= group:
			from, n, reversed = start, length-length%group, group
		case skip == 0 && blocks > 1:
			from, n, reversed = start+(m.count-block-blocks)*m.size, blocks*m.size, blocks*m.size
		default:
			from, n = start+(m.count-1-block)*m.size+skip, min(length, m.size-skip)
		}
		part := dst[:n]
		if err := m.Layout.Gather(b, part, from); err != nil {
			return err
		}
		if reversed > 0 {
			b.After(func() {
				for run := range slices.Chunk(part, int(reversed)) {
					reverseBlocks(run, int(m.size))
				}
			})
		}
		dst, offset = dst[n:], offset+n
	}
	return nil
}

func reverseBlocks(run []byte, size int) {
	switch size {
	case 1:
		slices.Reverse(run)
	case 2:
		reverseItems[[2]byte](run)
	case 4:
		reverseItems[[4]byte](run)
	case 8:
		reverseItems[[8]byte](run)
	default:
		var spare [1024]byte
		for low, high := 0, len(run)-size; low < high; low, high = low+size, high-size {
			for done := 0; done < size; done += len(spare) {
				n := copy(spare[:], run[low+done:low+size])
				copy(run[low+done:], run[high+done:][:n])
				copy(run[high+done:], spare[:n])
			}
		}
	}
}

func reverseItems[Item [2]byte | [4]byte | [8]byte](run []byte) {
	var item Item
	slices.Reverse(unsafe.Slice((*Item)(unsafe.Pointer(&run[0])), len(run)/len(item)))
}
