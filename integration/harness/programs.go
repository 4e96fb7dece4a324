// Package harness runs zarrfs and the programs that read its files, for tests through real mounts.
//
// Programs are found in PATH or in the tools folder that .ci/install fills: $ZARRFS_TOOLS, by default
// ~/.cache/zarrfs-tools. A test whose needs are not met is skipped, or fails if CI=true.
package harness

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Unavailable ends a test that cannot run here: a skip, or in CI a failure.
func Unavailable(t testing.TB, format string, args ...any) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf(format, args...)
	}
	t.Skipf(format, args...)
}

// Tool returns a path inside the tools folder.
func Tool(elements ...string) string {
	folder := os.Getenv("ZARRFS_TOOLS")
	if folder == "" {
		folder = filepath.Join(os.Getenv("HOME"), ".cache", "zarrfs-tools")
	}
	return filepath.Join(folder, filepath.Join(elements...))
}

// Need returns the path of a program from PATH or the tools folder.
func Need(t testing.TB, program string) string {
	t.Helper()
	for _, candidate := range []string{program, Tool("programs", "bin", program)} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	Unavailable(t, "%s is not installed; .ci/install installs it", program)
	return ""
}

// Run runs a program that must succeed, and returns its standard output.
func Run(t testing.TB, program string, args ...string) string {
	t.Helper()
	command := exec.Command(Need(t, program), args...)
	command.Env = Environment()
	result := Capture(t, command)
	if result.Status != 0 {
		t.Fatalf("%s: exit status %d\n%s%s", command, result.Status, result.Stdout, result.Stderr)
	}
	return result.Stdout
}

// Python runs a script with the Python that has zarr, xarray and the file readers.
func Python(t testing.TB, script string, args ...string) string {
	t.Helper()
	return Run(t, Tool("python", "bin", "python"), append([]string{script}, args...)...)
}

// WriteAndCheck runs a Python script once to write a folder of stores, and again to check a mount of it with some programs.
func WriteAndCheck(t testing.TB, script string, programs ...string) (folder string, m *Mounted) {
	t.Helper()
	for _, program := range programs {
		Need(t, program)
	}
	folder = t.TempDir()
	Python(t, script, folder)
	m = Mount(t, folder)
	Python(t, script, folder, m.Dir)
	return folder, m
}

// TensorstorePython runs a script with the Python that has tensorstore.
func TensorstorePython(t testing.TB, script string, args ...string) string {
	t.Helper()
	return Run(t, Tool("tensorstore", "bin", "python"), append([]string{script}, args...)...)
}

// Result is what a finished program left.
type Result struct {
	Stdout, Stderr string
	// Status is the exit status, or -1 after a signal.
	Status int
}

// Capture runs a command that may fail.
func Capture(t testing.TB, command *exec.Cmd) Result {
	t.Helper()
	var stdout, stderr bytes.Buffer
	command.Stdout, command.Stderr = &stdout, &stderr
	var exit *exec.ExitError
	if err := command.Run(); err != nil && !errors.As(err, &exit) {
		t.Fatalf("%s: %v", command, err)
	}
	return Result{Stdout: stdout.String(), Stderr: stderr.String(), Status: command.ProcessState.ExitCode()}
}

// Environment is this process's, then settings that keep the cloud SDKs from asking a metadata
// service for credentials, then the given NAME=VALUE pairs.
func Environment(extra ...string) []string {
	offline := []string{
		"AWS_EC2_METADATA_DISABLED=true",
		"AZURE_TOKEN_CREDENTIALS=EnvironmentCredential",
		"GOOGLE_APPLICATION_CREDENTIALS=" + os.DevNull,
	}
	return append(append(os.Environ(), offline...), extra...)
}
