package main

import (
	"embed"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/zarrfs/zarrfs/integration/harness"
)

//go:embed testdata/*.py testdata/field.pco
var scripts embed.FS

// The peers, as peer.py names them.
const (
	tensorstore = "tensorstore"
	zarrPython  = "zarr"
)

func (b *bench) command(program string, args ...string) *exec.Cmd {
	command := exec.CommandContext(b.ctx, program, args...)
	command.Env = harness.Environment()
	command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) }
	return command
}

// execute runs a program to its end, and returns the seconds that it took. A nil stdout is /dev/null.
func (b *bench) execute(stdout io.Writer, program string, args ...string) (float64, error) {
	command := b.command(program, args...)
	var stderr strings.Builder
	command.Stdout, command.Stderr = stdout, &stderr
	seconds, err := clock(command.Run)
	if err != nil {
		return 0, fmt.Errorf("%s: %w\n%s", command, err, &stderr)
	}
	return seconds, nil
}

func clock(work func() error) (float64, error) {
	start := time.Now()
	err := work()
	return time.Since(start).Seconds(), err
}

// python runs one of the scripts in the environment that has the given peer, and returns what it prints.
func (b *bench) python(peer, script string, args ...string) (string, error) {
	interpreter := harness.Tool("zarr-python", "bin", "python")
	if peer == tensorstore {
		interpreter = harness.Tool("tensorstore", "bin", "python")
	}
	var stdout strings.Builder
	_, err := b.execute(&stdout, interpreter, append([]string{filepath.Join(b.scratch, "testdata", script)}, args...)...)
	return strings.TrimSpace(stdout.String()), err
}

// ask is python for peer.py, asked each question once in a run.
func (b *bench) ask(peer string, args ...string) (string, error) {
	key := fmt.Sprint(peer, args)
	if answer, ok := b.answers[key]; ok {
		return answer, nil
	}
	answer, err := b.python(peer, "peer.py", append([]string{peer}, args...)...)
	if err == nil {
		b.answers[key] = answer
	}
	return answer, err
}

// peerSeconds is a peer's best time among the patterns, on an array's directory or URL.
func (b *bench) peerSeconds(peer, array string, patterns ...string) (best float64, err error) {
	for i, pattern := range patterns {
		answer, err := b.ask(peer, array, "time", pattern, strconv.Itoa(b.runs))
		if err != nil {
			return 0, err
		}
		seconds, err := strconv.ParseFloat(answer, 64)
		if err != nil {
			return 0, err
		}
		if i == 0 || seconds < best {
			best = seconds
		}
	}
	return best, nil
}

// consume has a Python library read a file of the mount; see consumers.py. Start-up is not counted.
func (b *bench) consume(task string, args ...string) (seconds float64, sum uint32, err error) {
	answer, err := b.python(zarrPython, "consumers.py", append([]string{task}, args...)...)
	if err == nil {
		_, err = fmt.Sscan(answer, &seconds, &sum)
	}
	return seconds, sum, err
}
