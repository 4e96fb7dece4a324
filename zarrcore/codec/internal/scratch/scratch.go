// Package scratch lends temporary buffers to decoders, and names the failure of outgrowing one.
package scratch

import (
	"math/bits"
	"sync"
)

// Buffer is borrowed memory of arbitrary content.
type Buffer struct {
	// Bytes has the length asked for, and at least Slack bytes of capacity beyond it.
	Bytes []byte
	class int
}

// Slack lets decoders copy in whole vectors near the end of their output.
const Slack = 64

const (
	smallestShift = 12
	stepShift     = 3 // eight sizes to a doubling, so that at most an eighth is wasted
)

// The collector empties these, so an idle process keeps no scratch.
var pools [64 << stepShift]sync.Pool

// Get borrows a buffer of n bytes.
func Get(n int) *Buffer {
	class, capacity := classOf(n)
	b, ok := pools[class].Get().(*Buffer)
	if !ok {
		b = &Buffer{make([]byte, capacity+Slack), class}
	}
	b.Bytes = b.Bytes[:n]
	return b
}

// Release returns the buffer, which may be nil.
func (b *Buffer) Release() {
	if b != nil {
		pools[b.class].Put(b)
	}
}

func classOf(n int) (class, capacity int) {
	last := max(n, 1<<smallestShift) - 1
	shift := bits.Len(uint(last)) - 1 - stepShift
	steps := last>>shift + 1
	return shift<<stepShift + steps, steps << shift
}

// OverflowError says that decoded data does not fit the buffer it was given.
type OverflowError struct {
	// Claimed is the size that the data declares, or zero if it declares none.
	Claimed int64
	// OrDamage says that the decoder cannot tell an overflow from damaged data.
	OrDamage bool
}

func (OverflowError) Error() string { return "the data decodes to more bytes than expected" }
