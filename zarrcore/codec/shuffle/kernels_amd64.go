package shuffle

import "golang.org/x/sys/cpu"

// useAVX2 is a variable so that tests can compare the kernels with the portable code.
var useAVX2 = cpu.X86.HasAVX2

const vectorBytes = 32

//go:noescape
func interleave2AVX2(dst *byte, planes *[]byte, items int)

//go:noescape
func interleave4AVX2(dst *byte, planes *[]byte, items int)

//go:noescape
func interleave8AVX2(dst *byte, planes *[]byte, items int)

//go:noescape
func gatherBitsAVX2(plane, rows *byte, rowBytes, items int)

// interleaveVectors makes as many items as whole vectors cover, and says how many that is.
func interleaveVectors(dst []byte, planes [][]byte) (items int) {
	items = len(planes[0]) &^ (vectorBytes - 1)
	if !useAVX2 || items == 0 {
		return 0
	}
	for _, plane := range planes {
		_ = plane[items-1] // the kernels check no bounds
	}
	switch len(planes) {
	case 2:
		interleave2AVX2(&dst[0], &planes[0], items)
	case 4:
		interleave4AVX2(&dst[0], &planes[0], items)
	case 8:
		interleave8AVX2(&dst[0], &planes[0], items)
	default:
		return 0
	}
	return items
}

// gatherBitsVectors makes as many bytes of a plane as whole vectors of the rows cover, and says how many that is.
func gatherBitsVectors(plane, rows []byte, rowBytes int) (items int) {
	items = len(plane) &^ (8*vectorBytes - 1)
	if !useAVX2 || items == 0 {
		return 0
	}
	_ = rows[7*rowBytes+items/8-1]
	gatherBitsAVX2(&plane[0], &rows[0], rowBytes, items)
	return items
}
