package inflate

import "golang.org/x/sys/cpu"

// useKernels is a variable so that tests can compare the kernels with the portable code.
var useKernels = cpu.X86.HasAVX2 && cpu.X86.HasBMI2

// The kernel stops this far from the ends of the buffers, so that it need not check each symbol's reach.
const (
	inputMargin  = 16       // two refills
	outputMargin = 258 + 72 // two literals, the longest match, and what whole vectors add to it
)

// kernelSlice bounds a run of the kernel, which the scheduler cannot preempt.
const kernelSlice = 256 << 10

// decodeSymbolsAVX2 decodes while d.in and d.out are below the limits, up to the end of the block or damage.
//
//go:noescape
func decodeSymbolsAVX2(d *decoder, t *tables, inLimit, outLimit int)

//go:noescape
func adlerSumsAVX2(data *byte, length int) (sum, weighted uint64)

func (d *decoder) decodeCommonSymbols(t *tables) {
	inLimit, outLimit := len(d.src)-inputMargin, min(len(d.dst)-outputMargin, d.out+kernelSlice)
	if useKernels && d.in < inLimit && d.out < outLimit {
		decodeSymbolsAVX2(d, t, inLimit, outLimit)
	}
}

func adlerSums(data []byte) (sum, weighted uint64) {
	if !useKernels || len(data)%32 != 0 {
		return adlerSumsPortable(data)
	}
	return adlerSumsAVX2(&data[0], len(data))
}
