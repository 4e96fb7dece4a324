package commands

import (
	"errors"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/zarrfs/zarrfs/integration/harness"
	"github.com/zarrfs/zarrfs/integration/slowstore"
)

// daemonPID reads the process ID from a log of level info.
func daemonPID(t *testing.T, logPath string) string {
	t.Helper()
	match := regexp.MustCompile(`"pid": (\d+)`).FindSubmatch(harness.ReadFile(t, logPath))
	if match == nil {
		t.Fatal("the log names no process")
	}
	return string(match[1])
}

// That the command returns at all shows that the daemon has let go of the pipes.
func TestMountLeavesADaemonUntilUnmount(t *testing.T) {
	t.Parallel()
	store, mountpoint := newStore(t), harness.Mountpoint(t)
	work := filepath.Dir(store)
	must(t, os.Symlink(mountpoint, filepath.Join(work, "mnt")))
	mount := harness.Command(t, "mount", "--log-file", "log", "--log-level", "info", "store.zarr", "mnt/")
	mount.Dir = work
	wantSuccess(t, harness.Capture(t, mount))

	harness.WantBytes(t, "data.raw", harness.ReadFile(t, filepath.Join(mountpoint, "a/data.raw")), grid.Raw())
	wantWords(t, mountTableLine(t, mountpoint), store+" ", " fuse.zarrfs ro,nosuid,nodev")
	process := "/proc/" + daemonPID(t, filepath.Join(work, "log"))
	if directory, err := os.Readlink(process + "/cwd"); directory != "/" {
		t.Errorf("the daemon works in %q: %v", directory, err)
	}

	succeed(t, "unmount", filepath.Join(work, "mnt"))
	wantRefusal(t, harness.Zarrfs(t, "unmount", mountpoint), 1, "not a zarrfs mount")
	harness.Eventually(t, "the daemon to exit", func() bool {
		_, err := os.Readlink(process + "/exe")
		return err != nil
	})
}

func TestSignalsUnmountEvenWhenBusy(t *testing.T) {
	t.Parallel()
	store := newStore(t)
	for _, signal := range []os.Signal{syscall.SIGINT, syscall.SIGTERM} {
		m := harness.Mount(t, store)
		harness.Open(t, m.Path("a/data.raw"))
		m.Signal(t, signal)
		if status := m.Wait(t); status != 0 || harness.IsMounted(m.Dir) {
			t.Errorf("after %v: status %d, mounted %v", signal, status, harness.IsMounted(m.Dir))
		}
	}
}

func TestUnmountRefusesABusyMountUnlessLazy(t *testing.T) {
	t.Parallel()
	m := harness.Mount(t, newStore(t))
	file := harness.Open(t, m.Path("a/data.raw"))
	wantRefusal(t, harness.Zarrfs(t, "unmount", m.Dir), 1, "busy", "--lazy")
	succeed(t, "unmount", "--lazy", m.Dir)
	harness.WantBytes(t, "the file that stayed open", readAll(t, file), grid.Raw())
	must(t, file.Close())
	if status := m.Wait(t); status != 0 {
		t.Errorf("the daemon ended with status %d", status)
	}
}

func TestUnmountClearsAKilledDaemon(t *testing.T) {
	t.Parallel()
	store := newStore(t)
	m := harness.Mount(t, store)
	harness.Open(t, m.Path("a/data.raw"))
	m.Signal(t, syscall.SIGKILL)
	m.Wait(t)
	if _, err := os.Stat(m.Dir); !errors.Is(err, syscall.ENOTCONN) {
		t.Errorf("stat of a dead mount: %v", err)
	}
	wantRefusal(t, harness.Zarrfs(t, "mount", store, m.Dir), 1, "zarrfs unmount")
	succeed(t, "unmount", m.Dir)
	succeed(t, "mount", store, m.Dir)
	harness.WantBytes(t, "data.raw", m.Read(t, "a/data.raw"), grid.Raw())
}

func TestAnEndingDaemonSparesItsSuccessor(t *testing.T) {
	t.Parallel()
	store := newStore(t)
	first := harness.Mount(t, store)
	harness.Open(t, first.Path("a/data.raw"))
	succeed(t, "unmount", "--lazy", first.Dir)
	succeed(t, "mount", store, first.Dir)
	first.Signal(t, syscall.SIGTERM)
	first.Wait(t)
	harness.WantBytes(t, "data.raw", first.Read(t, "a/data.raw"), grid.Raw())
}

func TestMountFromFstab(t *testing.T) {
	t.Parallel()
	harness.Need(t, "/sbin/mount.fuse3")
	wantWords(t, wantSuccess(t, inOwnMachine(t, "fstab")), "allow_other", ".zarray", "data.nii", "12:34")
}

func TestOptionsForOthersAreTolerated(t *testing.T) {
	t.Parallel()
	mountpoint := harness.Mountpoint(t)
	succeed(t, newStore(t), mountpoint, "-o", "rw,_netdev,x-systemd.automount,user=me,no-sign-request,dev,suid")
	wantWords(t, mountTableLine(t, mountpoint), " ro,nosuid,nodev")
}

func TestSecretsStayOutOfTheMountTableAndTheLog(t *testing.T) {
	t.Parallel()
	store := newStore(t)
	harness.WriteFile(t, filepath.Join(store, "a/c/0/0"), []byte("damaged"))
	server := httptest.NewServer(slowstore.Handler(store, slowstore.Options{}))
	defer server.Close()
	m := harness.Mount(t, "--log-level", "debug", strings.Replace(server.URL, "//", "//me:hunter2@", 1)+"/a?signature=hunter2")
	if _, err := os.ReadFile(m.Path("data.raw")); !errors.Is(err, syscall.EIO) {
		t.Errorf("reading a damaged chunk: %v", err)
	}
	for _, text := range []string{mountTableLine(t, m.Dir), m.Log(t), string(m.Read(t, ".zarrfs/errors.log"))} {
		if text == "" || strings.Contains(text, "hunter2") {
			t.Errorf("want text without the secret, got %q", text)
		}
	}
}

// inOwnMachine runs a scenario of testdata/machines.sh, whose changes no other process sees.
func inOwnMachine(t *testing.T, scenario string) harness.Result {
	t.Helper()
	if os.Geteuid() != 0 {
		harness.Unavailable(t, "a mount namespace takes root")
	}
	harness.NeedFUSE(t)
	harness.Need(t, "fusermount3")
	harness.Need(t, "setpriv")
	command := exec.Command(harness.Need(t, "unshare"), "--mount", "--propagation", "private",
		"sh", "testdata/machines.sh", scenario, harness.Binary(t), newStore(t))
	command.Env = harness.Environment()
	return harness.Capture(t, command)
}

func TestMountOnOtherMachines(t *testing.T) {
	t.Parallel()
	for _, scenario := range []string{
		"user", "user_clears_a_dead_mount", "user_runs", "root_without_fusermount", "others_are_kept_out",
		"descriptor", "descriptor_in_the_foreground", "user_namespace",
	} {
		t.Run(scenario, func(t *testing.T) {
			harness.WantBytes(t, "data.raw", []byte(wantSuccess(t, inOwnMachine(t, scenario))), grid.Raw())
		})
	}
	for scenario, remedy := range map[string]string{
		"no_device":                   "modprobe fuse",
		"user_without_fusermount":     "fuse3",
		"user_in_a_foreign_directory": "not writable",
		"user_unmounts_while_busy":    "busy",
		"descriptor_served_before":    "served before",
		"descriptor_not_mounted":      "fd=3",
		"descriptor_of_a_file":        "no open descriptor of /dev/fuse",
		"root_without_capability":     "SYS_ADMIN",
	} {
		t.Run(scenario, func(t *testing.T) { wantRefusal(t, inOwnMachine(t, scenario), 1, remedy) })
	}
	wantWords(t, inOwnMachine(t, "user_allows_others").Stderr, "user_allow_other") // in fusermount3's own words
}
