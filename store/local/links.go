package local

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/zarrfs/zarrfs/store"
)

// Encloses implements store.Linking.
func (d *directory) Encloses(key string) bool {
	inside, _ := watched(context.Background(), d, key, func(*call) (bool, error) { return d.encloses(key), nil })
	return inside
}

func (d *directory) encloses(key string) bool {
	root, err := filepath.EvalSymlinks(d.root)
	if err != nil {
		return false
	}
	target, err := filepath.EvalSymlinks(d.root + key)
	if err != nil || !strings.HasPrefix(target, store.Prefix(root)) {
		return false
	}
	info, err := os.Lstat(target)
	return err == nil && info.Mode().IsRegular()
}
