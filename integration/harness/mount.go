package harness

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"
)

// patience bounds every wait for something that must happen. It is far above any real need.
const patience = time.Minute

// Mounted is a running `zarrfs mount --foreground`.
type Mounted struct {
	// Dir is the mountpoint.
	Dir string
	// PID is the daemon's.
	PID int

	daemon  *exec.Cmd
	logPath string
	exited  chan struct{}
	waited  bool
}

// NeedFUSE ends the test unless this user can mount.
func NeedFUSE(t testing.TB) {
	t.Helper()
	device, err := os.OpenFile("/dev/fuse", os.O_RDWR, 0)
	if err != nil {
		Unavailable(t, "FUSE is not available: %v", err)
	}
	device.Close()
	if os.Geteuid() != 0 {
		Need(t, "fusermount3")
	}
}

// Mount mounts until the test ends. The arguments are flags and sources.
func Mount(t testing.TB, args ...string) *Mounted {
	t.Helper()
	return MountEnv(t, nil, args...)
}

// MountEnv is Mount with NAME=VALUE pairs added to the daemon's environment.
func MountEnv(t testing.TB, env []string, args ...string) *Mounted {
	t.Helper()
	return MountWith(t, Binary(t), env, args...)
}

// MountWith is MountEnv with a chosen build of zarrfs.
func MountWith(t testing.TB, binary string, env []string, args ...string) *Mounted {
	t.Helper()
	m := &Mounted{Dir: Mountpoint(t), logPath: filepath.Join(t.TempDir(), "log"), exited: make(chan struct{})}
	log, err := os.Create(m.logPath)
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	m.daemon = exec.Command(binary, slices.Concat([]string{"mount", "--foreground"}, args, []string{m.Dir})...)
	m.daemon.Env, m.daemon.Stdout, m.daemon.Stderr = Environment(env...), log, log
	endWithParent(m.daemon)
	if err := m.daemon.Start(); err != nil {
		t.Fatal(err)
	}
	m.PID = m.daemon.Process.Pid
	go func() {
		_ = m.daemon.Wait() // the outcome is in ProcessState
		close(m.exited)
	}()
	t.Cleanup(func() { m.stop(t) })
	Eventually(t, "the mount to answer", func() bool { return m.hasExited() || IsMounted(m.Dir) })
	if m.hasExited() {
		t.Fatalf("%s: exit status %d", m.daemon, m.Wait(t))
	}
	return m
}

// Mountpoint returns an empty folder for a test that mounts by itself, and clears it afterwards.
func Mountpoint(t testing.TB) string {
	t.Helper()
	NeedFUSE(t)
	folder := t.TempDir()
	t.Cleanup(func() {
		if IsMounted(folder) {
			Run(t, Binary(t), "unmount", "--lazy", folder)
		}
	})
	return folder
}

// Path returns the place of a file in the mount.
func (m *Mounted) Path(elements ...string) string {
	return filepath.Join(m.Dir, filepath.Join(elements...))
}

// Read returns the content of a file in the mount.
func (m *Mounted) Read(t testing.TB, elements ...string) []byte {
	t.Helper()
	return ReadFile(t, m.Path(elements...))
}

// Stats returns the counters of .zarrfs/stats.json.
func (m *Mounted) Stats(t testing.TB) map[string]int64 {
	t.Helper()
	var stats map[string]int64
	if err := json.Unmarshal(m.Read(t, ".zarrfs", "stats.json"), &stats); err != nil {
		t.Fatalf("stats.json: %v", err)
	}
	return stats
}

// Log returns what the daemon has logged so far.
func (m *Mounted) Log(t testing.TB) string {
	t.Helper()
	return string(ReadFile(t, m.logPath))
}

// Signal sends a signal to the daemon.
func (m *Mounted) Signal(t testing.TB, signal os.Signal) {
	t.Helper()
	if err := m.daemon.Process.Signal(signal); err != nil && !errors.Is(err, os.ErrProcessDone) {
		t.Fatal(err)
	}
}

// Wait returns the exit status of a daemon that the test has told to end.
func (m *Mounted) Wait(t testing.TB) int {
	t.Helper()
	m.waited = true
	Eventually(t, "the daemon to exit", m.hasExited)
	return m.daemon.ProcessState.ExitCode()
}

func (m *Mounted) hasExited() bool {
	select {
	case <-m.exited:
		return true
	default:
		return false
	}
}

// stop fails the test if the daemon crashed or saw a data race.
func (m *Mounted) stop(t testing.TB) {
	defer func() {
		m.Signal(t, syscall.SIGKILL)
		<-m.exited
		if t.Failed() {
			log := m.Log(t)
			t.Logf("the end of the daemon's log:\n%s", log[max(0, len(log)-8<<10):])
		}
	}()
	if !m.waited {
		m.Signal(t, syscall.SIGTERM)
		if status := m.Wait(t); status != 0 {
			t.Errorf("the daemon ended with status %d", status)
		}
	}
}

// IsMounted reports whether a folder is a mountpoint, even of a daemon that has died.
func IsMounted(folder string) bool {
	var inner, outer syscall.Stat_t
	if err := syscall.Stat(folder, &inner); err != nil {
		return errors.Is(err, syscall.ENOTCONN) || errors.Is(err, syscall.ECONNABORTED)
	}
	return syscall.Stat(filepath.Dir(folder), &outer) == nil && inner.Dev != outer.Dev
}

// Eventually waits until a condition holds.
func Eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !condition(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited %v for %s", patience, what)
		}
	}
}
