//go:build linux

package faults

import (
	"strings"
	"testing"

	"github.com/zarrfs/zarrfs/integration/harness"
)

func TestRunFailsIfAReadFailed(t *testing.T) {
	t.Parallel()
	harness.NeedFUSE(t)
	f := newFolder(t)
	f.line("a", 4, 8*kib)
	f.put("a/c/2", []byte("damaged"))
	for script, want := range map[string]int{
		"cat {}/c/0":                  0,
		"cat {}/no-such-name; exit 0": 0,
		// The kernel reads ahead into the damaged chunk, which the command never asks for.
		"head -c 16384 {}/data.raw":                       0,
		"cat {}/data.raw; exit 3":                         3,
		"cat {}/data.raw; exit 0":                         1,
		"dd if={}/data.raw iflag=direct bs=32768; exit 0": 1,
	} {
		result := harness.Zarrfs(t, "run", f.path("a"), "--", "sh", "-c", script)
		_, why, explained := strings.Cut(result.Stderr, "a read failed")
		if result.Status != want || explained != (want == 1) || explained && !strings.Contains(why, "c/2") {
			t.Errorf("%s: got status %d, want %d\n%s", script, result.Status, want, result.Stderr)
		}
	}
}
