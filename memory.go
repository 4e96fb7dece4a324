package zarrfs

import (
	"fmt"
	"os"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"golang.org/x/sys/unix"

	"github.com/zarrfs/zarrfs/internal/allowance"
)

const (
	minMemory        = 1 << 20
	minDefaultMemory = 16 << 20
	maxDefaultMemory = 4 << 30
)

// DefaultMemory is a quarter of what the machine has, or of what the cgroup or ulimit allows, and at most 4 GiB.
func DefaultMemory() int64 {
	budget := uint64(maxDefaultMemory)
	for _, limit := range []memlimit.Provider{memlimit.FromSystem, memlimit.FromCgroup, fromUlimit} {
		if bytes, err := limit(); err == nil {
			budget = min(budget, bytes/4)
		}
	}
	return int64(max(budget, minDefaultMemory))
}

// fromUlimit is what `ulimit -v` and `ulimit -d` leave, which batch systems set. Go has reserved much address
// space by the time that it starts, and crashes if it is refused more.
func fromUlimit() (uint64, error) {
	var total, data, unused uint64
	if pages, err := os.ReadFile("/proc/self/statm"); err == nil {
		_, _ = fmt.Sscan(string(pages), &total, &unused, &unused, &unused, &unused, &data) // What is not known counts as 0.
	}
	left := ^uint64(0)
	for resource, pages := range map[int]uint64{unix.RLIMIT_AS: total, unix.RLIMIT_DATA: data} {
		var limit unix.Rlimit
		if err := unix.Getrlimit(resource, &limit); err != nil {
			return 0, err
		}
		left = min(left, limit.Cur-min(limit.Cur, pages*uint64(os.Getpagesize())+allowance.Overhead))
	}
	return left, nil
}
