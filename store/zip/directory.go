package zip

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"
	"sync/atomic"
	"time"

	"github.com/google/btree"

	"github.com/zarrfs/zarrfs/store"
)

// The records that end an archive.
const (
	endMagic     = "PK\x05\x06"
	endSize      = 22
	locatorMagic = "PK\x06\x07"
	locatorSize  = 20
	end64Magic   = "PK\x06\x06"
	end64Size    = 56
	longestTail  = end64Size + locatorSize + endSize + 0xffff // with a comment
)

var (
	errDamaged     = errors.New("the zip archive is damaged")
	errNoDirectory = errors.New("not a zip archive, or one that is cut short: it has no directory at its end")
	le             = binary.LittleEndian
)

// directory is the table of members of one version of an archive. It is parsed here because the
// zip libraries hide where a member starts, and keep several hundred bytes for each.
type directory struct {
	origin
	info    store.Info
	loaded  time.Time
	members *btree.BTreeG[*member]
	// reloaded says that the directory was fetched past every cache.
	reloaded bool
	// usualExtra is the size of the extra fields in every header read so far.
	usualExtra atomic.Int32
}

// readDirectory fetches a remote directory once more if it is damaged, since that may have happened on the way.
func (o origin) readDirectory(ctx context.Context, reload bool) (*directory, error) {
	d, err := o.parseDirectory(ctx, reload)
	if !reload && o.holder.Remote() && (errors.Is(err, errDamaged) || errors.Is(err, errNoDirectory)) {
		return o.parseDirectory(ctx, true)
	}
	return d, err
}

func (o origin) parseDirectory(ctx context.Context, reload bool) (*directory, error) {
	tail, info, err := o.holder.Get(ctx, o.key, store.Request{Offset: -longestTail, Reload: reload})
	if err != nil {
		return nil, err
	}
	tailStart := info.Size - int64(len(tail))
	place, err := locate(tail, tailStart)
	if err != nil {
		return nil, err
	}
	d := &directory{origin: o, info: info, reloaded: reload}
	d.usualExtra.Store(extraUnknown)
	d.members = btree.NewG(32, func(a, b *member) bool { return a.name < b.name })
	records := bufio.NewReaderSize(io.MultiReader(
		&section{ctx: ctx, fetch: reader{d, reload}.fetch, offset: place.start, end: min(place.end, tailStart)},
		bytes.NewReader(tail[max(place.start-tailStart, 0):max(place.end-tailStart, 0)]),
	), longestRecord)
	// The count of records is not used: without ZIP64, writers let it wrap at 65,536.
	for {
		m, err := readMember(records, place)
		if errors.Is(err, io.EOF) {
			d.loaded = time.Now()
			return d, nil
		} else if err != nil {
			return nil, err
		}
		if m.name != "" {
			d.members.ReplaceOrInsert(m)
		}
	}
}

// placement says where the directory lies, and how far the recorded offsets are off because
// something was put in front of the archive.
type placement struct{ start, end, shift int64 }

func locate(tail []byte, tailStart int64) (placement, error) {
	at := findEnd(tail)
	if at < 0 {
		return placement{}, errNoDirectory
	}
	disk := uint32(le.Uint16(tail[at+4:]))
	size, offset := int64(le.Uint32(tail[at+12:])), int64(le.Uint32(tail[at+16:]))
	if at >= locatorSize && string(tail[at-locatorSize:][:4]) == locatorMagic {
		if at = bytes.LastIndex(tail[:max(at-locatorSize-end64Size+4, 0)], []byte(end64Magic)); at < 0 {
			return placement{}, fmt.Errorf("%w: its ZIP64 end record is missing", errDamaged)
		}
		disk, size, offset = le.Uint32(tail[at+16:]), int64(le.Uint64(tail[at+40:])), int64(le.Uint64(tail[at+48:]))
	}
	if disk != 0 {
		return placement{}, errors.New("the zip archive is split into several files; join them with `zip -s 0`")
	}
	end := tailStart + int64(at)
	if size < 0 || size > end || offset < 0 || offset > end-size {
		return placement{}, fmt.Errorf("%w: its directory lies outside it", errDamaged)
	}
	return placement{start: end - size, end: end, shift: end - size - offset}, nil
}

// findEnd returns the position of the last end record whose comment fits, or -1.
func findEnd(tail []byte) int {
	for at := len(tail) - endSize; at >= 0; at-- {
		if string(tail[at:at+4]) == endMagic && at+endSize+int(le.Uint16(tail[at+20:])) <= len(tail) {
			return at
		}
	}
	return -1
}

func (d *directory) describe(m *member) store.Info {
	// The other fields are about the archive's bytes, not the member's.
	return store.Info{Size: m.size, Version: d.info.Version, Weak: d.info.Weak, Written: d.info.Written}
}

// list yields the names directly under a prefix, jumping over the contents of subfolders.
func (d *directory) list(prefix string) iter.Seq[store.Entry] {
	return func(yield func(store.Entry) bool) {
		for from := prefix + "\x00"; ; {
			rest, ok := strings.CutPrefix(d.firstFrom(from), prefix)
			if !ok || rest == "" {
				return
			}
			name, _, folder := strings.Cut(rest, "/")
			if folder {
				from = prefix + name + string(rune('/'+1))
			} else {
				from = prefix + name + "\x00"
				if inside := prefix + name + "/"; strings.HasPrefix(d.firstFrom(inside), inside) {
					continue // a folder of this name follows
				}
			}
			if !yield(store.Entry{Name: name, Folder: folder}) {
				return
			}
		}
	}
}

// firstFrom returns the first name at or after one, or "".
func (d *directory) firstFrom(name string) (first string) {
	d.members.AscendGreaterOrEqual(&member{name: name}, func(m *member) bool {
		first = m.name
		return false
	})
	return first
}
