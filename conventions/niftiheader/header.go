// Package niftiheader reads and writes the headers of NIfTI-1 and NIfTI-2, with their extensions.
package niftiheader

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
)

// Header is a header of either version, under the names that NIfTI gives its fields.
type Header struct {
	Fields
	Extensions []Extension
	// Version2 asks for NIfTI-2 even where the lengths of the axes would fit NIfTI-1.
	Version2 bool
}

// Fields are those of NIfTI-2 after the size and the magic, in their order in the file.
type Fields struct {
	Datatype, Bitpix                 int16
	Dim                              [8]int64
	IntentParameters                 [3]float64
	Pixdim                           [8]float64
	VoxOffset                        int64
	SclSlope, SclInter               float64
	CalMax, CalMin                   float64
	SliceDuration, Toffset           float64
	SliceStart, SliceEnd             int64
	Descrip                          [80]byte
	AuxFile                          [24]byte
	QformCode, SformCode             int32
	Quatern, Qoffset                 [3]float64
	Srow                             [3][4]float64
	SliceCode, XYZTUnits, IntentCode int32
	IntentName                       [16]byte
	DimInfo                          uint8
	_                                [15]byte
}

// Extension is a block that follows the fields.
type Extension struct {
	Code    int32
	Content []byte
}

type version2 struct {
	Size  int32
	Magic [8]byte
	Fields
}

const (
	size1, size2       = 348, 540
	extensionPrefix    = 8 // its size and code
	extensionAlignment = 16
)

// Units has the codes of xyzt_units, by the names that OME-Zarr gives the units.
var Units = map[string]int32{"meter": 1, "millimeter": 2, "micrometer": 3, "second": 8, "millisecond": 16, "microsecond": 24}

// The bits of xyzt_units for each kind of unit.
const (
	SpaceUnitMask = 0x07
	TimeUnitMask  = 0x38
)

// Unit names the unit in some bits of xyzt_units; it is "" if that is unknown, or neither a length nor a time.
func (h *Header) Unit(mask int32) string {
	for name, code := range Units {
		if h.XYZTUnits&mask == code {
			return name
		}
	}
	return ""
}

// Parse reads a header in either byte order. The extensions may be left out.
func Parse(data []byte) (*Header, error) {
	h := &Header{}
	var order binary.ByteOrder
	var size int
	for _, candidate := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
		if len(data) >= size1 && slices.Contains([]uint32{size1, size2}, candidate.Uint32(data)) {
			order, size = candidate, int(candidate.Uint32(data))
		}
	}
	if order == nil || len(data) < size {
		return nil, fmt.Errorf("its %d bytes are not a header of NIfTI-1 or NIfTI-2", len(data))
	}
	var one version1
	var two version2
	var err error
	if h.Version2 = size == size2; h.Version2 {
		_, err = binary.Decode(data, order, &two)
		h.Fields = two.Fields
	} else {
		_, err = binary.Decode(data, order, &one)
		h.Fields = one.widen()
	}
	if err != nil {
		return nil, err
	}
	if h.Dim[0] < 1 || h.Dim[0] > 7 {
		return nil, fmt.Errorf("it claims %d axes", h.Dim[0])
	}
	if rest := data[size:]; len(rest) > 4 && rest[0] != 0 {
		h.Extensions, err = parseExtensions(rest[4:], order)
	}
	return h, err
}

func parseExtensions(data []byte, order binary.ByteOrder) (extensions []Extension, err error) {
	for len(data) >= extensionPrefix && order.Uint32(data) != 0 {
		size := int64(order.Uint32(data))
		if size < extensionPrefix || size > int64(len(data)) {
			return nil, errors.New("one of its extensions is cut short")
		}
		extensions = append(extensions, Extension{int32(order.Uint32(data[4:])), data[extensionPrefix:size]})
		data = data[size:]
	}
	return extensions, nil
}

// Encode returns all that precedes the voxels of a single little-endian file.
func (h *Header) Encode() ([]byte, error) {
	extensions := []byte{0, 0, 0, 0} // the first byte says whether any follow
	for _, e := range h.Extensions {
		padding := -(extensionPrefix + len(e.Content)) & (extensionAlignment - 1)
		extensions[0] = 1
		extensions = binary.LittleEndian.AppendUint32(extensions, uint32(extensionPrefix+len(e.Content)+padding))
		extensions = binary.LittleEndian.AppendUint32(extensions, uint32(e.Code))
		extensions = append(append(extensions, e.Content...), make([]byte, padding)...)
	}
	f := h.Fields
	var fields any
	if h.Version2 || slices.Max(f.Dim[:]) > math.MaxInt16 {
		f.VoxOffset = int64(size2 + len(extensions))
		fields = version2{size2, [8]byte([]byte("n+2\x00\r\n\x1a\n")), f}
	} else {
		f.VoxOffset = int64(size1 + len(extensions))
		fields = narrow(&f)
	}
	encoded, err := binary.Append(nil, binary.LittleEndian, fields)
	return append(encoded, extensions...), err
}
