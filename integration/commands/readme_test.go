package commands

import (
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/zarrfs/zarrfs/integration/harness"
)

// Lines that call make are only checked against the Makefile, since one of them is this very run.
// The tests below run the scripts behind the others.
func TestReadmeCommands(t *testing.T) {
	t.Parallel()
	harness.NeedFUSE(t)
	readme := harness.ReadFile(t, filepath.Join(harness.Root(), "README.md"))
	var script strings.Builder
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllSubmatch(readme, -1) {
		for line := range strings.Lines(string(block[1])) {
			if target, ok := strings.CutPrefix(line, "make "); ok {
				harness.Run(t, "make", "--dry-run", "-C", harness.Root(), strings.Fields(target)[0])
			} else {
				script.WriteString(line)
			}
		}
	}
	wantWords(t, script.String(), "zarrfs mount", "zarrfs unmount")

	shell := withZarrfsInPath(t, "bash", "-euo", "pipefail", "-c", script.String())
	shell.Dir = t.TempDir()
	t.Cleanup(func() { harness.Zarrfs(t, "unmount", "--lazy", filepath.Join(shell.Dir, "mnt")) })
	must(t, os.Symlink(filepath.Join(harness.Root(), "examples"), filepath.Join(shell.Dir, "examples")))
	// The temperature is xarray's for that date and place.
	wantWords(t, wantSuccess(t, harness.Capture(t, shell)), "data.nc", "time,lat,lon,temperature\n", "2024-07-01,55,15,18.5\n")
	wantWords(t, string(harness.ReadFile(t, filepath.Join(shell.Dir, "july.nc"))), "\x89HDF")
	picture, err := png.DecodeConfig(harness.Open(t, filepath.Join(shell.Dir, "nuclei.png")))
	if err != nil || picture.Width != 128 || picture.Height != 96 {
		t.Errorf("nuclei.png is %+v, %v", picture, err)
	}
}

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
