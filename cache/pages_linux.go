package cache

import (
	"os"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	hugePage = 2 << 20
	// largeBuffer is the size from which Go gives an allocation pages of its own.
	largeBuffer = 32 << 10
)

// lastAdvised is the end of the range that was last advised, which small buffers mostly share.
var lastAdvised atomic.Uintptr

// newBuffer asks for huge pages around a new buffer, which makes its first touch several times cheaper.
func newBuffer(n int) []byte {
	buffer := make([]byte, n)
	if n < largeBuffer {
		return buffer
	}
	address := uintptr(unsafe.Pointer(unsafe.SliceData(buffer))) //nolint:gosec // only the address is used
	start, end := address&^(hugePage-1), (address+uintptr(n)+hugePage-1)&^(hugePage-1)
	if lastAdvised.Swap(end) != end {
		// This is advice: the memory works the same without it.
		_, _, _ = unix.Syscall(unix.SYS_MADVISE, start, end-start, unix.MADV_HUGEPAGE)
	}
	return buffer
}

// returnPages gives a large dead buffer's memory back at once: the collector would do so only after
// its replacement has been filled, and on a busy machine much later, which overshoots the budget.
func returnPages(buffer []byte) {
	if len(buffer) < largeBuffer {
		return
	}
	page := os.Getpagesize()
	skip := int(-uintptr(unsafe.Pointer(unsafe.SliceData(buffer)))) & (page - 1) //nolint:gosec // only the address is used
	buffer = buffer[skip:]
	_ = unix.Madvise(buffer[:len(buffer)&^(page-1)], unix.MADV_DONTNEED) // failing leaves it to the collector
}
