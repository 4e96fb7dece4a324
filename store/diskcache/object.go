package diskcache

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

// regionSize is the span of an object whose extents share a folder, so that finding one stays cheap
// in an archive of a million members.
const regionSize = 2 << 20

// object is one key of one store.
type object struct {
	cache *Cache
	id    string
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}

func (c *Cache) object(identity, key string) object {
	return object{cache: c, id: digest(identity + "\x00" + key)}
}

// dir returns the folder of the region that holds an offset.
func (o object) dir(offset int64) string {
	return o.cache.dir + "/" + o.id + "-" + strconv.FormatInt(offset/regionSize, 10)
}

func (o object) path(e extent) string { return o.dir(e.start) + "/" + e.name() }

// extent is a run of bytes within one region of one version of an object. Its file's name says all of this.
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
	return e, e.start <= e.end && e.end <= e.size
}

// extents are sorted by their start, and may overlap.
type extents []extent

// extentsAround returns those in the region that holds an offset.
func (o object) extentsAround(offset int64) extents {
	var found extents
	for path := range pathsIn(o.dir(offset)) {
		if e, ok := parseExtent(filepath.Base(path)); ok {
			found = append(found, e)
		}
	}
	slices.SortFunc(found, func(a, b extent) int { return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(b.end, a.end)) })
	return found
}

// mayServe reports whether the extents of a request's first region make it worth asking for the
// version. Where a suffix starts is not known before, so the object's first region stands in.
func (held extents) mayServe(request store.Request) bool {
	return slices.ContainsFunc(held, func(e extent) bool {
		offset, length := request.Clip(e.size)
		overlaps := e.start < offset+length && offset < e.end || request.Offset < 0 && offset >= regionSize
		return overlaps && (request.IfVersion == "" || e.version == digest(request.IfVersion))
	})
}

// extentsOf returns those of one version in the regions of a range.
func (o object) extentsOf(info store.Info, offset, length int64) (held extents) {
	for at := offset - offset%regionSize; at < offset+length; at += regionSize {
		held = append(held, o.extentsAround(at)...)
	}
	version := digest(info.Version)
	return slices.DeleteFunc(held, func(e extent) bool { return e.version != version || e.size != info.Size })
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
		path := o.path(e)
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
	if int64(len(data)) > o.cache.limit {
		return
	}
	for len(data) > 0 {
		n := min(int64(len(data)), regionSize-offset%regionSize)
		o.saveExtent(info, offset, data[:n])
		offset, data = offset+n, data[n:]
	}
}

func (o object) saveExtent(info store.Info, offset int64, data []byte) {
	cost := footprint(entrySize(int64(len(data))))
	if cost > o.cache.limit {
		return
	}
	e := extent{version: digest(info.Version), size: info.Size, start: offset, end: offset + int64(len(data))}
	err := o.cache.reserve(cost)
	if err == nil {
		defer o.cache.unwritten.Add(-cost)
		if err = os.Mkdir(o.dir(offset), 0o700); err == nil || errors.Is(err, fs.ErrExist) {
			err = writeEntry(o.path(e), o.seed(e), data)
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
			_ = os.Remove(o.path(e))
		}
	}
}

// drop removes every extent that holds a part of a range.
func (o object) drop(info store.Info, offset, length int64) {
	for _, e := range o.extentsOf(info, offset, length) {
		if e.start < offset+length && offset < e.end {
			_ = os.Remove(o.path(e))
		}
	}
}
