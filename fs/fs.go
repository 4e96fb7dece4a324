// Package fs serves a view through FUSE: attributes, kernel caching and errno.
//
// It uses go-fuse's raw interface, since the view already is a tree of paths and all that is left to
// keep is one small, bounded table of the inodes that the kernel knows.
package fs

import (
	"context"
	"errors"
	"os"
	"path"
	"syscall"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"

	"github.com/zarrfs/zarrfs/view"
	"github.com/zarrfs/zarrfs/zarrcore"
)

const (
	// blockSize is st_blksize. Buffered readers fetch this much for each small read, so it stays small.
	blockSize = 4096
	// timerSlack is taken off entry timeouts, which the kernel rounds up to its tick.
	timerSlack = 20 * time.Millisecond
	// forever is the attribute timeout. A file with another size or layout gets a new inode, and a lookup brings a new mtime.
	forever = 365 * 24 * time.Hour
)

// fileSystem answers the kernel's requests. The kernel refuses writes itself, keeps locks itself, and
// stops asking for whatever else the embedded default answers with ENOSYS.
type fileSystem struct {
	fuse.RawFileSystem
	kernel   *fuse.Server
	view     *view.View
	owner    fuse.Owner
	directIO bool
	inodes   *inodeTable
	handles  handleTable
	declined declinedSpans
	failures readFailures
	listings listingTable
	waits    waitList
}

var _ fuse.RawFileSystem = (*fileSystem)(nil)

// Init is called before any request.
func (f *fileSystem) Init(kernel *fuse.Server) { f.kernel = kernel }

// Lookup resolves one name. Absence is not cached, so a new array is never hidden.
func (f *fileSystem) Lookup(_ <-chan struct{}, in *fuse.InHeader, name string, out *fuse.EntryOut) fuse.Status {
	wait := f.waits.begin(in.Pid, nil)
	defer f.waits.end(wait)
	parent := f.inodes.get(in.NodeId)
	childPath := path.Join(parent.path, name)
	entry, err := f.view.Lookup(wait.ctx, childPath)
	if err != nil {
		return nameStatus(wait.ctx, err)
	}
	child := f.inodes.remember(parent, childPath, entry)
	f.inodes.letEvictionsCatchUp()
	out.NodeId = child.id
	out.Attr = f.attributes(child)
	out.SetAttrTimeout(forever)
	if !isSnapshot(entry) {
		out.SetEntryTimeout(max(0, entry.ValidFor-timerSlack))
	}
	return fuse.OK
}

// Forget drops the kernel's references to an inode.
func (f *fileSystem) Forget(id, lookups uint64) { f.inodes.forget(id, lookups) }

// GetAttr describes an inode. The root's answer is not cached, so that stat tells a dead mount.
func (f *fileSystem) GetAttr(_ <-chan struct{}, in *fuse.GetAttrIn, out *fuse.AttrOut) fuse.Status {
	out.Attr = f.attributes(f.inodes.get(in.NodeId))
	if in.NodeId != fuse.FUSE_ROOT_ID {
		out.SetTimeout(forever)
	}
	return fuse.OK
}

func (f *fileSystem) attributes(n *inode) fuse.Attr {
	// A link count of 1 tells find that a directory's subdirectories are not counted. Directories are
	// shown as writable so that their copies can be removed.
	a := fuse.Attr{Ino: n.number, Mode: fuse.S_IFDIR | 0o755, Nlink: 1, Owner: f.owner, Blksize: blockSize}
	modified := f.inodes.started
	if n.file != nil {
		modified = n.file.Modified()
		a.Mode = fuse.S_IFREG | 0o444
		a.Size = uint64(n.file.Size())
		a.Blocks = (a.Size + 511) / 512 // with fewer, tar -S and cp take the file for a hole
	}
	a.SetTimes(&modified, &modified, &modified)
	return a
}

// Flush tells the kernel to close files without asking.
func (f *fileSystem) Flush(<-chan struct{}, *fuse.FlushIn) fuse.Status { return fuse.ENOSYS }

// StatFs shows a full volume, as other read-only file systems do. Its size is nominal, since the true
// one would take a walk of the store, and not zero, which df would hide.
func (f *fileSystem) StatFs(_ <-chan struct{}, _ *fuse.InHeader, out *fuse.StatfsOut) fuse.Status {
	*out = fuse.StatfsOut{Blocks: 1, Bsize: blockSize, Frsize: blockSize, Files: uint64(f.inodes.count()), NameLen: 255}
	return fuse.OK
}

// nameStatus is the errno of a failed lookup or listing. Only there does absence mean ENOENT.
func nameStatus(ctx context.Context, err error) fuse.Status {
	if errors.Is(err, os.ErrNotExist) {
		return fuse.ENOENT
	}
	return failureStatus(ctx, err)
}

func failureStatus(ctx context.Context, err error) fuse.Status {
	switch {
	case ctx.Err() != nil:
		return fuse.EINTR
	case errors.Is(err, zarrcore.ErrStale):
		return fuse.Status(syscall.ESTALE)
	default:
		return fuse.EIO
	}
}
