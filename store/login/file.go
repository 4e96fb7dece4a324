package login

import (
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// rereadAfter lets a mount follow a file whose token is replaced before it expires.
	rereadAfter = 5 * time.Second
	largestFile = 1 << 20
)

// file is a small text file that may be replaced at any time.
type file struct {
	path string
	// optional marks a file that the user has not named. If it cannot be read it counts as empty, so
	// that public data stays readable.
	optional bool

	mutex   sync.Mutex
	text    string
	expires time.Time
}

func newFile(path string, optional bool) *file {
	// The daemon leaves the working directory.
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	return &file{path: path, optional: optional}
}

func (f *file) read() (string, error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if time.Now().Before(f.expires) {
		return f.text, nil
	}
	text, err := readText(f.path)
	if err != nil && !f.optional && f.text == "" {
		return "", err
	}
	// A file that is being rewritten, or a pipe that has been read, is empty or gone.
	if text != "" || f.optional {
		f.text = text
	}
	f.expires = time.Now().Add(rereadAfter)
	return f.text, nil
}

func (f *file) forget() {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.expires = time.Time{}
}

func readText(path string) (string, error) {
	opened, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer opened.Close()
	text, err := io.ReadAll(transform.NewReader(io.LimitReader(opened, largestFile), unicode.BOMOverride(transform.Nop)))
	return string(text), err
}
