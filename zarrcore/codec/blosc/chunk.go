package blosc

import (
	"fmt"
	"runtime/debug"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/zarrfs/zarrfs/zarrcore/codec/internal/scratch"
)

// parallelBytes is the size past which callers have too few chunks in flight to keep the processors busy.
const parallelBytes = 16 << 20

// Decode writes a chunk to dst and returns its size. Bytes after the chunk's declared end are ignored.
// A large chunk is decoded on up to that many processors.
func Decode(dst, src []byte, processors int) (int, error) {
	h, err := parseHeader(src)
	switch {
	case err != nil:
		return 0, err
	case h.storedSize > len(src):
		return 0, fmt.Errorf("%w: it has %d of %d bytes", errTruncated, len(src), h.storedSize)
	case h.size > len(dst):
		return 0, scratch.OverflowError{Claimed: int64(h.size)}
	case h.size == 0:
		return 0, nil
	case h.special != 0:
		return h.size, h.fillSpecial(dst[:h.size], 0, src[h.length:h.storedSize])
	case h.verbatim():
		return copy(dst, src[h.length:h.storedSize]), nil
	}
	c := chunk{header: h, table: src[h.length:h.tableEnd()], body: src[h.tableEnd():h.storedSize], bodyOffset: h.tableEnd()}
	return h.size, c.decode(dst[:h.size], 0, processors)
}

// Workers is how many blocks are decoded at once for an output of this size.
func Workers(size int64, processors int) int {
	if size <= parallelBytes {
		return 1
	}
	return max(1, processors)
}

// chunk is a header, its table of blocks, and some or all of the stored blocks.
type chunk struct {
	header
	table      []byte
	body       []byte
	bodyOffset int
	firstBlock []byte // decoded, if the delta filter needs it
}

// decode fills dst with the decoded bytes from an offset on.
func (c *chunk) decode(dst []byte, offset, processors int) error {
	if c.filters.delta && offset+len(dst) > c.blockSize {
		first := scratch.Get(c.blockSize)
		defer first.Release()
		if err := c.decodeInOrder(first.Bytes, 0); err != nil {
			return err
		}
		c.firstBlock = first.Bytes
	}
	if workers := Workers(int64(len(dst)), processors); workers > 1 {
		return c.decodeInParallel(dst, offset, workers)
	}
	return c.decodeInOrder(dst, offset)
}

// decodeInParallel takes a copy of the chunk, so that only this path moves one to the heap.
func (c chunk) decodeInParallel(dst []byte, offset, workers int) error {
	const aboutShare = 2 << 20
	share := (aboutShare/c.blockSize + 1) * c.blockSize
	var group errgroup.Group
	var panicked atomic.Value
	group.SetLimit(workers)
	for done := 0; done < len(dst); {
		from := offset + done
		part := dst[done:min(len(dst), done+share-from%share)]
		group.Go(func() error { return c.decodeCatching(part, from, &panicked) })
		done += len(part)
	}
	err := group.Wait()
	if report := panicked.Load(); report != nil {
		panic(report)
	}
	return err
}

// decodeCatching keeps a worker's panic for the calling goroutine, where it can be recovered. In the worker it would
// end the program.
func (c *chunk) decodeCatching(dst []byte, offset int, panicked *atomic.Value) error {
	defer func() {
		if cause := recover(); cause != nil {
			panicked.Store(fmt.Sprintf("%v\n%s", cause, debug.Stack()))
		}
	}()
	return c.decodeInOrder(dst, offset)
}

func (c *chunk) decodeInOrder(dst []byte, offset int) error {
	filtered := scratch.Get(min(c.blockSize, c.size))
	defer filtered.Release()
	for len(dst) > 0 {
		block, skip := offset/c.blockSize, offset%c.blockSize
		length := min(c.blockSize, c.size-block*c.blockSize)
		n := min(len(dst), length-skip)
		if err := c.decodePart(dst[:n:n], block, skip, filtered.Bytes[:length]); err != nil {
			return fmt.Errorf("block %d: %w", block, err)
		}
		dst, offset = dst[n:], offset+n
	}
	return nil
}

// decodePart decodes the bytes of a block from `skip` on. The scratch has the block's length.
func (c *chunk) decodePart(dst []byte, block, skip int, filtered []byte) error {
	if len(dst) < len(filtered) {
		whole := scratch.Get(len(filtered))
		defer whole.Release()
		err := c.decodePart(whole.Bytes, block, 0, filtered)
		copy(dst, whole.Bytes[skip:])
		return err
	}
	start := blockStart(c.table, block) - c.bodyOffset
	if start < 0 || start > len(c.body) {
		return errOutside
	}
	if err := c.decodeBlock(dst, c.body[start:], filtered); err != nil || !c.filters.delta {
		return err
	}
	if block == 0 {
		c.undoDelta(dst, nil)
	} else {
		c.undoDelta(dst, c.firstBlock)
	}
	return nil
}
