package local

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/zarrfs/zarrfs/store"
)

// keyError names the file of a failure. It formats lazily, as a sparse array has millions of them.
type keyError struct {
	root, key string
	cause     error
}

func (e *keyError) Error() string { return e.root + e.key + ": " + e.cause.Error() }

func (e *keyError) Unwrap() error { return e.cause }

// explain tells a key that is definitely absent from one that merely cannot be reached.
func (d *directory) explain(path string, err error) error {
	if errors.Is(err, unix.ENAMETOOLONG) && len(path) < unix.PathMax {
		return store.ErrNotFound // no file can have such a name
	}
	if !errors.Is(err, unix.ENOENT) && !errors.Is(err, unix.ENOTDIR) {
		return err
	}
	// The deepest name that exists decides: the kernel says ENOENT for a dangling link too.
	for ; len(path) >= len(d.root)-1; path = filepath.Dir(path) {
		var stat unix.Stat_t
		err := uninterrupted(func() error { return unix.Lstat(path, &stat) })
		switch {
		case errors.Is(err, unix.ENOENT), errors.Is(err, unix.ENOTDIR):
		case err != nil:
			return err
		case stat.Mode&unix.S_IFMT == unix.S_IFLNK && unix.Stat(path, &stat) != nil:
			return fmt.Errorf("%s is a dangling symbolic link; if its content is kept elsewhere, fetch it first", path)
		default:
			return store.ErrNotFound
		}
	}
	return fmt.Errorf("the store's directory is gone: %w", fs.ErrNotExist)
}

// missBeside repeats a miss in the very folder that holds another key. The first one may have come while a rename had taken
// that folder away for a moment.
func (d *directory) missBeside(key, beside string) error {
	folder, name := path.Split(beside)
	fd, err := open(d.root+folder, unix.O_DIRECTORY)
	if errors.Is(err, unix.EACCES) {
		return store.ErrNotFound // it is there, and may be searched but not opened
	} else if err != nil {
		return store.ErrMoved
	}
	defer func() { _ = unix.Close(fd) }()
	var stat unix.Stat_t
	if unix.Fstatat(fd, strings.TrimPrefix(key, folder), &stat, 0) == nil || unix.Fstatat(fd, name, &stat, 0) != nil {
		return store.ErrMoved
	}
	return store.ErrNotFound
}
