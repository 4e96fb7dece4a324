package flat

import "encoding/binary"

// Table is a record whose fields are numbered by slot. An absent number reads as 0.
type Table struct {
	buffer            *Buffer
	at, vtable, slots int64
}

// Root returns the table that a buffer begins with.
func (b *Buffer) Root() Table { return b.tableVia(0) }

// follow returns the position that the offset at a position leads to.
func (b *Buffer) follow(at int64) int64 { return at + int64(b.uint32(at)) }

func (b *Buffer) tableVia(pointer int64) Table {
	at := b.follow(pointer)
	vtable := at - int64(int32(b.uint32(at)))
	length := b.uint16(vtable)
	if length < 4 {
		Fail("the table at offset %d has no valid list of fields", at)
	}
	return Table{b, at, vtable, (length - 4) / 2}
}

// field returns the position of a field, or 0 if it is absent.
func (t Table) field(slot int64) int64 {
	if slot >= t.slots {
		return 0
	}
	if offset := t.buffer.uint16(t.vtable + 4 + 2*slot); offset != 0 {
		return t.at + offset
	}
	return 0
}

func (t Table) required(slot int64) int64 {
	at := t.field(slot)
	if at == 0 {
		Fail("the table at offset %d lacks its field %d", t.at, slot)
	}
	return at
}

// Has reports whether a field is present.
func (t Table) Has(slot int64) bool { return t.field(slot) != 0 }

// Uint reads an unsigned number of 1, 2, 4 or 8 bytes.
func (t Table) Uint(slot, size int64) uint64 {
	var number [8]byte
	if at := t.field(slot); at != 0 {
		copy(number[:], t.buffer.view(at, size))
	}
	return binary.LittleEndian.Uint64(number[:])
}

// Struct returns the bytes of a struct, which must be present.
func (t Table) Struct(slot, size int64) []byte { return t.buffer.view(t.required(slot), size) }

// Table returns a table, which must be present.
func (t Table) Table(slot int64) Table { return t.buffer.tableVia(t.required(slot)) }

// Tables returns a vector of tables, which must be present.
func (t Table) Tables(slot int64) Vector { return t.Vector(slot, 4) }

// Vector returns a vector of elements of one size, which must be present.
func (t Table) Vector(slot, elementSize int64) Vector {
	at := t.buffer.follow(t.required(slot))
	count := int64(t.buffer.uint32(at))
	t.buffer.check(at+4, count*elementSize)
	return Vector{Len: int(count), buffer: t.buffer, at: at + 4}
}

// Bytes returns a string or a vector of bytes, which must be present and no longer than limit.
// The caller must not change the result.
func (t Table) Bytes(slot int64, limit int) []byte {
	v := t.Vector(slot, 1)
	if v.Len > limit {
		Fail("a field of %d bytes passes the limit of %d", v.Len, limit)
	}
	return t.buffer.view(v.at, int64(v.Len))
}

// Vector is a list of tables, numbers or structs.
type Vector struct {
	Len    int
	buffer *Buffer
	at     int64
}

// Table returns an element of a vector of tables.
func (v Vector) Table(i int) Table { return v.buffer.tableVia(v.at + 4*int64(i)) }

// Uint32 returns the vector's i-th word of four bytes.
func (v Vector) Uint32(i int) uint32 { return v.buffer.uint32(v.at + 4*int64(i)) }
