package zarrfs

import (
	"context"
	"io"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/zarrfs/zarrfs/internal/allowance"
	"github.com/zarrfs/zarrfs/zarrcore"
)

const (
	// A copy goes in large blocks for as long as the FS has any to spare. Each copy also has small blocks of its own, so that
	// writers who have stalled with all the large ones hold up nobody else.
	largeBlock  = 1 << 20
	smallBlock  = 32 << 10
	smallBlocks = 2
	// blocksAhead may wait for the writer, besides the one that is being read.
	blocksAhead = 4
)

// blockPool shares the large blocks among the copies of an FS.
type blockPool struct {
	room         *semaphore.Weighted
	large, small sync.Pool
}

// newBlockPool takes half of the allowance for replies. The small blocks of a full server take about as much.
func newBlockPool(budget *allowance.Budget) *blockPool {
	return &blockPool{
		room:  semaphore.NewWeighted(budget.Of(allowance.KernelBuffers) / 2 / largeBlock),
		large: sync.Pool{New: func() any { return new([largeBlock]byte) }},
		small: sync.Pool{New: func() any { return new([smallBlock]byte) }},
	}
}

// take returns a block for the next of so many bytes. own counts the small blocks of the copy.
func (p *blockPool) take(ctx context.Context, own *semaphore.Weighted, wanted int64) ([]byte, error) {
	if wanted > smallBlock && p.room.TryAcquire(1) {
		return p.large.Get().(*[largeBlock]byte)[:min(wanted, largeBlock)], nil
	}
	if err := own.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	return p.small.Get().(*[smallBlock]byte)[:min(wanted, smallBlock)], nil
}

func (p *blockPool) release(own *semaphore.Weighted, block []byte) {
	if block = block[:cap(block)]; len(block) == largeBlock {
		p.large.Put((*[largeBlock]byte)(block))
		p.room.Release(1)
	} else {
		p.small.Put((*[smallBlock]byte)(block))
		own.Release(1)
	}
}

// filledBlock is the bytes of a block, which lie in its buffer or in the cache.
type filledBlock struct {
	buffer []byte
	*zarrcore.Reply
}

// WriteTo writes the rest of the file, from its position on. [io.Copy] calls it.
func (f *File) WriteTo(w io.Writer) (int64, error) { return f.CopyN(w, f.info.size) }

// CopyN writes n bytes from the file's position on, or as many as there are. It reads the next blocks while it writes one.
// If a block cannot be read, the blocks before it are still written.
func (f *File) CopyN(w io.Writer, n int64) (written int64, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := f.checkRange(f.offset, n); err != nil {
		return 0, err
	}
	start, end := f.offset, f.offset+min(n, f.info.size-f.offset)
	f.firstRead.Do(func() {
		if start == 0 && end == f.info.size {
			f.reader.ExpectWhole()
		}
	})
	ctx, cancel := context.WithCancel(f.ctx)
	defer cancel()
	pool, own, filled := f.fs.blocks, semaphore.NewWeighted(smallBlocks), make(chan filledBlock, blocksAhead)
	var reader errgroup.Group
	reader.Go(func() error {
		defer close(filled)
		for offset := start; offset < end; {
			block, err := pool.take(ctx, own, end-offset)
			if err != nil {
				return err
			}
			// A read of cached chunks would not notice that the copy has been cancelled.
			var reply *zarrcore.Reply
			if err = ctx.Err(); err == nil {
				reply, err = f.reader.Borrow(ctx, block, offset, zarrcore.Required)
			}
			if err != nil {
				pool.release(own, block)
				return err
			}
			offset += int64(len(block))
			filled <- filledBlock{block, reply}
		}
		return nil
	})
	for block := range filled {
		for _, slice := range block.Slices {
			if err == nil {
				var count int
				if count, err = w.Write(slice); err != nil {
					cancel()
				}
				written += int64(count)
			}
		}
		block.Release()
		pool.release(own, block.buffer)
	}
	f.offset += written
	if failure := reader.Wait(); err == nil && failure != nil {
		err = f.pathError("read", failure)
	}
	return written, err
}
