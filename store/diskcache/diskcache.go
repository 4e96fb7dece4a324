// Package diskcache keeps the bytes that remote stores return, across mounts, in a folder that several
// processes may share. Whatever goes wrong with the folder costs a refetch and nothing else.
package diskcache

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"

	"go.uber.org/zap"

	"github.com/zarrfs/zarrfs/store"
)

// layoutName is the cache's own subfolder. Nothing outside it is ever deleted.
const layoutName = "zarrfs-1"

// Cache is a folder of bounded size.
type Cache struct {
	dir   string
	limit int64
	log   *zap.Logger
	// unwritten is what this process has reserved, and a recount may not see yet.
	unwritten atomic.Int64
	warned    sync.Once

	// accounting lets one of this process's writers at a time wait for the usage file.
	accounting sync.Mutex
	lockedOut  bool // the last wait was in vain
}

// Open prepares a cache of at most limit bytes under dir, for the owner alone.
func Open(dir string, limit int64, log *zap.Logger) (*Cache, error) {
	dir, err := filepath.Abs(filepath.Join(dir, layoutName))
	if err != nil {
		return nil, err
	}
	c := &Cache{dir: dir, limit: limit, log: log}
	err = c.claim()
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		c.warn(err)
		return c, nil
	} else if err != nil {
		return nil, err
	}
	// The limit may be lower than that of the last mount.
	if err := c.reserve(0); err != nil {
		c.warn(err)
	}
	return c, nil
}

// claim makes the folder, and refuses one in which someone else could plant or read entries.
func (c *Cache) claim() error {
	if err := os.MkdirAll(c.dir, 0o700); err != nil {
		return err
	}
	info, err := os.Lstat(c.dir)
	if err != nil {
		return err
	}
	if !info.IsDir() || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
		return fmt.Errorf("%s is not a directory of your own", c.dir)
	}
	if info.Mode().Perm() == 0o700 {
		return nil
	}
	return os.Chmod(c.dir, 0o700)
}

// Wrap returns a store that reads through the cache. The identity tells this store's keys from
// those of all others; only its hash is written, so it may hold a secret.
func (c *Cache) Wrap(inner store.Store, identity string) store.Store {
	return &cachedStore{Store: inner, cache: c, identity: identity}
}

func (c *Cache) warn(err error) {
	// While another process evicts, names vanish and the lock is busy. Both pass.
	if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, errBusy) {
		c.warned.Do(func() { c.log.Warn("cannot write to the disk cache; reads go on without it", zap.Error(err)) })
	}
}
