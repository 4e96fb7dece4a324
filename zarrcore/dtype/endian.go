package dtype

import "slices"

// Swap is a run of Count big-endian units of Width bytes, from Offset in an item.
type Swap struct{ Offset, Width, Count int }

// unitBytes is the width of the units that byte order applies to.
func (t Type) unitBytes() int {
	switch t.Kind {
	case Int, Uint, Float, Datetime, Timedelta:
		return t.Size
	case Complex:
		return t.Size / 2
	case FixedString:
		return codePointBytes
	default:
		return 1
	}
}

// WithEndian returns the type, and all its fields, in one byte order.
func (t Type) WithEndian(big bool) Type {
	t.BigEndian = big && t.unitBytes() > 1
	t.Fields = slices.Clone(t.Fields)
	for i := range t.Fields {
		t.Fields[i].Type = t.Fields[i].Type.WithEndian(big)
	}
	return t
}

// Swaps lists the units of one item that must be reversed to make it little-endian.
func (t Type) Swaps() []Swap {
	return t.appendSwaps(nil, 0, 1)
}

// appendSwaps adds those of count items at an offset.
func (t Type) appendSwaps(swaps []Swap, offset, count int) []Swap {
	if t.Kind == Record {
		for item := range count {
			for _, field := range t.Fields {
				swaps = field.Type.appendSwaps(swaps, offset+item*t.Size+field.Offset, field.Count())
			}
		}
		return swaps
	}
	if !t.BigEndian {
		return swaps
	}
	next := Swap{offset, t.unitBytes(), count * t.Size / t.unitBytes()}
	if len(swaps) > 0 {
		if last := &swaps[len(swaps)-1]; last.Width == next.Width && last.Offset+last.Width*last.Count == offset {
			last.Count += next.Count
			return swaps
		}
	}
	return append(swaps, next)
}

// bitsOf reads a little-endian number of up to 8 bytes.
func bitsOf(item []byte) (bits uint64) {
	for i, b := range item {
		bits |= uint64(b) << (8 * i)
	}
	return bits
}

// itemOf is the inverse of bitsOf.
func itemOf(bits uint64, size int) []byte {
	item := make([]byte, size)
	for i := range item {
		item[i] = byte(bits >> (8 * i))
	}
	return item
}
