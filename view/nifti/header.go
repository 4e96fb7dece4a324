package nifti

import (
	"encoding/binary"
	"math"
	"slices"
)

var le = binary.LittleEndian

// A header has the fields that are set, under NIfTI's names. All others are zero, which means no scaling
// of the values and no claim about orientation.
type header struct {
	datatype, bitpix int16
	dim              [8]int64
	pixdim           [8]float64
	units            uint8
	comment          string
}

// encode returns all that precedes the voxels.
func (h header) encode() []byte {
	extensions := h.extensions()
	if slices.Max(h.dim[:]) > math.MaxInt16 {
		return append(h.version2(len(extensions)), extensions...)
	}
	return append(h.version1(len(extensions)), extensions...)
}

// extensions returns the four bytes that say whether there is an extension, and the comment as one.
func (h header) extensions() []byte {
	const commentCode, prefixSize, alignment = 6, 8, 16
	if h.comment == "" {
		return make([]byte, 4)
	}
	size := (prefixSize + len(h.comment) + alignment) / alignment * alignment
	b := make([]byte, 4+size)
	b[0] = 1
	le.PutUint32(b[4:], uint32(size))
	le.PutUint32(b[8:], commentCode)
	copy(b[12:], h.comment)
	return b
}

func (h header) version1(extensionBytes int) []byte {
	const size, dim, datatype, bitpix, pixdim, voxOffset, units, magic = 348, 40, 70, 72, 76, 108, 123, 344
	b := make([]byte, size)
	le.PutUint32(b, size)
	le.PutUint16(b[datatype:], uint16(h.datatype))
	le.PutUint16(b[bitpix:], uint16(h.bitpix))
	for i := range h.dim {
		le.PutUint16(b[dim+2*i:], uint16(h.dim[i]))
		le.PutUint32(b[pixdim+4*i:], math.Float32bits(float32(h.pixdim[i])))
	}
	le.PutUint32(b[voxOffset:], math.Float32bits(float32(size+extensionBytes)))
	b[units] = h.units
	copy(b[magic:], "n+1")
	return b
}

func (h header) version2(extensionBytes int) []byte {
	const size, magic, datatype, bitpix, dim, pixdim, voxOffset, units = 540, 4, 12, 14, 16, 104, 168, 500
	b := make([]byte, size)
	le.PutUint32(b, size)
	copy(b[magic:], "n+2\x00\r\n\x1a\n")
	le.PutUint16(b[datatype:], uint16(h.datatype))
	le.PutUint16(b[bitpix:], uint16(h.bitpix))
	for i := range h.dim {
		le.PutUint64(b[dim+8*i:], uint64(h.dim[i]))
		le.PutUint64(b[pixdim+8*i:], math.Float64bits(h.pixdim[i]))
	}
	le.PutUint64(b[voxOffset:], uint64(size+extensionBytes))
	b[units] = h.units
	return b
}
