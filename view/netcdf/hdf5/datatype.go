package hdf5

// Type is the type of an item.
type Type struct {
	size    int
	message buffer
}

// Size is the number of bytes of an item in the file.
func (t Type) Size() int { return t.size }

const (
	classInteger   = 0
	classFloat     = 1
	classString    = 3
	classReference = 7
	classVariable  = 9
)

// newType starts a datatype message of version 1. The meaning of the flags depends on the class.
func newType(class byte, flags int, size int, properties buffer) Type {
	message := buffer{1<<4 | class}.u16(flags).u8(0).u32(size)
	return Type{size, message.u8(properties...)}
}

// Integer is a little-endian integer of so many bytes.
func Integer(size int, signed bool) Type {
	const signedFlag = 1 << 3
	flags := 0
	if signed {
		flags = signedFlag
	}
	return newType(classInteger, flags, size, buffer{}.u16(0).u16(8*size))
}

const bigEndian = 1

func float(exponentBits, mantissaBits byte, order int) Type {
	const impliedLeadingBit = 2 << 4
	signAt := int(exponentBits + mantissaBits)
	bias := 1<<(exponentBits-1) - 1
	properties := buffer{}.u16(0).u16(signAt+1).u8(mantissaBits, exponentBits, 0, mantissaBits).u32(bias)
	return newType(classFloat, signAt<<8|impliedLeadingBit|order, (signAt+1)/8, properties)
}

// Flags of strings.
const (
	nulTerminated = 0
	nulPadded     = 1
	utf8Set       = 1 << 4
)

// The types that need no parameter.
var (
	Float32          = float(8, 23, 0)
	Float64          = float(11, 52, 0)
	BigEndianFloat32 = float(8, 23, bigEndian)
	// Character is one byte of text.
	Character = newType(classString, nulTerminated, 1, nil)
	// String is UTF-8 text of any length without NULs, kept in a heap.
	String = newType(classVariable, 1|utf8Set<<4, heapReferenceSize, Integer(1, false).message)

	objectList = newType(classVariable, 0, heapReferenceSize, newType(classReference, 0, 8, nil).message)
)

// dataspace encodes a shape; one without axes is a scalar.
func dataspace(shape []int64, unlimited []bool) buffer {
	const version, hasMaximum, scalar, simple = 2, 1, 0, 1
	if len(shape) == 0 {
		return buffer{version, 0, 0, scalar}
	}
	b := buffer{version, byte(len(shape)), hasMaximum, simple}.u64(shape...)
	for axis, maximum := range shape {
		if unlimited != nil && unlimited[axis] {
			maximum = undefined
		}
		b = b.u64(maximum)
	}
	return b
}

// listSpace is the dataspace of so many items in a row.
func listSpace(count int) buffer {
	const version, null = 2, 2
	if count == 0 {
		return buffer{version, 0, 0, null}
	}
	return dataspace([]int64{int64(count)}, nil)
}
