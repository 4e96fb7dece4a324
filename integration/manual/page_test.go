// Package manual runs the commands that the README and the pages of docs/ show.
//
// A page's blocks of sh and python run in order, in an empty folder that has the examples. A block of fortran is saved under its
// program's name, and each line of a block of text must then appear in the output. Blocks of any other language are not run.
package manual

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/zarrfs/zarrfs/integration/harness"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readPage(t *testing.T, name string) string {
	t.Helper()
	return string(harness.ReadFile(t, filepath.Join(harness.Root(), name)))
}

// workFolder is where a reader of the manual would type.
func workFolder(t *testing.T) string {
	t.Helper()
	folder := t.TempDir()
	must(t, os.Symlink(filepath.Join(harness.Root(), "examples"), filepath.Join(folder, "examples")))
	t.Cleanup(func() { harness.Zarrfs(t, "unmount", "--lazy", filepath.Join(folder, "mnt")) })
	return folder
}

var (
	block    = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```")
	mounting = regexp.MustCompile(`zarrfs (mount|run) `)
	programs = regexp.MustCompile(`\b(cdo|nc(dump|ra|wa|ks)|gdal\w+|java|openslide-[a-z-]+|wget|curl|ffmpeg|ffprobe|gfortran|nifti_tool) `)
)

// passage is the commands of a page or of a part of it, and the lines that they are said to print.
type passage struct {
	script string
	output []string
}

func parse(text string) (p passage) {
	for _, match := range block.FindAllStringSubmatch(text, -1) {
		switch language, code := match[1], match[2]; language {
		case "sh":
			p.script += code
		case "python":
			p.script += "python - <<'END'\n" + code + "END\n"
		case "fortran":
			p.script += fmt.Sprintf("cat > %s.f90 <<'END'\n%sEND\n", strings.Fields(code)[1], code)
		case "text":
			p.output = append(p.output, strings.Split(strings.TrimSpace(code), "\n")...)
		}
	}
	return p
}

// run follows a passage in a folder. One that mounts nothing has to work with the FUSE device hidden, where the test can hide it.
func (p passage) run(t *testing.T, folder string) {
	t.Helper()
	if p.script == "" {
		t.Fatal("there are no commands")
	}
	words := []string{"bash", "-euo", "pipefail", "-c", p.script}
	if mounting.MatchString(p.script) {
		harness.NeedFUSE(t)
	} else if probe := withoutFUSE("true"); exec.Command(probe[0], probe[1:]...).Run() == nil {
		words = withoutFUSE(words...)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	shell := exec.CommandContext(ctx, words[0], words[1:]...)
	shell.Dir, shell.Env = folder, harness.Environment("PATH="+p.provide(t, folder)+":"+os.Getenv("PATH"))
	// The output goes to a file, which a server that a failed script has left behind cannot hold open as it would a pipe.
	output, err := os.Create(filepath.Join(t.TempDir(), "output"))
	must(t, err)
	defer output.Close()
	shell.Stdout, shell.Stderr, shell.SysProcAttr = output, output, &syscall.SysProcAttr{Setpgid: true}
	must(t, shell.Start())
	err = shell.Wait()
	_ = syscall.Kill(-shell.Process.Pid, syscall.SIGTERM) // It fails if nothing is left.
	printed := string(harness.ReadFile(t, output.Name()))
	if err != nil {
		t.Fatalf("%v from:\n%s\nThe output was:\n%s", err, p.script, printed)
	}
	rest := squeeze(printed)
	for _, line := range p.output {
		var found bool
		if _, rest, found = strings.Cut(rest, squeeze(line)); !found {
			t.Fatalf("%q is missing from its place in:\n%s", line, printed)
		}
	}
}

// withoutFUSE is a command that runs another in a mount namespace of its own, whose /dev has no FUSE device.
func withoutFUSE(words ...string) []string {
	const hide = `mount -t tmpfs devices /dev; mknod -m 666 /dev/null c 1 3; mknod /dev/urandom c 1 9; ln -s /proc/self/fd /dev; exec "$@"`
	return append([]string{"unshare", "--mount", "--propagation", "private", "sh", "-ec", hide, "sh"}, words...)
}

func squeeze(text string) string { return strings.Join(strings.Fields(text), " ") }

// provide makes sure of the programs that a passage calls, and returns a folder for PATH that has them.
func (p passage) provide(t *testing.T, folder string) (bin string) {
	t.Helper()
	bin = t.TempDir()
	must(t, os.Symlink(harness.Binary(t), filepath.Join(bin, "zarrfs")))
	for _, match := range programs.FindAllStringSubmatch(p.script, -1) {
		harness.Need(t, match[1])
	}
	if strings.Contains(p.script, "python ") {
		must(t, os.Symlink(harness.Need(t, harness.Tool("python", "bin", "python")), filepath.Join(bin, "python")))
	}
	if jar := harness.Tool("bioformats", "bioformats_jar", "bioformats_package.jar"); strings.Contains(p.script, filepath.Base(jar)) {
		if _, err := os.Stat(jar); err != nil {
			harness.Unavailable(t, "Bio-Formats is not installed; .ci/install installs it")
		}
		_ = os.Symlink(jar, filepath.Join(folder, filepath.Base(jar))) // An earlier passage may have made it.
	}
	return bin
}
