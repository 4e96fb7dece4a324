// Package scratch lends temporary buffers to decoders, and names the failure of outgrowing one.
package scratch

import (
	"sync"

	"github.com/zarrfs/zarrfs/cache"
)

// Buffer is borrowed memory of arbitrary content.
type Buffer struct {
	// Bytes has the length asked for, and at least Slack bytes of capacity beyond it.
	Bytes []byte
	pool  *sync.Pool
}

// Slack lets decoders copy in whole vectors near the end of their output.
const Slack = 64

// smallest is the size class that all smaller buffers share.
const smallest = 4 << 10

// pools has a *sync.Pool for each size class. The collector empties them, so an idle process keeps no scratch.
var pools sync.Map

// Get borrows a buffer of n bytes.
func Get(n int) *Buffer {
	class := cache.SizeClass(max(n, smallest))
	found, ok := pools.Load(class)
	if !ok {
		found, _ = pools.LoadOrStore(class, new(sync.Pool))
	}
	pool, _ := found.(*sync.Pool)
	b, ok := pool.Get().(*Buffer)
	if !ok {
		b = &Buffer{make([]byte, class+Slack), pool}
	}
	b.Bytes = b.Bytes[:n]
	return b
}

// Release returns the buffer, which may be nil.
func (b *Buffer) Release() {
	if b != nil {
		b.pool.Put(b)
	}
}

// OverflowError says that decoded data does not fit the buffer it was given.
type OverflowError struct {
	// Claimed is the size that the data declares, or zero if it declares none.
	Claimed int64
	// OrDamage says that the decoder cannot tell an overflow from damaged data.
	OrDamage bool
}

func (OverflowError) Error() string { return "the data decodes to more bytes than expected" }
