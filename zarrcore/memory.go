package zarrcore

import (
	"github.com/zarrfs/zarrfs/zarrcore/meta"
	"github.com/zarrfs/zarrfs/zarrcore/strided"
)

// FromBytes makes an array of a fixed-size type from row-major, little-endian elements in memory.
func FromBytes(d meta.Description, data []byte) *Array {
	return inMemory(d, &held{data: data})
}

// FromStrings makes an array of a variable-length type from row-major elements in memory.
func FromStrings(d meta.Description, values []string) *Array {
	return inMemory(d, &held{strings: values})
}

func inMemory(d meta.Description, h *held) *Array {
	h.strides = strided.RowMajor(d.Shape, 1)
	return newArray(d, h, units{shape: d.Shape})
}

type held struct {
	data    []byte
	strings []string
	strides []int64
}

func (h *held) cover(_ *Batch, r region) {
	if r.into == nil {
		return
	}
	p := piece{into: r.into, at: r.at}
	for _, axis := range r.axes {
		p.cuts = append(p.cuts, cut{skip: axis.start, count: axis.count, step: axis.step, stride: axis.stride})
	}
	if r.into.strings != nil {
		p.copyStrings(h.strides, func(i int64) []byte { return []byte(h.strings[i]) })
	} else {
		p.copyBytes(h.strides, h.data[p.firstElement(h.strides)*int64(r.into.elementSize()):])
	}
}
