// Package hdf5 lays groups and datasets out as a read-only HDF5 file. It uses
// only structures of HDF5 1.8, which every reader knows, and computes chunk
// indexes from the offset that is read, so a file's size costs no memory.
package hdf5

import (
	"encoding/binary"

	"github.com/zarrfs/zarrfs/view/layout"
	"github.com/zarrfs/zarrfs/zarrcore/codec/lookup3"
)

// MaxRank is the most axes that a dataset may have.
const MaxRank = 32

// Group is a folder. Its members keep their order, datasets first.
type Group struct {
	Name       string
	Attributes []Attribute
	Datasets   []*Dataset
	Groups     []*Group
}

// Dataset is an array.
type Dataset struct {
	Name  string
	Type  Type
	Shape []int64
	// Unlimited is nil, or says of each axis whether it may grow. Only chunked
	// datasets have such axes.
	Unlimited []bool
	// Scales is nil, or holds the dimension scale of each axis.
	Scales []*Dataset
	// Fill is one item, or nil for none.
	Fill       []byte
	Attributes []Attribute
	// Chunks is nil if the content is row-major.
	Chunks *Chunks
	// Content is the zero value if the dataset stores nothing.
	Content Content
}

// Content is the bytes of a dataset, which may hold addresses within themselves.
type Content struct {
	size int64
	at   func(address int64) (layout.Layout, error)
}

// Items is content that is the same wherever it is put.
func Items(l layout.Layout) Content {
	return Content{l.Size(), func(int64) (layout.Layout, error) { return l, nil }}
}

// Size is the number of bytes, or negative if that passes 2^63-1.
func (c Content) Size() int64 { return c.size }

// undefined is the address of nothing, and the maximum of an unlimited axis.
const undefined = -1

// buffer appends little-endian fields.
type buffer []byte

func (b buffer) u8(values ...byte) buffer { return append(b, values...) }
func (b buffer) u16(v int) buffer         { return binary.LittleEndian.AppendUint16(b, uint16(v)) }
func (b buffer) u32(v int) buffer         { return binary.LittleEndian.AppendUint32(b, uint32(v)) }
func (b buffer) text(s string) buffer     { return append(b, s...) }
func (b buffer) zeros(n int) buffer       { return append(b, make([]byte, n)...) }

func (b buffer) u64(values ...int64) buffer {
	for _, v := range values {
		b = binary.LittleEndian.AppendUint64(b, uint64(v))
	}
	return b
}

func (b buffer) withChecksum() buffer {
	return binary.LittleEndian.AppendUint32(b, lookup3.Sum(b, 0))
}
