// Package local is the store of a directory. It holds no descriptor between calls, and follows
// symbolic links, since git-annex and DataLad keep every object behind one.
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

const (
	// readAttempts bounds the rereading of a file that is being written in place.
	readAttempts = 8
	listBatch    = 1024
)

type directory struct {
	root     string // absolute, and ends in a slash
	counters *store.Counters
}

// Open returns the store of the files under dir. The counters may be nil.
func Open(dir string, counters *store.Counters) (store.Store, error) {
	root, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(root)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return nil, fmt.Errorf("%s is not a directory", dir)
	}
	if counters == nil {
		counters = new(store.Counters)
	}
	return &directory{root: store.Prefix(root), counters: counters}, nil
}

func (d *directory) Get(ctx context.Context, key string, request store.Request) ([]byte, store.Info, error) {
	if err := store.CheckKey(key); err != nil {
		return nil, store.Info{}, err
	}
	for attempt := 1; ; attempt++ {
		data, info, err := d.read(d.root+key, request)
		if err == nil {
			return data, info, nil
		}
		if !errors.Is(err, store.ErrChanged) || request.IfVersion != "" || attempt == readAttempts {
			return nil, store.Info{}, &keyError{d.root, key, err}
		}
		if err := letWriterFinish(ctx, attempt); err != nil {
			return nil, store.Info{}, err
		}
	}
}

// read uses bare descriptors, because an os.File costs a poller registration and a finalizer.
func (d *directory) read(path string, request store.Request) ([]byte, store.Info, error) {
	d.counters.Requests.Add(1)
	// O_NONBLOCK keeps a FIFO from blocking the open.
	fd, err := open(path, unix.O_NONBLOCK)
	if err != nil {
		return nil, store.Info{}, d.explain(path, err)
	}
	defer func() { _ = unix.Close(fd) }()

	var before, after unix.Stat_t
	if err := uninterrupted(func() error { return unix.Fstat(fd, &before) }); err != nil {
		return nil, store.Info{}, err
	}
	info, err := describe(&before)
	if err != nil {
		return nil, store.Info{}, err
	}
	offset, length, err := request.Resolve(info)
	if err != nil {
		return nil, store.Info{}, err
	}
	data := request.Buffer(length)
	if err := readFull(fd, data, offset); err != nil {
		return nil, store.Info{}, err
	}
	d.counters.Bytes.Add(length)
	if err := uninterrupted(func() error { return unix.Fstat(fd, &after) }); err != nil {
		return nil, store.Info{}, err
	}
	if written(&before, &after) {
		return nil, store.Info{}, store.ErrChanged
	}
	return data, info, nil
}

func (d *directory) Stat(_ context.Context, key string) (store.Info, error) {
	if err := store.CheckKey(key); err != nil {
		return store.Info{}, err
	}
	d.counters.Requests.Add(1)
	path := d.root + key
	var stat unix.Stat_t
	if err := uninterrupted(func() error { return unix.Stat(path, &stat) }); err != nil {
		return store.Info{}, &keyError{d.root, key, d.explain(path, err)}
	}
	info, err := describe(&stat)
	if err != nil {
		return store.Info{}, &keyError{d.root, key, err}
	}
	return info, nil
}

func (d *directory) List(_ context.Context, folder string) iter.Seq2[store.Entry, error] {
	return func(yield func(store.Entry, error) bool) {
		if err := d.list(folder, yield); err != nil && !errors.Is(err, store.ErrNotFound) {
			yield(store.Entry{}, &keyError{d.root, folder, err})
		}
	}
}

func (d *directory) list(folder string, yield func(store.Entry, error) bool) error {
	if err := store.CheckKey(folder); err != nil {
		return err
	}
	d.counters.Requests.Add(1)
	path := filepath.Join(d.root, folder)
	fd, err := open(path, unix.O_DIRECTORY)
	if errors.Is(err, unix.EACCES) {
		return fmt.Errorf("%w: %w", store.ErrCannotList, err)
	} else if err != nil {
		return d.explain(path, err)
	}
	file := os.NewFile(uintptr(fd), path)
	defer func() { _ = file.Close() }()
	for {
		entries, err := file.ReadDir(listBatch)
		for _, entry := range entries {
			folder := entry.IsDir()
			if entry.Type()&os.ModeSymlink != 0 {
				target, err := os.Stat(filepath.Join(path, entry.Name()))
				if folder = err == nil && target.IsDir(); folder && leadsBack(path, target) {
					continue
				}
			}
			if !yield(store.Entry{Name: entry.Name(), Folder: folder}, nil) {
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

func (d *directory) Remote() bool { return false }

func (d *directory) Close() error { return nil }
