// Package local is the store of a directory. It holds no descriptor between calls, and follows
// symbolic links, since git-annex and DataLad keep every object behind one.
package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"github.com/zarrfs/zarrfs/store"
)

const (
	// readAttempts bounds the rereading of a file that is being written in place.
	readAttempts = 8
)

type directory struct {
	root     string // absolute, and ends in a slash
	counters *store.Counters
	timeout  time.Duration
	// openCached opens a key without waiting. It is nil where that cannot be done.
	openCached func(key string) (int, error)
}

// Open is OpenWithin a minute.
func Open(dir string, counters *store.Counters) (store.Store, error) {
	return OpenWithin(dir, counters, time.Minute)
}

// OpenWithin returns the store of the files under dir, whose operations fail after a timeout without progress.
// The counters may be nil.
func OpenWithin(dir string, counters *store.Counters, timeout time.Duration) (store.Store, error) {
	root, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	d := &directory{root: store.Prefix(root), counters: cmp.Or(counters, new(store.Counters)), timeout: timeout}
	info, err := watched(context.Background(), d, "", func(*call) (os.FileInfo, error) {
		d.openCached = cachedOpener(d.root)
		return os.Stat(root)
	})
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return nil, fmt.Errorf("%s is not a directory", dir)
	}
	return d, nil
}

func (d *directory) Get(ctx context.Context, key string, request store.Request) ([]byte, store.Info, error) {
	if err := store.CheckKey(key); err != nil {
		return nil, store.Info{}, err
	}
	r := &reading{key: key, request: request}
	for attempt := 1; ; attempt++ {
		d.counters.Requests.Add(1)
		info, err := promptly(ctx, d, key, func(c *call) (store.Info, error) {
			info, err := d.read(c, r)
			if request.Beside != "" && errors.Is(err, store.ErrNotFound) {
				err = d.missBeside(key, request.Beside)
			}
			return info, err
		})
		if err == nil {
			return r.data, info, nil
		}
		if !errors.Is(err, store.ErrChanged) || request.IfVersion != "" || attempt == readAttempts {
			return nil, store.Info{}, &keyError{d.root, key, err}
		}
		if err := letWriterFinish(ctx, attempt); err != nil {
			return nil, store.Info{}, err
		}
	}
}

// openFile uses a bare descriptor, because an os.File costs a poller registration and a finalizer.
func (d *directory) openFile(c *call, key string) (fd int, err error) {
	if c == nil {
		fd, err = d.openCached(key)
	} else {
		fd, err = open(d.root+key, unix.O_NONBLOCK) // The flag keeps a FIFO from blocking the open.
	}
	if err != nil {
		return -1, d.explain(d.root+key, err)
	}
	return fd, nil
}

func (d *directory) read(c *call, r *reading) (store.Info, error) {
	fd, err := d.openFile(c, r.key)
	if err != nil {
		return store.Info{}, err
	}
	defer func() { _ = unix.Close(fd) }()

	var before, after unix.Stat_t
	if err := uninterrupted(func() error { return unix.Fstat(fd, &before) }); err != nil {
		return store.Info{}, err
	}
	info, err := describe(&before)
	if err != nil {
		return store.Info{}, err
	}
	offset, length, err := r.request.Resolve(info)
	if err != nil {
		return store.Info{}, err
	}
	if err := r.fill(c, fd, offset, length); err != nil {
		return store.Info{}, err
	}
	d.counters.Bytes.Add(length)
	if err := uninterrupted(func() error { return unix.Fstat(fd, &after) }); err != nil {
		return store.Info{}, err
	}
	if written(&before, &after) {
		return store.Info{}, store.ErrChanged
	}
	return info, nil
}

func (d *directory) Stat(ctx context.Context, key string) (store.Info, error) {
	if err := store.CheckKey(key); err != nil {
		return store.Info{}, err
	}
	d.counters.Requests.Add(1)
	info, err := promptly(ctx, d, key, func(c *call) (store.Info, error) { return d.stat(c, key) })
	if err != nil {
		return store.Info{}, &keyError{d.root, key, err}
	}
	return info, nil
}

func (d *directory) stat(c *call, key string) (store.Info, error) {
	var stat unix.Stat_t
	if c == nil {
		fd, err := d.openFile(c, key)
		if err != nil {
			return store.Info{}, err
		}
		defer func() { _ = unix.Close(fd) }()
		if err := unix.Fstat(fd, &stat); err != nil {
			return store.Info{}, err
		}
	} else if err := uninterrupted(func() error { return unix.Stat(d.root+key, &stat) }); err != nil {
		return store.Info{}, d.explain(d.root+key, err)
	}
	return describe(&stat)
}

func (d *directory) Remote() bool { return false }

func (d *directory) Close() error { return nil }
