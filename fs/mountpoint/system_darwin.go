package mountpoint

import (
	"os"

	"golang.org/x/sys/unix"
)

const (
	// Device is empty: macFUSE's helper opens the device.
	Device = ""
	// Flags are unused: macFUSE's helper mounts.
	Flags = 0

	typeName = "fuse" // macFUSE's types have no subtype
)

func unmount(path string, lazy bool) error {
	flags := 0
	if lazy {
		flags = unix.MNT_FORCE
	}
	return os.NewSyscallError("unmount "+path, unix.Unmount(path, flags))
}
