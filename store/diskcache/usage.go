package diskcache

import (
	"cmp"
	"encoding/binary"
	"errors"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/zarrfs/zarrfs/internal/intmath"
)

// The usage file holds the bytes in use and their checksum, which processes update under its
// lock. Deletions and failed writes show only at the next recount.
const (
	usageName = "ledger" // fixed by the format, which other versions of zarrfs share
	usageSize = 8 + checksumSize
	pageSize  = 4096

	longestLockWait = time.Second
	lockPoll        = 200 * time.Microsecond
)

// footprint is the disk space that a file takes, with the folder that it may need.
func footprint(size int64) int64 { return intmath.RoundUp(size, pageSize) + pageSize }

// reserve makes room for so many bytes, and counts them as used and as unwritten.
func (c *Cache) reserve(cost int64) error {
	c.accounting.Lock()
	defer c.accounting.Unlock()
	usage, err := c.lockUsage()
	if err != nil {
		return err
	}
	defer func() { _ = usage.Close() }()
	record := make([]byte, usageSize)
	_, err = usage.ReadAt(record, 0)
	used := int64(binary.LittleEndian.Uint64(record))
	if err != nil || binary.LittleEndian.Uint32(record[8:]) != checksum(0, record[:8]) || used+cost > c.limit {
		// Evicting more than is needed keeps recounts rare.
		unwritten := c.unwritten.Load()
		used = unwritten + c.shrink(max(c.limit-unwritten-max(cost, c.limit/8), 0))
	}
	record = binary.LittleEndian.AppendUint64(record[:0], uint64(used+cost))
	_, err = usage.WriteAt(binary.LittleEndian.AppendUint32(record, checksum(0, record)), 0)
	if err == nil {
		c.unwritten.Add(cost)
	}
	return err
}

var errBusy = errors.New("another process holds the cache's lock")

func (c *Cache) lockUsage() (*os.File, error) {
	path := filepath.Join(c.dir, usageName)
	usage, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if errors.Is(err, fs.ErrNotExist) { // the user has emptied the cache
		if err = c.claim(); err == nil {
			usage, err = os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
		}
	}
	if err != nil {
		return nil, err
	}
	// Waiting has a limit, so that a stopped process cannot hang the others' reads.
	for deadline := time.Now().Add(longestLockWait); unix.Flock(int(usage.Fd()), unix.LOCK_EX|unix.LOCK_NB) != nil; time.Sleep(lockPoll) {
		if c.lockedOut || time.Now().After(deadline) {
			c.lockedOut = true
			return nil, errors.Join(errBusy, usage.Close())
		}
	}
	c.lockedOut = false
	return usage, nil
}

// shrink deletes the entries used longest ago until at most target bytes remain, and returns how
// many do. It walks twice rather than hold every path in memory.
func (c *Cache) shrink(target int64) (used int64) {
	type age struct{ time, cost int64 }
	var ages []age
	for _, info := range c.files() {
		ages = append(ages, age{info.ModTime().UnixNano(), footprint(info.Size())})
		used += footprint(info.Size())
	}
	if used <= target {
		return used
	}
	slices.SortFunc(ages, func(a, b age) int { return cmp.Compare(a.time, b.time) })
	var cutoff int64
	for remaining := used; remaining > target; ages = ages[1:] {
		cutoff, remaining = ages[0].time, remaining-ages[0].cost
	}
	for path, info := range c.files() {
		if last := info.ModTime().UnixNano(); (last < cutoff || last == cutoff && used > target) && os.Remove(path) == nil {
			used -= footprint(info.Size())
			_ = os.Remove(filepath.Dir(path)) // if that was its last entry
		}
	}
	return used
}

// files yields every entry, and whatever a killed writer left behind.
func (c *Cache) files() iter.Seq2[string, fs.FileInfo] {
	return func(yield func(string, fs.FileInfo) bool) {
		for dir := range pathsIn(c.dir) {
			for path := range pathsIn(dir) {
				if info, err := os.Lstat(path); err == nil && !yield(path, info) {
					return
				}
			}
		}
	}
}

func pathsIn(dir string) iter.Seq[string] {
	return func(yield func(string) bool) {
		file, err := os.OpenFile(dir, os.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW, 0)
		if err != nil {
			return
		}
		defer func() { _ = file.Close() }()
		for err == nil {
			var names []string
			names, err = file.Readdirnames(1024)
			for _, name := range names {
				if !yield(dir + "/" + name) {
					return
				}
			}
		}
	}
}
