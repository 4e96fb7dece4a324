package reference

import (
	"bytes"
	"cmp"
	"iter"
	"slices"
	"sort"
	"strings"

	"github.com/zarrfs/zarrfs/store"
)

// pool holds the URLs, each once, and the inline bytes that rows point into.
type pool struct {
	urls    []string
	numbers map[string]uint32
	inline  []byte
}

// row is a reference without pointers, so that millions cost the collector nothing.
type row struct {
	offset, length int64
	// url counts from 1; it is 0 for inline bytes.
	url uint32
}

func (p *pool) addInline(data []byte) row {
	p.inline = append(p.inline, data...)
	return row{offset: int64(len(p.inline) - len(data)), length: int64(len(data))}
}

func (p *pool) addURL(url []byte) uint32 {
	number, known := p.numbers[string(url)]
	if !known {
		if p.numbers == nil {
			p.numbers = map[string]uint32{}
		}
		p.urls = append(p.urls, string(url))
		number = uint32(len(p.urls))
		p.numbers[p.urls[number-1]] = number
	}
	return number
}

func (p *pool) reference(r row) reference {
	if r.url == 0 {
		return reference{inline: p.inline[r.offset : r.offset+r.length], length: r.length}
	}
	return reference{url: p.urls[r.url-1], offset: r.offset, length: r.length}
}

// table maps keys to references. It is filled, sealed, and from then on only read.
type table struct {
	pool
	keys []byte
	rows []row
	// index is sorted by key once sealed.
	index []keySpan
}

// keySpan fits 32 bits since a file of MaxFileBytes gives less than twice as much UTF-8.
type keySpan struct{ start, end, row uint32 }

func (t *table) add(key []byte, r row) {
	start := len(t.keys)
	t.keys = append(t.keys, key...)
	t.index = append(t.index, keySpan{uint32(start), uint32(len(t.keys)), uint32(len(t.rows))})
	t.rows = append(t.rows, r)
}

func (t *table) key(s keySpan) []byte { return t.keys[s.start:s.end] }

// seal keeps the last of a repeated key, as Python does.
func (t *table) seal() {
	slices.SortFunc(t.index, func(a, b keySpan) int {
		return cmp.Or(bytes.Compare(t.key(a), t.key(b)), cmp.Compare(b.row, a.row))
	})
	t.index = slices.CompactFunc(t.index, func(a, b keySpan) bool { return bytes.Equal(t.key(a), t.key(b)) })
	t.numbers = nil
}

func (t *table) seek(key string) int {
	return sort.Search(len(t.index), func(i int) bool { return string(t.key(t.index[i])) >= key })
}

func (t *table) find(key string) (reference, bool) {
	i := t.seek(key)
	if i == len(t.index) || string(t.key(t.index[i])) != key {
		return reference{}, false
	}
	return t.reference(t.rows[t.index[i].row]), true
}

// list steps over the inside of each subfolder, so it costs what it yields.
func (t *table) list(folder string) iter.Seq[store.Entry] {
	prefix := store.Prefix(folder)
	return func(yield func(store.Entry) bool) {
		for i := t.seek(prefix); i < len(t.index); i++ {
			rest, inside := strings.CutPrefix(string(t.key(t.index[i])), prefix)
			if !inside {
				return
			}
			name, _, isFolder := strings.Cut(rest, "/")
			if isFolder {
				i = t.seek(prefix+name+string('/'+1)) - 1
				if _, listed := t.find(prefix + name); listed {
					continue
				}
			}
			if name != "" && name != "." && name != ".." && !yield(store.Entry{Name: name, Folder: isFolder}) {
				return
			}
		}
	}
}
