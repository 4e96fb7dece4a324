package local

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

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
