package local

import (
	"errors"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/zarrfs/zarrfs/store"
)

// pieceBytes is small enough to be copied from the processor's cache.
const pieceBytes = 256 << 10

var pieces = sync.Pool{New: func() any { return new([pieceBytes]byte) }}

// reading is one Get, over all of its attempts.
type reading struct {
	key     string
	request store.Request
	data    []byte
}

// start gets the reply's buffer, and reads what the kernel has cached into it.
func (r *reading) start(fd int, offset, length int64) (cached int) {
	if r.data == nil || int64(len(r.data)) != length {
		r.data = r.request.Buffer(length)
	}
	return readCached(fd, r.data, offset)
}

// fill reads the reply. A read that hangs may end at any time, so it must not aim at the caller's buffer:
// what is not cached goes through a buffer of our own.
func (r *reading) fill(c *call, fd int, offset, length int64) error {
	if c == nil {
		if r.start(fd, offset, length) < len(r.data) {
			return errWouldWait
		}
		return nil
	}
	done := 0
	err := c.ifWanted(func() {
		c.timer.Pause() // The buffer may have to wait for memory.
		defer c.timer.Resume()
		done = r.start(fd, offset, length)
	})
	if err != nil {
		return err
	}
	piece, _ := pieces.Get().(*[pieceBytes]byte)
	defer pieces.Put(piece)
	for data := r.data; done < len(data); {
		c.timer.Progress()
		n, err := unix.Pread(fd, piece[:min(len(data)-done, pieceBytes)], offset+int64(done))
		switch {
		case errors.Is(err, unix.EINTR):
			continue
		case err != nil:
			return err
		case n == 0:
			return store.ErrChanged
		}
		if err := c.ifWanted(func() { done += copy(data[done:], piece[:n]) }); err != nil {
			return err
		}
	}
	return nil
}
