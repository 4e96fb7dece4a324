package strided

import "unsafe"

// Copy copies a box of items from src to dst, which must not overlap. Both begin at the box's first item.
// It panics if the box reaches past either buffer.
func Copy(dst, src []byte, shape, dstStrides, srcStrides []int64, itemSize int) {
	var onStack [usualRank]axis
	axes, run := simplify(onStack[:0], shape, dstStrides, srcStrides, itemSize)
	if run == 0 {
		return
	}
	checkBounds(axes, run, len(dst), len(src))
	if len(axes) == 0 {
		copy(dst[:run], src)
		return
	}
	to, from := unsafe.Pointer(&dst[0]), unsafe.Pointer(&src[0])
	if len(axes) == 1 {
		copyPlane(to, from, axis{count: 1}, axes[0], run)
		return
	}
	copyPlanes(to, from, axes, run, run < cacheLine && pairForTransposing(axes))
}

const cacheLine = 64

// pairForTransposing reports whether src is denser along some outer axis than along the innermost.
// If so it moves that axis next to the innermost, so that the two can be walked in tiles.
func pairForTransposing(axes []axis) bool {
	last := len(axes) - 1
	densest := last
	for i, a := range axes {
		if a.src < axes[densest].src && a.src != 0 {
			densest = i
		}
	}
	if densest == last {
		return false
	}
	moved := axes[densest]
	copy(axes[densest:], axes[densest+1:last])
	axes[last-1] = moved
	return true
}

// copyPlanes walks all but the last two axes.
func copyPlanes(dst, src unsafe.Pointer, axes []axis, run int, transposing bool) {
	switch {
	case len(axes) > 2:
		a := axes[0]
		for i := range a.count {
			copyPlanes(unsafe.Add(dst, i*a.dst), unsafe.Add(src, i*a.src), axes[1:], run, transposing)
		}
	case transposing:
		transposePlane(dst, src, axes[0], axes[1], run)
	default:
		copyPlane(dst, src, axes[0], axes[1], run)
	}
}

// copyPlane copies runs along two axes, in order.
func copyPlane(dst, src unsafe.Pointer, outer, inner axis, run int) {
	switch run {
	case 1:
		copyItems[uint8](dst, src, outer, inner)
	case 2:
		copyItems[uint16](dst, src, outer, inner)
	case 4:
		copyItems[uint32](dst, src, outer, inner)
	case 8:
		copyItems[uint64](dst, src, outer, inner)
	case 16:
		copyItems[[2]uint64](dst, src, outer, inner)
	default:
		for i := range outer.count {
			copyRows(unsafe.Add(dst, i*outer.dst), unsafe.Add(src, i*outer.src), inner, run)
		}
	}
}

func copyItems[T any](dst, src unsafe.Pointer, outer, inner axis) {
	for i := range outer.count {
		to, from := i*outer.dst, i*outer.src
		for range inner.count {
			*(*T)(unsafe.Add(dst, to)) = *(*T)(unsafe.Add(src, from))
			to += inner.dst
			from += inner.src
		}
	}
}

func copyRowsPortable(dst, src unsafe.Pointer, rows axis, run int) {
	for i := range rows.count {
		copy(bytesAt(dst, i*rows.dst, run), bytesAt(src, i*rows.src, run))
	}
}

func bytesAt(base unsafe.Pointer, offset, length int) []byte {
	return unsafe.Slice((*byte)(unsafe.Add(base, offset)), length)
}
