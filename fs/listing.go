package fs

import (
	"context"
	"iter"
	"path"
	"sync"
	"sync/atomic"

	"github.com/hanwen/go-fuse/v2/fuse"

	"github.com/zarrfs/zarrfs/view"
)

// listingTable holds the open directories.
type listingTable struct {
	byHandle   sync.Map
	lastHandle atomic.Uint64
}

// listing is a place in the stream of a directory's names. The offset of a name is its index.
type listing struct {
	path   string
	number func(path string) uint64
	names  func(context.Context) iter.Seq2[view.Name, error]

	mutex  sync.Mutex
	next   func() (view.Name, error, bool) // nil until the stream starts
	stop   func()
	cancel context.CancelFunc
	// window holds the names from start on that have left the stream. The kernel asks again for the
	// part of a reply that did not fit the reader's buffer, which must not restart the stream.
	window []view.Name
	start  uint64
}

// OpenDir costs nothing: the stream starts at the first read.
func (f *fileSystem) OpenDir(_ <-chan struct{}, in *fuse.OpenIn, out *fuse.OpenOut) fuse.Status {
	directory := f.inodes.get(in.NodeId).path
	out.Fh = f.listings.lastHandle.Add(1)
	f.listings.byHandle.Store(out.Fh, &listing{
		path:   directory,
		number: f.inodes.numberOf,
		names:  func(ctx context.Context) iter.Seq2[view.Name, error] { return f.view.List(ctx, directory) },
	})
	return fuse.OK
}

// ReadDir gives the names from an offset on, as many as fit.
func (f *fileSystem) ReadDir(_ <-chan struct{}, in *fuse.ReadIn, out *fuse.DirEntryList) fuse.Status {
	wait := f.waits.begin(in.Pid, nil)
	defer f.waits.end(wait)
	open, _ := f.listings.byHandle.Load(in.Fh)
	if err := open.(*listing).read(wait.ctx, in.Offset, out.AddDirEntry); err != nil {
		return nameStatus(wait.ctx, err)
	}
	return fuse.OK
}

// ReleaseDir ends the stream.
func (f *fileSystem) ReleaseDir(in *fuse.ReleaseIn) {
	open, _ := f.listings.byHandle.LoadAndDelete(in.Fh)
	l := open.(*listing)
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.close()
}

// read passes entries to add until it is full. After a failure, the next read starts a new stream.
func (l *listing) read(ctx context.Context, offset uint64, add func(fuse.DirEntry) bool) error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.next == nil || offset == 0 || offset < l.start {
		l.rewind()
	}
	spare := context.AfterFunc(ctx, l.cancel)
	err := l.fill(offset, add)
	if spared := spare(); err != nil || !spared {
		l.close()
	}
	return err
}

func (l *listing) fill(offset uint64, add func(fuse.DirEntry) bool) error {
	for index := offset; ; index++ {
		for l.drop(offset); l.start+uint64(len(l.window)) <= index; l.drop(offset) {
			name, err, ok := l.next()
			if err != nil || !ok {
				return err
			}
			l.window = append(l.window, name)
		}
		if !add(l.entry(l.window[index-l.start], index)) {
			return nil
		}
	}
}

// drop lets go of the names before an offset.
func (l *listing) drop(offset uint64) {
	count := min(offset-l.start, uint64(len(l.window)))
	l.window, l.start = l.window[count:], l.start+count
}

func (l *listing) entry(name view.Name, index uint64) fuse.DirEntry {
	// Joined under "/", "." and ".." come out right at the root too.
	entry := fuse.DirEntry{Name: name.Name, Mode: fuse.S_IFREG, Ino: l.number(path.Join("/", l.path, name.Name)[1:]), Off: index + 1}
	if name.Dir {
		entry.Mode = fuse.S_IFDIR
	}
	return entry
}

func (l *listing) rewind() {
	l.close()
	ctx, cancel := context.WithCancel(context.Background())
	l.next, l.stop = iter.Pull2(l.names(ctx))
	l.cancel = cancel
	l.window, l.start = []view.Name{{Name: ".", Dir: true}, {Name: "..", Dir: true}}, 0
}

func (l *listing) close() {
	if l.next != nil {
		l.cancel()
		l.stop()
		l.next = nil
	}
}
