package fs

import (
	"context"
	"errors"
	"os"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/hanwen/go-fuse/v2/fuse"

	"github.com/zarrfs/zarrfs/view"
	"github.com/zarrfs/zarrfs/zarrcore"
)

// handle is an open file.
type handle struct {
	*view.Reader
	begun atomic.Bool // it has had a read
}

// handleTable holds the open files.
type handleTable struct {
	byNumber   sync.Map
	lastNumber atomic.Uint64
}

// Open keeps the kernel's pages if nothing that they came from has changed.
func (f *fileSystem) Open(_ <-chan struct{}, in *fuse.OpenIn, out *fuse.OpenOut) fuse.Status {
	wait := f.waits.begin(in.Pid, nil)
	defer f.waits.end(wait)
	n := f.inodes.get(in.NodeId)
	reader, err := n.file.Open(wait.ctx)
	if err != nil {
		return failureStatus(wait.ctx, err)
	}
	// A file whose size could not be found has a nominal one, past which the kernel would report the end without asking.
	if n.file.Unreadable() != nil {
		defer reader.Close()
		_, err := reader.ReadAt(wait.ctx, make([]byte, 1), 0) // It fails, and logs the cause.
		f.failures.add(n.path, fileSpan{}, false, err)
		return failureStatus(wait.ctx, err)
	}
	out.Fh = f.handles.lastNumber.Add(1)
	f.handles.byNumber.Store(out.Fh, &handle{Reader: reader})
	if n.keepsPages(reader.AsOf, func() { f.fillPages(wait.ctx, n, reader) }) {
		out.OpenFlags = fuse.FOPEN_KEEP_CACHE
	}
	if f.directIO {
		out.OpenFlags |= fuse.FOPEN_DIRECT_IO
	}
	return fuse.OK
}

// fillPages hands the kernel a small file whose chunks are cached, as those of a reader of chunk files are. That spares the
// reader one of its three round trips.
func (f *fileSystem) fillPages(ctx context.Context, n *inode, reader *view.Reader) {
	if f.directIO || reader.Size() > smallFileBytes {
		return
	}
	buffer, _ := smallFileBuffers.Get().(*[smallFileBytes]byte)
	defer smallFileBuffers.Put(buffer)
	reply, err := reader.Borrow(ctx, buffer[:], 0, zarrcore.CachedOnly)
	if err != nil {
		return
	}
	defer reply.Release()
	if len(reply.Slices) == 1 {
		f.kernel.InodeNotifyStoreCache(n.id, 0, reply.Slices[0]) // if it fails, the kernel asks
	}
}

// smallFileBytes is what the kernel would take in one or two reads.
const smallFileBytes = 256 << 10

var smallFileBuffers = sync.Pool{New: func() any { return new([smallFileBytes]byte) }}

// Release closes a file.
func (f *fileSystem) Release(_ <-chan struct{}, in *fuse.ReleaseIn) {
	if open, ok := f.handles.byNumber.LoadAndDelete(in.Fh); ok {
		open.(*handle).Close()
	}
}

// Read answers in full or fails: the kernel takes a short reply for the end of the file.
func (f *fileSystem) Read(_ <-chan struct{}, in *fuse.ReadIn, buffer []byte) (fuse.ReadResult, fuse.Status) {
	// A program that wants a header gets four or eight pages, which in a wide array lie in as many times more chunks.
	const firstPages = 8
	open, _ := f.handles.byNumber.Load(in.Fh)
	h, span := open.(*handle), fileSpan{in.NodeId, in.Offset, in.Offset + uint64(in.Size)}
	var decline func() bool
	if isReadahead(in) {
		decline = func() bool { return f.declined.add(span) }
	}
	wait := f.waits.begin(in.Pid, decline)
	defer f.waits.end(wait)

	effort := zarrcore.Required
	if first := !h.begun.Swap(true); first && decline != nil && len(buffer) <= firstPages*os.Getpagesize() {
		effort = zarrcore.Tentative
	}
	reply, err := h.Borrow(wait.ctx, buffer, int64(in.Offset), effort)
	if errors.Is(err, zarrcore.ErrCostly) && !decline() {
		reply, err = h.Borrow(wait.ctx, buffer, int64(in.Offset), zarrcore.Required)
	}
	if err != nil {
		if wait.ctx.Err() == nil && !errors.Is(err, zarrcore.ErrCostly) {
			f.failures.add(f.inodes.get(in.NodeId).path, span, decline != nil, err)
		}
		return nil, failureStatus(wait.ctx, err)
	}
	return readResult{fuse.ReadResultVector(reply.Slices), reply}, fuse.OK
}

// readResult is a reply that go-fuse writes to the kernel from where it lies.
type readResult struct {
	fuse.ReadResult
	reply *zarrcore.Reply
}

func (r readResult) Slices() ([][]byte, fuse.Status) { return r.reply.Slices, fuse.OK }

func (r readResult) Done() { r.reply.Release() }

// isReadahead reports whether a request only fills the page cache. If such a request fails, Linux tells no program: it asks
// again for each page that is really wanted. A direct read has a lock owner.
func isReadahead(in *fuse.ReadIn) bool {
	return runtime.GOOS == "linux" && in.ReadFlags&fuse.READ_LOCKOWNER == 0 && int(in.Size) > os.Getpagesize()
}

type fileSpan struct{ inode, start, end uint64 }

// declinedSpans holds the latest readahead requests that were failed on purpose. A kernel with large pages in its cache asks
// again for more than a page, which looks like readahead and must not be failed.
type declinedSpans struct {
	mutex  sync.Mutex
	spans  [256]fileSpan
	oldest int
}

// add records a span, and reports false if it repeats part of an earlier one.
func (d *declinedSpans) add(s fileSpan) bool {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if slices.ContainsFunc(d.spans[:], func(old fileSpan) bool { return old.inode == s.inode && old.start < s.end && s.start < old.end }) {
		return false
	}
	d.spans[d.oldest], d.oldest = s, (d.oldest+1)%len(d.spans)
	return true
}
