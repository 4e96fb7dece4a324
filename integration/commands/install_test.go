package commands

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/zarrfs/zarrfs/integration/harness"
)

func inCheckout(t *testing.T, script string, args ...string) string {
	t.Helper()
	command := exec.Command(filepath.Join(harness.Root(), script), args...)
	command.Dir, command.Env = harness.Root(), harness.Environment()
	return wantSuccess(t, harness.Capture(t, command))
}

func TestDemo(t *testing.T) {
	t.Parallel()
	harness.NeedFUSE(t)
	wantWords(t, inCheckout(t, "examples/demo.sh", harness.Binary(t)), "data.npy", "zarrfs unmount")
}

func TestInstall(t *testing.T) {
	t.Parallel()
	prefix := t.TempDir()
	inCheckout(t, "packaging/install.sh", harness.Binary(t), harness.Binary(t), prefix)
	raw := harness.Run(t, filepath.Join(prefix, "bin/zarrfs"), "cat", newStore(t), "a/data.raw")
	harness.WantBytes(t, "data.raw", []byte(raw), grid.Raw())
	wantWords(t, string(harness.ReadFile(t, filepath.Join(prefix, "share/man/man1/zarrfs-mount.1"))), "MOUNTPOINT", "--memory")
	wantWords(t, harness.Run(t, "bash", "-c", `source "$0" && complete -p zarrfs`,
		filepath.Join(prefix, "share/bash-completion/completions/zarrfs")), "zarrfs")

	harness.Run(t, "make", "-C", harness.Root(), "uninstall", "PREFIX="+prefix)
	if left := harness.Run(t, "find", prefix, "-type", "f"); left != "" {
		t.Errorf("make uninstall left:\n%s", left)
	}
}
