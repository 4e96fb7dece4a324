package zarrfs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/zarrfs/zarrfs/view"
	"github.com/zarrfs/zarrfs/zarrcore"
)

// ErrStale is the error of a read after the array's type, grid or codecs have changed. Opening the file again shows the new array.
var ErrStale = zarrcore.ErrStale

// File is an open file or directory. Its size and layout never change. It is safe for concurrent use, and calls of ReadAt run in
// parallel. Reads in order are predicted, so that chunks are fetched and decoded ahead of them.
type File struct {
	fs         *FS
	name       string
	info       fileInfo
	generation uint64
	reader     *view.Reader // nil for a directory
	firstRead  sync.Once

	ctx    context.Context
	end    func()
	closed atomic.Bool

	mu      sync.Mutex // guards the position: an offset in a file, or a place in a directory's names
	offset  int64
	listing listing
}

var _ interface {
	fs.ReadDirFile
	io.ReaderAt
	io.Seeker
	io.WriterTo
} = (*File)(nil)

// Stat describes the file as it was when it was opened.
func (f *File) Stat() (fs.FileInfo, error) { return f.info, f.check("stat") }

// Version differs between two opens of one name if any byte that was read in between may have changed. It holds for one FS
// only. It is empty for a directory and for the files in .zarrfs, which are new at each open.
func (f *File) Version() string {
	if f.reader == nil || f.reader.Volatile() {
		return ""
	}
	// The first mtime of every file is the time at which the FS was opened, so another FS has other versions.
	return fmt.Sprintf("%x-%x", f.generation, f.info.modified.UnixNano())
}

// ReadAt fills p from an offset. It reads less only at the end of the file, with [io.EOF]. After any other error, it has read nothing.
func (f *File) ReadAt(p []byte, offset int64) (int, error) {
	if err := f.checkRange(offset, 0); err != nil {
		return 0, err
	}
	if offset >= f.info.size {
		return 0, io.EOF
	}
	f.firstRead.Do(func() {})
	n, err := f.reader.ReadAt(f.ctx, p, offset)
	switch {
	case err != nil:
		return 0, f.pathError("read", err)
	case n < len(p):
		return n, io.EOF
	}
	return n, nil
}

// Read reads from the file's position, and moves it on.
func (f *File) Read(p []byte) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	n, err := f.ReadAt(p, f.offset)
	if f.offset += int64(n); n > 0 {
		return n, nil
	}
	return 0, err
}

// Seek sets the position for Read and WriteTo.
func (f *File) Seek(offset int64, whence int) (int64, error) {
	if err := f.check("seek"); err != nil {
		return 0, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	switch whence {
	case io.SeekStart:
	case io.SeekCurrent:
		offset += f.offset
	case io.SeekEnd:
		offset += f.info.size
	default:
		offset = -1
	}
	if offset < 0 {
		return 0, f.pathError("seek", fs.ErrInvalid)
	}
	f.offset = offset
	return offset, nil
}

// Close cancels the file's reads, and what is being prefetched for it.
func (f *File) Close() error {
	if f.closed.Swap(true) {
		return f.pathError("close", fs.ErrClosed)
	}
	f.end()
	f.mu.Lock()
	defer f.mu.Unlock()
	f.listing.close()
	if f.reader != nil {
		f.reader.Close()
	}
	return nil
}

// check fails once the file or its FS is closed, or its context has ended.
func (f *File) check(operation string) error {
	if f.closed.Load() || f.fs.alive.Err() != nil || f.ctx.Err() != nil {
		return f.pathError(operation, fs.ErrClosed)
	}
	return nil
}

func (f *File) checkRange(offset, length int64) error {
	switch {
	case f.reader == nil:
		return f.pathError("read", syscall.EISDIR)
	case offset < 0 || length < 0:
		return f.pathError("read", fs.ErrInvalid)
	}
	return f.check("read")
}

// pathError names the file. If the file was closed or its context has ended, that is the cause, whatever the layers below made of it.
func (f *File) pathError(operation string, err error) error {
	switch {
	case f.fs.alive.Err() != nil:
		err = fs.ErrClosed
	case f.ctx.Err() != nil:
		err = context.Cause(f.ctx)
	case operation == "read" && errors.Is(err, fs.ErrNotExist):
		err = errors.New(err.Error()) // Something that the file needs is missing, and not the file itself.
	}
	return &fs.PathError{Op: operation, Path: f.name, Err: err}
}

// fileInfo is an fs.FileInfo.
type fileInfo struct {
	name     string
	size     int64
	mode     fs.FileMode
	modified time.Time
}

func (f *FS) describe(name string, entry view.Entry) fileInfo {
	if entry.File == nil {
		return fileInfo{name: path.Base(name), mode: fs.ModeDir | 0o555, modified: f.opened}
	}
	return fileInfo{name: path.Base(name), size: entry.File.Size(), mode: 0o444, modified: entry.File.Modified()}
}

func (i fileInfo) Name() string       { return i.name }
func (i fileInfo) Size() int64        { return i.size }
func (i fileInfo) Mode() fs.FileMode  { return i.mode }
func (i fileInfo) ModTime() time.Time { return i.modified }
func (i fileInfo) IsDir() bool        { return i.mode.IsDir() }
func (i fileInfo) Sys() any           { return nil }
