package commands

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zarrfs/zarrfs/integration/harness"
)

func TestWrongUsageExitsWithTwo(t *testing.T) {
	t.Parallel()
	for line, word := range map[string]string{
		"mout a b":                         "mount",
		"mount":                            "SOURCE",
		"mount a":                          "MOUNTPOINT",
		"mount --colour a b":               "--colour",
		"mount a b c":                      "--stack",
		"mount --stack t --concat t a b c": "exclude",
		"mount --pad-value 1 a b":          "--pad-value",
		"mount --memory lots a b":          "512MiB",
		"mount --memory 512 a b":           "unit",
		"mount --ttl 5 a b":                "inf",
		"mount --ttl -1s a b":              "--ttl",
		"mount --timeout 0 a b":            "--timeout",
		"mount --zarr-format 4 a b":        "2 or 3",
		"mount --list doc a b":             "doc",
		"mount --absent-status 503 a b":    "4xx",
		"mount --log-level loud a b":       "--log-level",
		"mount --uid -1 a b":               "--uid",
		"a b -o colour":                    "colour",
		"a b -o memory":                    "needs a value",
		"unmount":                          "1 arg",
		"run a":                            "COMMAND",
		"run a --":                         "COMMAND",
		"run -- true":                      "SOURCE",
		"cat a":                            "PATH",
		"info":                             "SOURCE",
		"verify a b":                       "1 arg",
	} {
		t.Run(line, func(t *testing.T) {
			wantRefusal(t, harness.Zarrfs(t, strings.Fields(line)...), 2, word, "--help")
		})
	}
	if bare := harness.Zarrfs(t); bare.Status != 2 || !strings.Contains(bare.Stderr, "Available Commands") {
		t.Errorf("without arguments: %+v", bare)
	}
}

func TestBadSourcesAreNamed(t *testing.T) {
	t.Parallel()
	mountpoint, plain, broken := harness.Mountpoint(t), t.TempDir(), t.TempDir()
	harness.WriteFile(t, filepath.Join(plain, "notes.txt"), []byte("no arrays here"))
	harness.WriteFile(t, filepath.Join(broken, "zarr.json"), []byte(`{"zarr_format": 3,`))
	for source, cause := range map[string]string{filepath.Join(plain, "absent"): "no such", plain: "not a Zarr store", broken: "JSON"} {
		for _, args := range [][]string{
			{"mount", source, mountpoint},
			{"mount", "--foreground", source, mountpoint},
			{"run", source, "--", "true"},
			{"cat", source, "data.raw"},
			{"info", source},
			{"verify", source},
		} {
			wantRefusal(t, harness.Zarrfs(t, args...), 1, source, cause)
		}
	}
	if harness.IsMounted(mountpoint) {
		t.Error("a refused source was mounted")
	}
}

func TestBadMountpointsAreNamed(t *testing.T) {
	t.Parallel()
	store, full, links := newStore(t), t.TempDir(), t.TempDir()
	harness.WriteFile(t, filepath.Join(full, "file"), nil)
	must(t, os.Mkdir(filepath.Join(store, "inner"), 0o755))
	must(t, os.Symlink(filepath.Join(store, "inner"), filepath.Join(links, "inner")))
	for mountpoint, cause := range map[string]string{
		filepath.Join(full, "absent"): "mkdir",
		filepath.Join(full, "file"):   "not a directory",
		full:                          "not empty",
		store:                         "inside the source",
		filepath.Join(store, "inner"): "inside the source",
		filepath.Join(links, "inner"): "inside the source",
		harness.Mount(t, store).Dir:   "zarrfs unmount",
	} {
		wantRefusal(t, harness.Zarrfs(t, "mount", store, mountpoint), 1, mountpoint, cause)
	}
	empty := harness.Mountpoint(t)
	wantRefusal(t, harness.Zarrfs(t, "mount", "--cache-dir", filepath.Join(empty, "cache"), store, empty), 1, "--cache-dir")
}

func TestHelpAndVersion(t *testing.T) {
	t.Parallel()
	wantWords(t, succeed(t, "--version"), "zarrfs version 0.")
	reference := string(harness.ReadFile(t, filepath.Join(harness.Root(), "docs", "commands.md")))
	for _, command := range []string{"mount", "unmount", "run", "serve", "cat", "info", "verify"} {
		help := succeed(t, command, "--help")
		wantWords(t, help, "Examples:", "zarrfs "+command)
		_, flags, _ := strings.Cut(help, "Flags:")
		for word := range strings.FieldsSeq(flags) {
			if strings.HasPrefix(word, "--") && !strings.Contains(reference, word) {
				t.Errorf("docs/commands.md lacks %s", word)
			}
		}
	}
}
