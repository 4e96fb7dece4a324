//go:build linux

package faults

import (
	"bytes"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/zarrfs/zarrfs/integration/harness"
)

// patience bounds the wait for a read that nothing should hold up.
const patience = time.Minute

// direct is a file that is read past the kernel's cache and readahead, so that zarrfs sees just the reads that are made.
type direct struct {
	*os.File
	t *testing.T
}

func openDirect(t *testing.T, path string) direct {
	t.Helper()
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_DIRECT, 0)
	must(t, err)
	t.Cleanup(func() { file.Close() })
	return direct{file, t}
}

// wantOrError reads at an offset, and fails the test if that gives other bytes than it should.
func (d direct) wantOrError(offset int, want []byte) error {
	d.t.Helper()
	got := make([]byte, len(want))
	_, err := d.ReadAt(got, int64(offset))
	if err == nil {
		harness.WantBytes(d.t, d.Name(), got, want)
	}
	return err
}

func (d direct) want(offset int, want []byte) {
	d.t.Helper()
	must(d.t, d.wantOrError(offset, want))
}

// job is a shell script that runs in the background. It ends with the test.
type job struct {
	t              *testing.T
	command        *exec.Cmd
	stdout, stderr bytes.Buffer
	done           chan struct{}
}

// start runs a script, whose arguments are $1 and so on.
func start(t *testing.T, script string, args ...string) *job {
	t.Helper()
	j := &job{t: t, done: make(chan struct{})}
	j.command = exec.Command(harness.Need(t, "bash"), append([]string{"-o", "pipefail", "-c", script, "bash"}, args...)...)
	j.command.Stdout, j.command.Stderr, j.command.SysProcAttr = &j.stdout, &j.stderr, &syscall.SysProcAttr{Setpgid: true}
	must(t, j.command.Start())
	go func() {
		_ = j.command.Wait() // The outcome is in ProcessState.
		close(j.done)
	}()
	t.Cleanup(func() {
		if !j.ended() {
			_ = syscall.Kill(-j.command.Process.Pid, syscall.SIGKILL) // It fails only if the group has just ended.
		}
	})
	return j
}

func cat(t *testing.T, path string) *job { return start(t, `exec cat "$1"`, path) }

func (j *job) ended() bool {
	select {
	case <-j.done:
		return true
	default:
		return false
	}
}

// succeeded waits for the job to end.
func (j *job) succeeded() bool {
	j.t.Helper()
	select {
	case <-j.done:
	case <-time.After(patience):
		j.t.Fatalf("waited %v for %s", patience, j.command)
	}
	return j.command.ProcessState.Success()
}

// output waits for a job that must succeed.
func (j *job) output() []byte {
	j.t.Helper()
	if !j.succeeded() {
		j.t.Fatalf("%s: %v\n%.1000s", j.command, j.command.ProcessState, &j.stderr)
	}
	return j.stdout.Bytes()
}

// finishUnless waits for a job that must succeed, but no longer than the daemon keeps a promise.
// broken describes how it does not, or is empty.
func (j *job) finishUnless(broken func() string) []byte {
	j.t.Helper()
	for deadline := time.Now().Add(5 * patience); !j.ended() && broken() == "" && time.Now().Before(deadline); {
		time.Sleep(20 * time.Millisecond)
	}
	if how := broken(); how != "" {
		j.t.Fatal(how)
	}
	return j.output()
}
