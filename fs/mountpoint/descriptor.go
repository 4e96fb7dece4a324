package mountpoint

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

const descriptorPrefix = "/dev/fd/"

// Descriptor gives the N of a mountpoint that is written /dev/fd/N. That is a descriptor of the FUSE device which a privileged
// process has mounted and handed on, so that the daemon needs no privileges itself.
func Descriptor(mountpoint string) (descriptor int, ok bool) {
	number, ok := strings.CutPrefix(mountpoint, descriptorPrefix)
	n, err := strconv.ParseUint(number, 10, 31)
	return int(n), ok && err == nil
}

// OfDescriptor is the mountpoint that names a descriptor.
func OfDescriptor(descriptor int) string { return descriptorPrefix + strconv.Itoa(descriptor) }

// CheckDescriptor fails unless a descriptor belongs to a new mount, which no daemon has served yet.
func CheckDescriptor(descriptor int) error {
	if err := checkDescriptor(descriptor); err != nil {
		return fmt.Errorf("the mountpoint %s %w", OfDescriptor(descriptor), err)
	}
	return nil
}

func checkDescriptor(descriptor int) error {
	// Linux gives the FUSE device these numbers. A container may not have the device's file to compare with.
	const major, minor = 10, 229
	var stat unix.Stat_t
	err := unix.Fstat(descriptor, &stat)
	if device := uint64(stat.Rdev); err != nil || stat.Mode&unix.S_IFMT != unix.S_IFCHR || device != unix.Mkdev(major, minor) { //nolint:unconvert // The type depends on the system.
		return errors.New("is no open descriptor of /dev/fuse: the process that mounted it must hand it on")
	}
	if descriptor <= unix.Stderr {
		return errors.New("is a standard stream: hand the descriptor on as number 3 or above")
	}
	// The kernel's greeting waits in a new mount. Without one, the daemon would wait for ever.
	const patienceMilliseconds = 2000
	state := []unix.PollFd{{Fd: int32(descriptor), Events: unix.POLLIN}}
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		_, err = unix.Poll(state, patienceMilliseconds)
	}
	switch {
	case err != nil:
		return fmt.Errorf("cannot be used: %w", os.NewSyscallError("poll", err))
	case state[0].Revents&unix.POLLERR != 0:
		return fmt.Errorf("is not mounted: mount it first, with the option fd=%d", descriptor)
	case state[0].Revents&unix.POLLIN == 0:
		return errors.New("has been served before: each daemon needs a new mount")
	}
	return unix.SetNonblock(descriptor, false)
}
