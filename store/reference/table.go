package reference

import (
	"iter"
	"unsafe"

	"github.com/zarrfs/zarrfs/internal/keytable"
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

// bytes is how much memory the pool takes.
func (p *pool) bytes() int64 {
	size := cap(p.inline) + cap(p.urls)*int(unsafe.Sizeof(""))
	for _, url := range p.urls {
		size += len(url)
	}
	return int64(size)
}

// table maps keys to references. It is filled, sealed, and from then on only read.
// Its keys fit, since a file of MaxFileBytes gives less than twice as much UTF-8.
type table struct {
	pool
	rows keytable.Table[row]
}

func (t *table) seal() {
	t.rows.Seal()
	t.numbers = nil
}

func (t *table) bytes() int64 { return t.pool.bytes() + t.rows.Footprint() }

func (t *table) find(key string) (reference, bool) {
	r, found := t.rows.Find(key)
	return t.reference(r), found
}

func (t *table) list(folder string) iter.Seq[store.Entry] {
	return func(yield func(store.Entry) bool) {
		t.rows.List(folder)(func(name string, isFolder bool) bool { return yield(store.Entry{Name: name, Folder: isFolder}) })
	}
}
