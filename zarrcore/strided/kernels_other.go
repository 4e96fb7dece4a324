//go:build !amd64

package strided

import "unsafe"

func copyRows(dst, src unsafe.Pointer, rows axis, run int) { copyRowsPortable(dst, src, rows, run) }

func transposeBlocks(_, _ unsafe.Pointer, _, _ axis, _ int) (rows, columns int) { return 0, 0 }

func swapVectors(_, _ []byte, _ int) (done int) { return 0 }
