// Package commands tests the zarrfs program as its users run it.
package commands

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zarrfs/zarrfs/integration/harness"
)

// grid has 4 x 3 chunks, with padding on both axes.
var grid = harness.Array{Rows: 310, Columns: 1001, ChunkRows: 100, ChunkColumns: 400}

// newStore writes a group that holds grid as "a".
func newStore(t *testing.T) string {
	t.Helper()
	store := filepath.Join(t.TempDir(), "store.zarr")
	harness.WriteGroup(t, store)
	grid.Write(t, filepath.Join(store, "a"))
	return store
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// succeed runs zarrfs, which must not complain, and returns its output.
func succeed(t *testing.T, args ...string) string {
	t.Helper()
	return wantSuccess(t, harness.Zarrfs(t, args...))
}

func wantSuccess(t *testing.T, result harness.Result) string {
	t.Helper()
	if result.Status != 0 || result.Stderr != "" {
		t.Fatalf("status %d, standard error:\n%s", result.Status, result.Stderr)
	}
	return result.Stdout
}

// wantRefusal checks for an exit status and one line of explanation.
func wantRefusal(t *testing.T, result harness.Result, status int, words ...string) {
	t.Helper()
	if result.Status != status || !strings.HasPrefix(result.Stderr, "zarrfs: ") || strings.Count(result.Stderr, "\n") != 1 {
		t.Errorf("want status %d and one line; got status %d and %q", status, result.Status, result.Stderr)
	}
	wantWords(t, result.Stderr, words...)
}

func wantWords(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("%q is missing from:\n%s", word, text)
		}
	}
}

// withZarrfsInPath prepares a program that finds the zarrfs under test by its name.
func withZarrfsInPath(t *testing.T, program string, args ...string) *exec.Cmd {
	t.Helper()
	bin := t.TempDir()
	must(t, os.Symlink(harness.Binary(t), filepath.Join(bin, "zarrfs")))
	command := exec.Command(harness.Need(t, program), args...)
	command.Env = harness.Environment("PATH=" + bin + ":" + os.Getenv("PATH"))
	return command
}

// mountTableLine returns what /proc/mounts says of a mountpoint.
func mountTableLine(t *testing.T, mountpoint string) string {
	t.Helper()
	for line := range strings.Lines(string(harness.ReadFile(t, "/proc/mounts"))) {
		if strings.Fields(line)[1] == mountpoint {
			return line
		}
	}
	return ""
}
