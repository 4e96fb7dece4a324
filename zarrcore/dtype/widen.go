package dtype

import (
	"encoding/binary"
	"math"
	"sync"
)

// Converter turns whole little-endian items of one type into as many of another.
type Converter func(dst, src []byte)

// Widened returns the nearest type that any program has, and the conversion, which loses nothing, not even a NaN's
// payload: small floats become float32, their complex types complex64, and small integers int8 or uint8, in the
// fields of a record too. Any other type comes back as it is, with a nil Converter.
func (t Type) Widened() (Type, Converter) {
	switch {
	case t.Kind == Float && t.Bits < 32:
		return Named("float32"), widenFloats(t)
	case t.Kind == Complex && t.Bits < 32:
		return Named("complex64"), widenFloats(t.Component())
	case t.Kind == Int && t.Bits < 8:
		spare := 8 - t.Bits
		return Named("int8"), func(dst, src []byte) {
			for i, b := range src {
				dst[i] = byte(int8(b<<spare) >> spare)
			}
		}
	case t.Kind == Uint && t.Bits < 8:
		mask := byte(1<<t.Bits - 1)
		return Named("uint8"), func(dst, src []byte) {
			for i, b := range src {
				dst[i] = b & mask
			}
		}
	case t.Kind == Record:
		return t.widenedRecord()
	}
	return t, nil
}

// float32Tables hold the float32 bits of every pattern of each small format, made on first use.
var float32Tables = func() map[string]func() []uint32 {
	tables := map[string]func() []uint32{}
	for name, format := range floatFormats {
		if format.bits() < 32 {
			tables[name] = sync.OnceValue(format.float32Table)
		}
	}
	return tables
}()

func (f floatFormat) float32Table() []uint32 {
	table := make([]uint32, 1<<max(f.bits(), 8))
	for i := range table {
		table[i] = f.float32Bits(uint64(i))
	}
	return table
}

func (f floatFormat) float32Bits(bits uint64) uint32 {
	value := f.decode(bits)
	if !math.IsNaN(value) {
		return math.Float32bits(float32(value))
	}
	return uint32(f.convertNaN(bits, floatFormats["float32"]))
}

func widenFloats(t Type) Converter {
	table := float32Tables[t.Name]
	if t.Size == 1 {
		return func(dst, src []byte) {
			wide := (*[1 << 8]uint32)(table())
			for i, b := range src {
				binary.LittleEndian.PutUint32(dst[4*i:], wide[b])
			}
		}
	}
	return func(dst, src []byte) {
		wide := (*[1 << 16]uint32)(table())
		for ; len(src) >= 2 && len(dst) >= 4; dst, src = dst[4:], src[2:] {
			binary.LittleEndian.PutUint32(dst, wide[binary.LittleEndian.Uint16(src)])
		}
	}
}

func (t Type) widenedRecord() (Type, Converter) {
	wide := Type{Kind: Record, Name: t.Name}
	converters := make([]Converter, len(t.Fields))
	changed := false
	for i, field := range t.Fields {
		field.Type, converters[i] = field.Type.Widened()
		if converters[i] != nil {
			changed = true
		} else {
			converters[i] = func(dst, src []byte) { copy(dst, src) }
		}
		field.Offset = wide.Size
		wide.Size += field.Type.Size * field.Count()
		wide.Fields = append(wide.Fields, field)
	}
	if !changed {
		return t, nil
	}
	return wide, func(dst, src []byte) {
		for ; len(src) > 0; dst, src = dst[wide.Size:], src[t.Size:] {
			for i, convert := range converters {
				convert(wide.Fields[i].in(dst), t.Fields[i].in(src))
			}
		}
	}
}

// in returns the field's bytes in an item.
func (f Field) in(item []byte) []byte {
	return item[f.Offset : f.Offset+f.Type.Size*f.Count()]
}
