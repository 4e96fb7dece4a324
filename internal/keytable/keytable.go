// Package keytable maps millions of keys, with "/" between their names, to small values. It keeps no pointer
// for a key, so it takes little more than the keys' own bytes and costs the collector nothing.
package keytable

import (
	"bytes"
	"cmp"
	"iter"
	"slices"
	"sort"
	"strings"
	"unsafe"
)

// Table is filled, sealed, and from then on only read. Its keys may take up to 4 GiB. The zero value is empty.
type Table[V any] struct {
	keys   []byte
	values []V
	index  []span // sorted by key once sealed
}

type span struct{ start, end, value uint32 }

// Add copies the key.
func (t *Table[V]) Add(key []byte, value V) {
	start := len(t.keys)
	t.keys = append(t.keys, key...)
	t.index = append(t.index, span{uint32(start), uint32(len(t.keys)), uint32(len(t.values))})
	t.values = append(t.values, value)
}

// Seal keeps the last value of a repeated key, as Python does.
func (t *Table[V]) Seal() {
	slices.SortFunc(t.index, func(a, b span) int {
		return cmp.Or(bytes.Compare(t.key(a), t.key(b)), cmp.Compare(b.value, a.value))
	})
	t.index = slices.CompactFunc(t.index, func(a, b span) bool { return bytes.Equal(t.key(a), t.key(b)) })
}

// Len is the number of keys.
func (t *Table[V]) Len() int { return len(t.index) }

// Footprint is how many bytes the table takes, without anything that its values point to.
func (t *Table[V]) Footprint() int64 {
	var value V
	return int64(cap(t.keys) + cap(t.index)*int(unsafe.Sizeof(span{})) + cap(t.values)*int(unsafe.Sizeof(value)))
}

func (t *Table[V]) key(s span) []byte { return t.keys[s.start:s.end] }

func (t *Table[V]) seek(key string) int {
	return sort.Search(len(t.index), func(i int) bool { return string(t.key(t.index[i])) >= key })
}

// Find gives the value of a key.
func (t *Table[V]) Find(key string) (value V, found bool) {
	i := t.seek(key)
	if i == len(t.index) || string(t.key(t.index[i])) != key {
		return value, false
	}
	return t.values[t.index[i].value], true
}

// All gives the keys and values in order.
func (t *Table[V]) All() iter.Seq2[string, V] {
	return func(yield func(string, V) bool) {
		for _, s := range t.index {
			if !yield(string(t.key(s)), t.values[s.value]) {
				return
			}
		}
	}
}

// List gives each name directly under a folder ("" is the root), and whether it is a folder. A name that is
// both counts as a key. It steps over the inside of each subfolder, so it costs what it yields.
func (t *Table[V]) List(folder string) iter.Seq2[string, bool] {
	prefix := strings.TrimSuffix(folder, "/")
	if prefix != "" {
		prefix += "/"
	}
	return func(yield func(string, bool) bool) {
		for i := t.seek(prefix); i < len(t.index); i++ {
			rest, inside := strings.CutPrefix(string(t.key(t.index[i])), prefix)
			if !inside {
				return
			}
			name, _, isFolder := strings.Cut(rest, "/")
			if isFolder {
				i = t.seek(prefix+name+string('/'+1)) - 1
				if _, listed := t.Find(prefix + name); listed {
					continue
				}
			}
			if name != "" && name != "." && name != ".." && !yield(name, isFolder) {
				return
			}
		}
	}
}
