package stores

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/zarrfs/zarrfs/integration/harness"
)

// row is one line of an expected.tsv. Its kind says what the file at the path must be:
//
//	bytes     content with this SHA-256, of the size that stat gave
//	strings   JSON Lines; the hash is of each string followed by a NUL
//	blobs     the same, with each string decoded from base64
//	eio       a file that exists, and fails to read with EIO
//	error     a failure to mount, open or read
//	optional  like bytes, or an error
type row struct{ path, kind, sha256, note string }

func (r row) mayFail() bool { return r.kind == "error" || r.kind == "optional" }

func TestHardCasesAndDamage(t *testing.T) {
	const folder = "testdata/cases"
	checkRows(t, folder, readRows(t, folder))
}

func TestCorpus(t *testing.T) {
	folder := os.Getenv("ZARRFS_CORPUS")
	if folder == "" {
		t.Skip("ZARRFS_CORPUS does not name a folder of stores with an expected.tsv")
	}
	bySource := readRows(t, folder)
	// The table's answers come from readers that miss nested keys where .zarray does not declare them, and so give
	// zeros for this array. It holds the same values as its sibling, which does declare them.
	fixture := bySource["zarr-python/fixture"]
	find := func(path string) int { return slices.IndexFunc(fixture, func(r row) bool { return r.path == path }) }
	if legacy, declared := find("nested_legacy/data.raw"), find("nested/data.raw"); legacy >= 0 && declared >= 0 {
		fixture[legacy].sha256 = fixture[declared].sha256
	}
	checkRows(t, folder, bySource)
}

func checkRows(t *testing.T, folder string, bySource map[string][]row) {
	harness.NeedFUSE(t)
	binary := harness.Binary(t)
	t.Chdir(folder)
	for _, source := range slices.Sorted(maps.Keys(bySource)) {
		t.Run(source, func(t *testing.T) {
			rows, args := bySource[source], strings.Fields(source)
			if !slices.ContainsFunc(rows, func(r row) bool { return !r.mayFail() }) && refused(t, binary, args) {
				return
			}
			mount := harness.MountWith(t, binary, nil, args...)
			for _, r := range rows {
				if err := r.check(mount.Path(r.path)); err != nil {
					t.Errorf("%s (%s): %v", r.path, r.note, err)
				}
			}
		})
	}
}

func readRows(t *testing.T, folder string) map[string][]row {
	table := filepath.Join(folder, "expected.tsv")
	bySource := map[string][]row{}
	for _, line := range slices.Collect(strings.Lines(string(harness.ReadFile(t, table))))[1:] {
		cells := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		if len(cells) != 5 {
			t.Fatalf("%s: malformed line %q", table, line)
		}
		bySource[cells[0]] = append(bySource[cells[0]], row{cells[1], cells[2], cells[3], cells[4]})
	}
	return bySource
}

// refused tells whether zarrfs declines the source as a whole, with a reason.
func refused(t *testing.T, binary string, args []string) bool {
	command := exec.Command(binary, slices.Concat([]string{"run"}, args, []string{"--", "true"})...)
	command.Env = harness.Environment()
	result := harness.Capture(t, command)
	return result.Status == 1 && result.Stderr != ""
}

func (r row) check(path string) error {
	info, statErr := os.Stat(path)
	content, err := os.ReadFile(path)
	err = errors.Join(statErr, err)
	switch {
	case errors.Is(err, syscall.ENOTCONN), errors.Is(err, syscall.ECONNABORTED):
		return fmt.Errorf("the daemon died: %w", err)
	case r.kind == "eio" && statErr == nil && errors.Is(err, syscall.EIO), r.mayFail() && err != nil:
		return nil
	case err != nil:
		return err
	case r.kind == "eio" || r.kind == "error":
		return errors.New("read without an error")
	case info.Size() != int64(len(content)):
		return fmt.Errorf("stat gave %d bytes, and read %d", info.Size(), len(content))
	case r.kind == "strings" || r.kind == "blobs":
		if content, err = terminated(content, r.kind == "blobs"); err != nil {
			return err
		}
	}
	if fmt.Sprintf("%x", sha256.Sum256(content)) != r.sha256 {
		return errors.New("wrong bytes")
	}
	return nil
}

// terminated turns JSON Lines of strings into their contents, each followed by a NUL.
func terminated(lines []byte, inBase64 bool) (contents []byte, err error) {
	for line := range bytes.Lines(lines) {
		var text string
		if err = json.Unmarshal(line, &text); err != nil {
			return nil, err
		}
		if !inBase64 {
			contents = append(contents, text...)
		} else if contents, err = base64.StdEncoding.AppendDecode(contents, []byte(text)); err != nil {
			return nil, err
		}
		contents = append(contents, 0)
	}
	return contents, nil
}
