package zarrfs

import (
	"io"
	"io/fs"
	"iter"
	"path"
	"syscall"

	"github.com/zarrfs/zarrfs/view"
)

// StatusDirectory holds the counters and the latest failures. It opens by name. The root does not list it, since its files are
// new at each open, which a walk or a copy of the tree would not expect.
const StatusDirectory = ".zarrfs"

// listing is a place in the stream of a directory's names.
type listing struct {
	next func() (view.Name, error, bool) // nil until the stream starts
	stop func()
	err  error // ends the listing for good, so that a later call cannot take it for complete
}

func (l *listing) close() {
	if l.stop != nil {
		l.stop()
	}
}

// ReadDir returns the next n entries of a directory, or all that are left if n <= 0. It reads no chunk. Names are streamed, so a
// directory of very many chunks is best read with a positive n.
func (f *File) ReadDir(n int) ([]fs.DirEntry, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := f.check("readdir"); err != nil {
		return nil, err
	} else if f.reader != nil {
		return nil, f.pathError("readdir", syscall.ENOTDIR)
	}
	l := &f.listing
	if l.next == nil {
		l.next, l.stop = iter.Pull2(f.fs.view.List(f.ctx, viewPath(f.name)))
	}
	var entries []fs.DirEntry
	for l.err == nil && (n <= 0 || len(entries) < n) {
		name, err, ok := l.next()
		switch {
		case !ok && n > 0 && len(entries) == 0:
			return nil, io.EOF
		case !ok:
			return entries, nil
		case err != nil:
			l.err = f.pathError("readdir", err)
		case f.name != "." || name.Name != StatusDirectory:
			entries = append(entries, dirEntry{f.fs, f.name, name})
		}
	}
	return entries, l.err
}

// dirEntry is an fs.DirEntry whose size is found only when it is asked for.
type dirEntry struct {
	fs        *FS
	directory string
	name      view.Name
}

func (e dirEntry) Name() string               { return e.name.Name }
func (e dirEntry) IsDir() bool                { return e.name.Dir }
func (e dirEntry) Info() (fs.FileInfo, error) { return e.fs.Stat(path.Join(e.directory, e.name.Name)) }
func (e dirEntry) String() string             { return fs.FormatDirEntry(e) }

func (e dirEntry) Type() fs.FileMode {
	if e.name.Dir {
		return fs.ModeDir
	}
	return 0
}
