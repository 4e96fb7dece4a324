package local

import (
	"errors"

	"golang.org/x/sys/unix"
)

// cachedOpener returns a function that opens a key if the kernel has its path cached, and if that stays on the
// root's file system. It fails with ENOENT or errWouldWait. There is none if opening a file there may wait.
func cachedOpener(root string) func(key string) (int, error) {
	if !onDisk(root) {
		return nil
	}
	if fd, err := openCached(unix.AT_FDCWD, root); err == nil { // The path crosses no mount.
		_ = unix.Close(fd)
		return func(key string) (int, error) { return openCached(unix.AT_FDCWD, root+key) }
	}
	return func(key string) (int, error) {
		// The root is not kept open, since another folder may be moved into its place.
		folder, err := unix.Open(root, unix.O_PATH|unix.O_CLOEXEC, 0)
		if err != nil {
			return -1, errWouldWait
		}
		defer func() { _ = unix.Close(folder) }()
		return openCached(folder, "./"+key)
	}
}

func onDisk(folder string) bool {
	const zfsMagic = 0x2fc12fc1
	var system unix.Statfs_t
	if unix.Statfs(folder, &system) != nil {
		return false
	}
	switch uint32(system.Type) {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC, zfsMagic,
		unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC:
		return true
	}
	return false
}

func openCached(folder int, path string) (int, error) {
	const resolveCached = 0x20
	fd, err := unix.Openat2(folder, path, &unix.OpenHow{Flags: openFlags | unix.O_NONBLOCK, Resolve: unix.RESOLVE_NO_XDEV | resolveCached})
	if err != nil && !errors.Is(err, unix.ENOENT) {
		return -1, errWouldWait
	}
	return fd, err
}

// readCached reads as much of the start of dst as takes no waiting, which may be nothing.
func readCached(fd int, dst []byte, offset int64) int {
	n, err := unix.Preadv2(fd, [][]byte{dst}, offset, unix.RWF_NOWAIT)
	if errors.Is(err, unix.EOPNOTSUPP) && inMemory(fd) {
		n, err = unix.Pread(fd, dst, offset)
	}
	if err != nil {
		return 0
	}
	return n
}

// inMemory reports whether a file is on tmpfs, which never waits but cannot say so. Only such files have seals,
// and asking for them does not reach the file system, as fstatfs would.
func inMemory(fd int) bool {
	_, err := unix.FcntlInt(uintptr(fd), unix.F_GET_SEALS, 0)
	return err == nil
}
