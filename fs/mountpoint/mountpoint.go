// Package mountpoint checks places to mount at, and finds and removes zarrfs mounts. It goes by the
// mount table, since a daemon may be dead.
package mountpoint

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"
)

// Subtype makes the file system's type "fuse.zarrfs".
const Subtype = "zarrfs"

// maxLinks is the kernel's bound on a chain of symbolic links.
const maxLinks = 40

// ErrNotMounted says that a directory has no zarrfs mount on top.
var ErrNotMounted = errors.New("not a zarrfs mount")

// Mount is an entry of the mount table.
type Mount struct {
	// Path is absolute and free of symbolic links.
	Path string
	// Device is "major:minor".
	Device string
}

// Check returns the real path of a directory, if mounting there would hide nothing.
func Check(directory string) (string, error) {
	if _, err := Find(directory); err == nil {
		return "", fmt.Errorf("the mountpoint %s is already mounted: run `zarrfs unmount` on it first", directory)
	}
	folder, err := os.OpenFile(directory, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	switch {
	case errors.Is(err, os.ErrNotExist):
		return "", fmt.Errorf("the mountpoint %s does not exist: create it with mkdir", directory)
	case err != nil:
		return "", fmt.Errorf("the mountpoint must be a directory of yours: %w", err)
	}
	defer folder.Close()
	if _, err := folder.Readdirnames(1); !errors.Is(err, io.EOF) {
		return "", fmt.Errorf("the mountpoint %s is not empty: choose an empty directory", directory)
	}
	if os.Geteuid() != 0 && unix.Access(directory, unix.W_OK) != nil {
		return "", fmt.Errorf("the mountpoint %s is not writable, which FUSE requires: choose a directory of yours", directory)
	}
	return resolve(directory)
}

// Within reports whether a path is a folder or lies below it, by whatever links either is named.
func Within(path, folder string) bool {
	outer, err := os.Stat(folder)
	if err != nil {
		return false
	}
	if resolved, err := resolve(path); err == nil {
		path = resolved
	}
	for ; ; path = filepath.Dir(path) {
		if inner, err := os.Stat(path); err == nil && os.SameFile(inner, outer) {
			return true
		}
		if path == filepath.Dir(path) {
			return false
		}
	}
}

// Find returns the zarrfs mount at a directory.
func Find(directory string) (*Mount, error) {
	path, err := resolve(directory)
	if err != nil {
		return nil, err
	}
	stack, err := mountinfo.GetMounts(func(m *mountinfo.Info) (skip, stop bool) { return m.Mountpoint != path, false })
	if err != nil {
		return nil, fmt.Errorf("reading the mount table: %w", err)
	}
	if len(stack) > 0 {
		if top := stack[len(stack)-1]; strings.Contains(top.FSType, typeName) {
			return &Mount{Path: path, Device: fmt.Sprintf("%d:%d", top.Major, top.Minor)}, nil
		}
	}
	return nil, fmt.Errorf("%s is %w: `findmnt -t fuse.zarrfs` lists them", directory, ErrNotMounted)
}

// Unmount removes the mount unless it is in use.
func (m *Mount) Unmount() error {
	// The kernel lets go of a file a moment after its reader has.
	for delay := 5 * time.Millisecond; delay < 500*time.Millisecond; delay *= 2 {
		if err := unmount(m.Path, false); !errors.Is(err, syscall.EBUSY) {
			return err
		}
		time.Sleep(delay)
	}
	if _, err := os.Stat(m.Path); errors.Is(err, syscall.ENOTCONN) {
		return m.Detach() // the daemon is dead, so whoever holds on has nothing to lose
	}
	return fmt.Errorf("%s is busy: leave it and close its files (`fuser -vm` names who has not), or use --lazy", m.Path)
}

// Detach removes the mount from the tree at once, if it is still there. Its open files live on.
func (m *Mount) Detach() error {
	current, err := Find(m.Path)
	if errors.Is(err, ErrNotMounted) || errors.Is(err, os.ErrNotExist) || err == nil && *current != *m {
		return nil
	}
	return unmount(m.Path, true)
}

// resolve follows symbolic links without a stat of the last element, which a dead mount would fail.
func resolve(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	for range maxLinks {
		parent, err := filepath.EvalSymlinks(filepath.Dir(path))
		if err != nil {
			return "", err
		}
		path = filepath.Join(parent, filepath.Base(path))
		target, err := os.Readlink(path)
		if err != nil {
			return path, nil
		}
		if path = filepath.Clean(target); !filepath.IsAbs(target) {
			path = filepath.Join(parent, target)
		}
	}
	return "", &os.PathError{Op: "resolve", Path: path, Err: syscall.ELOOP}
}
