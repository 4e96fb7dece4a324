package local

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/zarrfs/zarrfs/store"
)

const listBatch = 1024

func (d *directory) List(ctx context.Context, folder string) iter.Seq2[store.Entry, error] {
	return func(yield func(store.Entry, error) bool) {
		if err := d.list(ctx, folder, yield); err != nil && !errors.Is(err, store.ErrNotFound) {
			yield(store.Entry{}, &keyError{d.root, folder, err})
		}
	}
}

func (d *directory) list(ctx context.Context, folder string, yield func(store.Entry, error) bool) error {
	if err := store.CheckKey(folder); err != nil {
		return err
	}
	d.counters.Requests.Add(1)
	// If this call is abandoned, the collector closes the folder.
	file, err := watched(ctx, d, folder, func(*call) (*os.File, error) { return d.openFolder(filepath.Join(d.root, folder)) })
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	for {
		entries, err := watched(ctx, d, folder, func(c *call) ([]store.Entry, error) { return readBatch(c, file) })
		for _, entry := range entries {
			if !yield(entry, nil) {
				return nil
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func (d *directory) openFolder(path string) (*os.File, error) {
	fd, err := open(path, unix.O_DIRECTORY)
	if errors.Is(err, unix.EACCES) {
		return nil, fmt.Errorf("%w: %w", store.ErrCannotList, err)
	} else if err != nil {
		return nil, d.explain(path, err)
	}
	return os.NewFile(uintptr(fd), path), nil
}

func readBatch(c *call, folder *os.File) ([]store.Entry, error) {
	found, err := folder.ReadDir(listBatch)
	entries := make([]store.Entry, 0, len(found))
	for _, entry := range found {
		isFolder := entry.IsDir()
		if entry.Type()&os.ModeSymlink != 0 {
			c.timer.Progress()
			target, err := os.Stat(filepath.Join(folder.Name(), entry.Name()))
			if isFolder = err == nil && target.IsDir(); isFolder && leadsBack(folder.Name(), target) {
				continue
			}
		}
		entries = append(entries, store.Entry{Name: entry.Name(), Folder: isFolder})
	}
	return entries, err
}

// leadsBack reports whether a link's target is a folder on the path to the link, so that a walk
// through it would never end.
func leadsBack(path string, target os.FileInfo) bool {
	for ; ; path = filepath.Dir(path) {
		if passed, err := os.Stat(path); err == nil && os.SameFile(passed, target) {
			return true
		} else if path == "/" {
			return false
		}
	}
}
