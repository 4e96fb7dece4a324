package local

import (
	"context"
	"errors"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"github.com/zarrfs/zarrfs/store"
)

// A file's times move in ticks, so a second write within one tick leaves them as they are.
const (
	kernelTick = 10 * time.Millisecond
	coarseTick = 2 * time.Second // of file systems that keep no fraction of a second
)

func describe(stat *unix.Stat_t) (store.Info, error) {
	switch stat.Mode & unix.S_IFMT {
	case unix.S_IFREG:
	case unix.S_IFDIR:
		return store.Info{}, errors.New("a directory is where a file should be")
	default:
		return store.Info{}, errors.New("not a regular file")
	}
	version := strconv.AppendUint(make([]byte, 0, 72), stat.Ino, 16)
	for _, n := range [...]int64{stat.Size, stat.Mtim.Nano(), stat.Ctim.Nano()} {
		version = strconv.AppendInt(append(version, '-'), n, 16)
	}
	tick := kernelTick
	if stat.Ctim.Nsec == 0 {
		tick = coarseTick
	}
	// Unlike the mtime, the ctime cannot be set back by cp -p or rsync.
	changed := time.Unix(stat.Ctim.Unix())
	return store.Info{
		Size: stat.Size, Version: string(version), Weak: time.Since(changed).Abs() < tick,
		Written: changed.Add(tick), Modified: time.Unix(stat.Mtim.Unix()),
	}, nil
}

// written reports whether an open file's content may have changed. Being replaced by a rename
// moves its ctime too, but leaves the content whole.
func written(before, after *unix.Stat_t) bool {
	return before.Size != after.Size || before.Mtim != after.Mtim ||
		before.Ctim != after.Ctim && before.Nlink == after.Nlink && after.Nlink > 0
}

func letWriterFinish(ctx context.Context, attempt int) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(time.Millisecond << attempt):
		return nil
	}
}

const openFlags = unix.O_RDONLY | unix.O_CLOEXEC | unix.O_NOCTTY

func open(path string, flags int) (fd int, err error) {
	err = uninterrupted(func() (err error) {
		fd, err = unix.Open(path, openFlags|flags, 0)
		return err
	})
	return fd, err
}

// uninterrupted repeats a system call that a signal broke off, as network file systems allow.
func uninterrupted(call func() error) error {
	for {
		if err := call(); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}
