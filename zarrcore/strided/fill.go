package strided

import "unsafe"

// Fill sets every item of a box in dst, which begins at the box's first item.
func Fill(dst []byte, shape, dstStrides []int64, item []byte) {
	var onStack [usualRank]axis
	axes, run := simplify(onStack[:0], shape, dstStrides, dstStrides, len(item))
	if run == 0 {
		return
	}
	checkBounds(axes, run, len(dst), len(dst))
	Repeat(dst[:run], item)
	// Every other run is a copy of the first.
	for i := range axes {
		axes[i].src = 0
	}
	switch first := unsafe.Pointer(&dst[0]); len(axes) {
	case 0:
	case 1:
		copyPlane(first, first, axis{count: 1}, axes[0], run)
	default:
		copyPlanes(first, first, axes, run, false)
	}
}

// Repeat fills dst with copies of an item.
func Repeat(dst, item []byte) {
	if allZero(item) {
		clear(dst)
		return
	}
	// The pattern doubles only while it fits the first-level cache.
	const longPattern = 8 << 10
	pattern := copy(dst, item)
	for done := pattern; done < len(dst); {
		done += copy(dst[done:], dst[:pattern])
		if pattern < longPattern {
			pattern = done
		}
	}
}

func allZero(item []byte) bool {
	for _, b := range item {
		if b != 0 {
			return false
		}
	}
	return true
}
