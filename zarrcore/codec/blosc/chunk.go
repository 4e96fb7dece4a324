package blosc

import (
	"fmt"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/zarrfs/zarrfs/zarrcore/codec/internal/scratch"
)

// parallelBytes is the size past which callers have too few chunks in flight to keep the processors busy.
const parallelBytes = 16 << 20

// Decode writes a chunk to dst and returns its size. Bytes after the chunk's declared end are ignored.
func Decode(dst, src []byte) (int, error) {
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
	case h.verbatim():
		return copy(dst, src[headerBytes:h.storedSize]), nil
	}
	c := chunk{h, src[headerBytes:h.tableEnd()], src[h.tableEnd():h.storedSize], h.tableEnd()}
	return h.size, c.decode(dst[:h.size], 0)
}

// Workers is how many blocks are decoded at once for an output of this size.
func Workers(size int64) int {
	if size <= parallelBytes {
		return 1
	}
	return runtime.GOMAXPROCS(0)
}

// chunk is a header, its table of blocks, and some or all of the stored blocks.
type chunk struct {
	header
	table      []byte
	body       []byte
	bodyOffset int
}

// decode fills dst with the decoded bytes from an offset on.
func (c chunk) decode(dst []byte, offset int) error {
	if workers := Workers(int64(len(dst))); workers > 1 {
		return c.decodeInParallel(dst, offset, workers)
	}
	return c.decodeInOrder(dst, offset)
}

func (c chunk) decodeInParallel(dst []byte, offset, workers int) error {
	const aboutShare = 2 << 20
	share := (aboutShare/c.blockSize + 1) * c.blockSize
	var group errgroup.Group
	group.SetLimit(workers)
	for done := 0; done < len(dst); {
		from := offset + done
		part := dst[done:min(len(dst), done+share-from%share)]
		group.Go(func() error { return c.decodeInOrder(part, from) })
		done += len(part)
	}
	return group.Wait()
}

func (c chunk) decodeInOrder(dst []byte, offset int) error {
	shuffled := scratch.Get(min(c.blockSize, c.size))
	defer shuffled.Release()
	for len(dst) > 0 {
		block, skip := offset/c.blockSize, offset%c.blockSize
		length := min(c.blockSize, c.size-block*c.blockSize)
		n := min(len(dst), length-skip)
		if err := c.decodePart(dst[:n:n], block, skip, shuffled.Bytes[:length]); err != nil {
			return fmt.Errorf("block %d: %w", block, err)
		}
		dst, offset = dst[n:], offset+n
	}
	return nil
}

// decodePart decodes the bytes of a block from `skip` on. The scratch has the block's length.
func (c chunk) decodePart(dst []byte, block, skip int, shuffled []byte) error {
	start := blockStart(c.table, block) - c.bodyOffset
	if start < 0 || start > len(c.body) {
		return errOutside
	}
	if len(dst) == len(shuffled) {
		return c.decodeBlock(dst, c.body[start:], shuffled)
	}
	whole := scratch.Get(len(shuffled))
	defer whole.Release()
	err := c.decodeBlock(whole.Bytes, c.body[start:], shuffled)
	copy(dst, whole.Bytes[skip:])
	return err
}
