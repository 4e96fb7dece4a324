package commands

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/zarrfs/zarrfs/integration/harness"
)

// runCommand prepares `zarrfs run`, and returns a check that its mountpoint is gone.
func runCommand(t *testing.T, words ...string) (command *exec.Cmd, tidy func() bool) {
	t.Helper()
	harness.NeedFUSE(t)
	temporary := t.TempDir()
	command = harness.Command(t, append([]string{"run", newStore(t), "--"}, words...)...)
	command.Env = append(command.Env, "TMPDIR="+temporary)
	return command, func() bool {
		left, err := os.ReadDir(temporary)
		return err == nil && len(left) == 0
	}
}

func TestRunPassesTheMountAndTheStreams(t *testing.T) {
	t.Parallel()
	command, tidy := runCommand(t, "sh", "-c", "cat - {}/a/c/0/0 {}/a/c/0/1")
	command.Stdin = strings.NewReader("piped")
	want := "piped" + string(grid.Chunk(0, 0)) + string(grid.Chunk(0, 1))
	harness.WantBytes(t, "the output", []byte(wantSuccess(t, harness.Capture(t, command))), []byte(want))
	if !tidy() {
		t.Error("the mountpoint is left")
	}
}

func TestRunExitsAsTheCommandDid(t *testing.T) {
	t.Parallel()
	for status, words := range map[int][]string{
		42:  {"sh", "-c", "exit 42"},
		137: {"sh", "-c", "kill -KILL $$"},
		127: {"no-such-program"},
		126: {"{}/a/data.raw"},
	} {
		command, tidy := runCommand(t, words...)
		if result := harness.Capture(t, command); result.Status != status || !tidy() {
			t.Errorf("%v: want status %d and no mountpoint; got %+v, tidy %v", words, status, result, tidy())
		}
	}
}

// startScript returns once the script has printed a line, with the rest of its output. Its input
// stays open until the test ends.
func startScript(t *testing.T, command *exec.Cmd) io.Reader {
	t.Helper()
	input, err := command.StdinPipe()
	must(t, err)
	t.Cleanup(func() { input.Close() })
	pipe, err := command.StdoutPipe()
	must(t, err)
	must(t, command.Start())
	output := bufio.NewReader(pipe)
	_, err = output.ReadString('\n')
	must(t, err)
	return output
}

func TestRunForwardsSignalsAndServesToTheEnd(t *testing.T) {
	t.Parallel()
	for _, signal := range []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGUSR1} {
		command, tidy := runCommand(t, "sh", "-c", "trap 'cat {}/a/c/0/0; exit 9' INT TERM USR1; echo ready; while sleep 0.05; do :; done")
		output := startScript(t, command)
		must(t, command.Process.Signal(signal))
		last, err := io.ReadAll(output)
		must(t, err)
		harness.WantBytes(t, "what the trap read", last, grid.Chunk(0, 0))
		if err := command.Wait(); command.ProcessState.ExitCode() != 9 || !tidy() {
			t.Errorf("after %v: %v, tidy %v", signal, err, tidy())
		}
	}
}

func TestRunUnmountsEvenIfKilled(t *testing.T) {
	t.Parallel()
	command, tidy := runCommand(t, "sh", "-c", "cd {}; echo ready; read line")
	startScript(t, command)
	must(t, command.Process.Kill())
	harness.Eventually(t, "the mountpoint to go", tidy)
	if err := command.Wait(); err == nil {
		t.Error("run outlived SIGKILL")
	}
}
