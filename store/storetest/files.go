package storetest

import (
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"
)

// writes gives each file a time of its own, however coarse the file system's clock is.
var writes atomic.Int64

// Writer returns a Subject.Put that replaces files under a directory atomically.
func Writer(t testing.TB, dir string) func(key string, data []byte) {
	staging := filepath.Join(t.TempDir(), "staged")
	return func(key string, data []byte) {
		t.Helper()
		path := filepath.Join(dir, key)
		modified := time.Unix(1_600_000_000+writes.Add(1), 0)
		for _, err := range []error{
			os.MkdirAll(filepath.Dir(path), 0o700),
			os.WriteFile(staging, data, 0o600),
			os.Chtimes(staging, modified, modified),
			os.Rename(staging, path),
		} {
			if err != nil {
				t.Error(err)
			}
		}
	}
}
