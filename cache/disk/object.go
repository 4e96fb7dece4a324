package disk

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/zarrfs/zarrfs/store"
)

// object is the folder that holds the extents of one key of one store.
type object struct {
	cache *Cache
	dir   string
	id    string
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}

func (c *Cache) object(identity, key string) object {
	id := digest(identity + "\x00" + key)
	return object{cache: c, dir: c.dir + "/" + id, id: id}
}

// extent is a run of bytes of one version of an object. Its file's name says all of this.
type extent struct {
	version          string // hashed
	size, start, end int64
}

func (e extent) name() string {
	return strings.Join([]string{e.version, strconv.FormatInt(e.size, 10), strconv.FormatInt(e.start, 10), strconv.FormatInt(e.end, 10)}, "-")
}

func parseExtent(name string) (e extent, ok bool) {
	fields := strings.Split(name, "-")
	if len(fields) != 4 {
		return e, false
	}
	e.version = fields[0]
	for i, number := range [...]*int64{&e.size, &e.start, &e.end} {
		var err error
		if *number, err = strconv.ParseInt(fields[i+1], 10, 64); err != nil {
			return e, false
		}
	}
	return e, e.start < e.end && e.end <= e.size
}

// extents are sorted by their start, and may overlap.
type extents []extent

func (o object) extents() extents {
	dir, err := os.Open(o.dir)
	if err != nil {
		return nil
	}
	defer func() { _ = dir.Close() }()
	names, _ := dir.Readdirnames(0)
	var found extents
	for _, name := range names {
		if e, ok := parseExtent(name); ok {
			found = append(found, e)
		}
	}
	slices.SortFunc(found, func(a, b extent) int { return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(b.end, a.end)) })
	return found
}

// mayServe reports whether any of the requested bytes are held, in any version that would do.
func (held extents) mayServe(request store.Request) bool {
	version := digest(request.IfVersion)
	return slices.ContainsFunc(held, func(e extent) bool {
		offset, length := request.Clip(e.size)
		return e.start < offset+length && offset < e.end && (request.IfVersion == "" || e.version == version)
	})
}

func (held extents) of(info store.Info) extents {
	version := digest(info.Version)
	return slices.DeleteFunc(slices.Clone(held), func(e extent) bool { return e.version != version || e.size != info.Size })
}

// read fills what it can of dst, and returns the span of dst from its first missing byte to its last.
func (o object) read(held extents, dst []byte, offset int64) (from, to int64) {
	length := int64(len(dst))
	var done int64
	skipTo := func(position int64) {
		if position > done {
			if from == to {
				from = done
			}
			to = position
		}
	}
	for _, e := range held {
		start, end := max(e.start-offset, done), min(e.end-offset, length)
		if start >= end {
			continue
		}
		path := filepath.Join(o.dir, e.name())
		if err := readEntry(path, o.seed(e), e.end-e.start, dst[start:end], offset+start-e.start); err != nil {
			_ = os.Remove(path)
			continue
		}
		skipTo(start)
		done = end
	}
	skipTo(length)
	return from, to
}

// seed ties an entry's checksums to its place, so that a misplaced file counts as damage.
func (o object) seed(e extent) uint32 { return checksum(0, []byte(o.id+e.name())) }

func (o object) save(info store.Info, offset int64, data []byte) {
	cost := footprint(entrySize(int64(len(data))))
	if info.Weak || len(data) == 0 || cost > o.cache.limit {
		return
	}
	e := extent{version: digest(info.Version), size: info.Size, start: offset, end: offset + int64(len(data))}
	err := o.cache.reserve(cost)
	if err == nil {
		defer o.cache.unwritten.Add(-cost)
		if err = os.Mkdir(o.dir, 0o700); err == nil || errors.Is(err, fs.ErrExist) {
			err = writeEntry(filepath.Join(o.dir, e.name()), o.seed(e), data)
		}
	}
	if err != nil {
		o.cache.warn(err)
	}
}

func (o object) dropOtherVersions(held extents, current store.Info) {
	version := digest(current.Version)
	for _, e := range held {
		if e.version != version {
			_ = os.Remove(filepath.Join(o.dir, e.name()))
		}
	}
}
