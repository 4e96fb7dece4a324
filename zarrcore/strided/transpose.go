package strided

import "unsafe"

// tileEdge keeps the cache lines and pages that one tile touches in the first-level caches.
const tileEdge = 32

// transposePlane copies a plane whose outer axis is the denser in src, and whose inner axis is the denser in dst.
func transposePlane(dst, src unsafe.Pointer, outer, inner axis, run int) {
	rows, columns := 0, 0
	if outer.src == run && inner.dst == run {
		rows, columns = transposeBlocks(dst, src, outer, inner, run)
	}
	if rows > 0 && columns < inner.count {
		transposeTiles(unsafe.Add(dst, columns*inner.dst), unsafe.Add(src, columns*inner.src),
			outer.first(rows), inner.first(inner.count-columns), run)
	}
	if rows < outer.count {
		transposeTiles(unsafe.Add(dst, rows*outer.dst), unsafe.Add(src, rows*outer.src),
			outer.first(outer.count-rows), inner, run)
	}
}

func transposeTiles(dst, src unsafe.Pointer, outer, inner axis, run int) {
	if inner.count < 8 && inner.count < outer.count {
		// Interleaving a few channels: the long axis makes the better inner loop.
		outer, inner = inner, outer
	}
	width := tileEdge * max(1, tileEdge/outer.count)
	for i := 0; i < outer.count; i += tileEdge {
		for j := 0; j < inner.count; j += width {
			copyPlane(unsafe.Add(dst, i*outer.dst+j*inner.dst), unsafe.Add(src, i*outer.src+j*inner.src),
				outer.first(min(tileEdge, outer.count-i)), inner.first(min(width, inner.count-j)), run)
		}
	}
}

// first is the same axis with fewer steps.
func (a axis) first(count int) axis {
	return axis{count, a.dst, a.src}
}
