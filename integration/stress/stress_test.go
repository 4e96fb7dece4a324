//go:build linux

// Package stress holds the daemon to its promises under load and at scale. By default the tests are
// short. ZARRFS_STRESS=DURATION runs the readers for that long and the rest at full size, and
// ZARRFS_SEED=N picks other reads.
package stress

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/zarrfs/zarrfs/integration/harness"
)

const (
	memoryFlag = "--memory=16MiB"
	// maxResident is the promise: the budget and 128 MiB.
	maxResident = (16 + 128) << 20
)

// scaled picks a size for the short or the long run.
func scaled(short, long int) int {
	if os.Getenv("ZARRFS_STRESS") == "" {
		return short
	}
	return long
}

func duration(t *testing.T) time.Duration {
	t.Helper()
	d, err := time.ParseDuration(cmp.Or(os.Getenv("ZARRFS_STRESS"), "3s"))
	if err != nil {
		t.Fatalf("ZARRFS_STRESS: %v", err)
	}
	return d
}

func seed(t *testing.T) uint64 {
	t.Helper()
	n, err := strconv.ParseUint(cmp.Or(os.Getenv("ZARRFS_SEED"), "1"), 10, 64)
	if err != nil {
		t.Fatalf("ZARRFS_SEED: %v", err)
	}
	return n
}

// memory returns a size from the daemon's /proc/PID/status, in bytes.
func memory(t *testing.T, m *harness.Mounted, field string) int64 {
	t.Helper()
	status := harness.ReadFile(t, fmt.Sprintf("/proc/%d/status", m.PID))
	kibibytes, err := strconv.ParseInt(string(regexp.MustCompile(field + `:\s*(\d+) kB`).FindSubmatch(status)[1]), 10, 64)
	if err != nil {
		t.Fatal(err)
	}
	return kibibytes << 10
}

func wantBoundedMemory(t *testing.T, m *harness.Mounted) {
	t.Helper()
	peak := memory(t, m, "VmHWM")
	t.Logf("peak resident memory: %d MiB", peak>>20)
	if peak > maxResident {
		t.Errorf("that is above %d MiB", maxResident>>20)
	}
}
