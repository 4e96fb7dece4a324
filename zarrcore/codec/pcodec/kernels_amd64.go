package pcodec

import "golang.org/x/sys/cpu"

var hasKernels = cpu.X86.HasAVX2 && cpu.X86.HasBMI2

//go:noescape
func decodeRoundsBMI2(states *[maxStates]state, current *[lanes]uint16, chosen *[batchLength]uint16, w *window, position uint, rounds int) uint

//go:noescape
func multiplyFloat32AVX2(dst *uint32, multiples, corrections *batch, base float32, vectors int)

func (c *binCoder) decodeRounds(w *window, position uint, rounds int) uint {
	if !hasKernels || rounds == 0 {
		return c.decodeRoundsPortable(w, position, rounds)
	}
	return decodeRoundsBMI2(&c.states, &c.current, &c.chosen, w, position, rounds)
}

// multiplyFloat32Vectors does the start of multiplyFloat32's work, and returns how many numbers that is.
func multiplyFloat32Vectors(dst []uint32, multiples, corrections *batch, base float32) int {
	const vectorLength = 8
	if !hasKernels || len(dst) < vectorLength {
		return 0
	}
	multiplyFloat32AVX2(&dst[0], multiples, corrections, base, len(dst)/vectorLength)
	return len(dst) &^ (vectorLength - 1)
}
