package join

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func readSaved(t *testing.T, content string) ([]string, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "sources.txt")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return ReadSourceList(path)
}

func TestSourceListAsEditorsSaveIt(t *testing.T) {
	want := []string{"día 1.zarr", "it's#2.zarr", "s3://bucket/3.json?x=1"}
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.Join(want, "\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	for _, content := range []string{
		strings.Join(want, "\n"),
		strings.Join(want, "\r"),
		"\ufeff" + strings.Join(want, "\r\n") + "\r\n",
		"\n  " + strings.Join(want, " \t\n\n") + "\u00a0\n",
		`"` + strings.Join(want, "\"\r\n\"") + `"`,
		utf16,
	} {
		if got, err := readSaved(t, content); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q: got %q, %v", content, got, err)
		}
	}
}

func TestUnusableSourceListIsRefused(t *testing.T) {
	for content, reason := range map[string]string{"\r\n \n": "names no source", "d\xeda.zarr": "UTF-8", "a\x00.\x00": "UTF-8"} {
		if _, err := readSaved(t, content); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("%q: got %v, want %q", content, err, reason)
		}
	}
}
