package hdf5

import "math"

const maxAttributes = math.MaxUint16

// Attribute is a named value on a group or dataset.
type Attribute struct {
	Name  string
	Value Value
}

// Value is the content of an attribute.
type Value struct {
	itemType Type
	space    buffer
	// items encodes the content, putting what has a variable length into the heap.
	items func(h *heap) buffer
}

// List is whole items of a type of fixed size, in a row.
func List(t Type, items []byte) Value {
	return Value{t, listSpace(len(items) / t.size), func(*heap) buffer { return items }}
}

// Scalar is one item of a type of fixed size.
func Scalar(t Type, item []byte) Value {
	return Value{t, dataspace(nil, nil), func(*heap) buffer { return item }}
}

// Text is one UTF-8 string of fixed length, which may hold NULs.
func Text(s string) Value {
	if s == "" {
		return List(Character, nil)
	}
	return Scalar(newType(classString, nulPadded|utf8Set, len(s), nil), []byte(s))
}

// TerminatedText is one string and a NUL, as the convention of dimension scales needs.
func TerminatedText(s string) Value {
	return Scalar(newType(classString, nulTerminated, len(s)+1, nil), buffer(s).u8(0))
}

// Strings is a list of the type String.
func Strings(values ...string) Value {
	return Value{String, listSpace(len(values)), func(h *heap) (references buffer) {
		for _, s := range values {
			references = h.refer(references, len(s), s)
		}
		return references
	}}
}

// dimensionList names the header of each axis's scale.
func dimensionList(addresses []int64) Attribute {
	return Attribute{"DIMENSION_LIST", Value{objectList, listSpace(len(addresses)), func(h *heap) (references buffer) {
		for _, address := range addresses {
			references = h.refer(references, 1, string(buffer{}.u64(address)))
		}
		return references
	}}}
}

func (a Attribute) message(h *heap) buffer {
	const version, utf8Name = 3, 1
	v := a.Value
	b := buffer{version, 0}.u16(len(a.Name) + 1).u16(len(v.itemType.message)).u16(len(v.space)).u8(utf8Name)
	return b.text(a.Name).u8(0).u8(v.itemType.message...).u8(v.space...).u8(v.items(h)...)
}
