package mountpoint

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	// Device is what a process must be able to open in order to mount.
	Device = "/dev/fuse"
	// Flags are those of a zarrfs mount.
	Flags = unix.MS_RDONLY | unix.MS_NOSUID | unix.MS_NODEV

	typeName = "fuse." + Subtype
)

func unmount(path string, lazy bool) error {
	flags, helperFlags := unix.UMOUNT_NOFOLLOW, "-u"
	if lazy {
		flags, helperFlags = flags|unix.MNT_DETACH, "-uz"
	}
	err := unix.Unmount(path, flags)
	if errors.Is(err, unix.EPERM) {
		return fusermount(helperFlags, path)
	}
	return os.NewSyscallError("unmount "+path, err)
}

// fusermount runs the setuid helper through which ordinary users unmount.
func fusermount(flags, path string) error {
	helper, err := exec.LookPath("fusermount3")
	if err != nil {
		helper = "fusermount" // FUSE 2's, with which go-fuse mounts too
	}
	output, err := exec.Command(helper, flags, "--", path).CombinedOutput()
	switch {
	case err == nil:
		return nil
	case strings.HasSuffix(string(output), "busy\n"):
		return unix.EBUSY
	default:
		return fmt.Errorf("cannot unmount %s, which takes root or fusermount3 and the user who mounted it: %w %s", path, err, output)
	}
}
