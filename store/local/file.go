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
	age := time.Since(time.Unix(stat.Ctim.Unix()))
	return store.Info{Size: stat.Size, Version: string(version), Weak: age.Abs() < tick, Modified: time.Unix(stat.Mtim.Unix())}, nil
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

func open(path string, flags int) (fd int, err error) {
	err = uninterrupted(func() (err error) {
		fd, err = unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC|unix.O_NOCTTY|flags, 0)
		return err
	})
	return fd, err
}

func readFull(fd int, dst []byte, offset int64) error {
	const largestRead = 1 << 30 // macOS refuses 2 GiB
	for len(dst) > 0 {
		n, err := unix.Pread(fd, dst[:min(len(dst), largestRead)], offset)
		switch {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return err
		case n == 0:
			return store.ErrChanged
		default:
			dst, offset = dst[n:], offset+int64(n)
		}
	}
	return nil
}

// uninterrupted repeats a system call that a signal broke off, as network file systems allow.
func uninterrupted(call func() error) error {
	for {
		if err := call(); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}
