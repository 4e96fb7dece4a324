package tiff

import (
	"cmp"
	"encoding/binary"
	"slices"
)

const (
	tagSubfileType     = 254
	tagWidth           = 256
	tagHeight          = 257
	tagBitsPerSample   = 258
	tagCompression     = 259
	tagPhotometric     = 262
	tagDescription     = 270
	tagStripOffsets    = 273
	tagSamplesPerPixel = 277
	tagRowsPerStrip    = 278
	tagStripByteCounts = 279
	tagXResolution     = 282
	tagYResolution     = 283
	tagResolutionUnit  = 296
	tagTileWidth       = 322
	tagTileHeight      = 323
	tagTileOffsets     = 324
	tagTileByteCounts  = 325
	tagSubIFDs         = 330
	tagExtraSamples    = 338
	tagSampleFormat    = 339
	tagGDALNoData      = 42113
)

const (
	typeByte     = 1
	typeASCII    = 2
	typeShort    = 3
	typeLong     = 4
	typeRational = 5
	typeLong8    = 16
)

var le = binary.LittleEndian

// A field is one entry of an image file directory (IFD).
type field struct {
	tag, kind uint16
	count     int64
	value     int64  // the one number, or the offset of a table elsewhere in the file
	data      []byte // in place of value: held in the entry if it fits, else after the directory
}

func short(tag uint16, value int64) field {
	return field{tag: tag, kind: typeShort, count: 1, value: value}
}

func long(tag uint16, value int64) field {
	return field{tag: tag, kind: typeLong, count: 1, value: value}
}

func text(tag uint16, s string) field {
	return field{tag: tag, kind: typeASCII, count: int64(len(s)) + 1, data: append([]byte(s), 0)}
}

func rational(tag uint16, numerator, denominator uint32) field {
	return field{tag: tag, kind: typeRational, count: 1, data: le.AppendUint32(le.AppendUint32(nil, numerator), denominator)}
}

// A flavour is classic TIFF or BigTIFF, which differ in the width of their offsets.
type flavour struct {
	signature   string // what precedes the offset of the first directory
	offsetSize  int64
	offsetType  uint16
	tallyLength int64 // of a directory's number of entries
}

var (
	classic = flavour{"II\x2a\x00", 4, typeLong, 2}
	bigTIFF = flavour{"II\x2b\x00\x08\x00\x00\x00", 8, typeLong8, 8}
)

func (f flavour) headerSize() int64 { return int64(len(f.signature)) + f.offsetSize }

func (f flavour) header() []byte { return f.appendOffset([]byte(f.signature), f.headerSize()) }

func (f flavour) appendOffset(dst []byte, offset int64) []byte {
	if f.offsetSize == 4 {
		return le.AppendUint32(dst, uint32(offset))
	}
	return le.AppendUint64(dst, uint64(offset))
}

// appendDirectory encodes the directory that stands at offset `at`, followed by its longer values.
func (f flavour) appendDirectory(dst []byte, fields []field, at, next int64) []byte {
	slices.SortFunc(fields, func(a, b field) int { return cmp.Compare(a.tag, b.tag) })
	var word [8]byte
	le.PutUint64(word[:], uint64(len(fields)))
	dst = append(dst, word[:f.tallyLength]...)

	var values []byte
	valuesAt := at + f.tallyLength + int64(len(fields))*(4+2*f.offsetSize) + f.offsetSize
	for _, entry := range fields {
		dst = f.appendOffset(le.AppendUint16(le.AppendUint16(dst, entry.tag), entry.kind), entry.count)
		if int64(len(entry.data)) > f.offsetSize {
			dst = f.appendOffset(dst, valuesAt+int64(len(values)))
			values = append(values, entry.data...)
			if len(values)%2 != 0 { // values and directories start at even offsets
				values = append(values, 0)
			}
			continue
		}
		le.PutUint64(word[:], uint64(entry.value))
		copy(word[:], entry.data)
		dst = append(dst, word[:f.offsetSize]...)
	}
	return append(f.appendOffset(dst, next), values...)
}
