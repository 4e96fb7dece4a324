//go:build !amd64

package pcodec

var hasKernels = false

func (c *binCoder) decodeRounds(w *window, position uint, rounds int) uint {
	return c.decodeRoundsPortable(w, position, rounds)
}

func multiplyFloat32Vectors([]uint32, *batch, *batch, float32) int { return 0 }
