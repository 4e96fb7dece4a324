package hdf5

import (
	"math"
	"slices"

	"github.com/zarrfs/zarrfs/zarrcore/strided"
)

// The kinds of message in an object header.
const (
	dataspaceMessage     = 0x01
	linkInfoMessage      = 0x02
	datatypeMessage      = 0x03
	fillMessage          = 0x05
	linkMessage          = 0x06
	layoutMessage        = 0x08
	groupInfoMessage     = 0x0a
	attributeMessage     = 0x0c
	attributeInfoMessage = 0x15
)

const (
	superblockSize = 48
	// orderTracked makes readers list links and attributes as given, not by name.
	orderTracked = 1
)

// places says where the parts of a dataset are.
type places struct{ header, index, content int64 }

// metadata encodes all that follows the superblock, up to the chunk indexes.
// No size depends on an address, so a first run finds the addresses that a second one writes.
type metadata struct {
	encoded  buffer
	heap     heap
	datasets map[*Dataset]*places
	// mostAttributes is the largest number on one object.
	mostAttributes int
}

// encode returns the address of the root's header.
func (m *metadata) encode(root *Group) int64 {
	m.encoded, m.heap = m.encoded[:0], heap{address: m.heap.address}
	address := m.group(root)
	m.heap.flush()
	m.heap.address = m.put(m.heap.encoded)
	return address
}

func (m *metadata) end() int64 { return superblockSize + int64(len(m.encoded)) }

func (m *metadata) put(b buffer) (address int64) {
	address = m.end()
	m.encoded = m.encoded.u8(b...)
	return address
}

func superblock(root, fileSize int64) buffer {
	const version, addressSize, lengthSize = 2, 8, 8
	return buffer("\x89HDF\r\n\x1a\n").u8(version, addressSize, lengthSize, 0).u64(0, undefined, fileSize, root).withChecksum()
}

func (b buffer) message(kind byte, order int, body buffer) buffer {
	return b.u8(kind).u16(len(body)).u8(0).u16(order).u8(body...)
}

// object stores a header of version 2, in one block.
func (m *metadata) object(messages buffer, attributes []Attribute) (address int64) {
	const version, fourByteSize, attributeOrderTracked = 2, 2, 1 << 2
	messages = m.appendAttributes(messages, attributes)
	header := buffer("OHDR").u8(version, fourByteSize|attributeOrderTracked).u32(len(messages))
	return m.put(header.u8(messages...).withChecksum())
}

func (m *metadata) appendAttributes(messages buffer, attributes []Attribute) buffer {
	m.mostAttributes = max(m.mostAttributes, len(attributes))
	bodies := make([]buffer, len(attributes))
	for i, a := range attributes {
		bodies[i] = a.message(&m.heap)
	}
	info := buffer{0, orderTracked}.u16(len(attributes))
	if slices.ContainsFunc(bodies, func(body buffer) bool { return len(body) > math.MaxUint16 }) {
		return messages.message(attributeInfoMessage, 0, info.u64(m.denseAttributes(attributes, bodies)))
	}
	messages = messages.message(attributeInfoMessage, 0, info.u64(undefined, undefined))
	for i, body := range bodies {
		messages = messages.message(attributeMessage, i, body)
	}
	return messages
}

func (m *metadata) group(g *Group) (address int64) {
	links := len(g.Datasets) + len(g.Groups)
	messages := buffer{}.
		message(linkInfoMessage, 0, buffer{0, orderTracked}.u64(int64(links), undefined, undefined)).
		message(groupInfoMessage, 0, buffer{0, 0})
	for i, d := range g.Datasets {
		messages = messages.message(linkMessage, 0, link(d.Name, i, m.dataset(d)))
	}
	for i, child := range g.Groups {
		messages = messages.message(linkMessage, 0, link(child.Name, len(g.Datasets)+i, m.group(child)))
	}
	return m.object(messages, g.Attributes)
}

func link(name string, order int, target int64) buffer {
	const version, twoByteLength, hasOrder, hasCharacterSet, utf8Name = 1, 1, 1 << 2, 1 << 4, 1
	b := buffer{version, twoByteLength | hasOrder | hasCharacterSet}.u64(int64(order)).u8(utf8Name)
	return b.u16(len(name)).text(name).u64(target)
}

func (m *metadata) dataset(d *Dataset) (address int64) {
	at := m.datasets[d]
	messages := buffer{}.
		message(dataspaceMessage, 0, dataspace(d.Shape, d.Unlimited)).
		message(datatypeMessage, 0, d.Type.message).
		message(fillMessage, 0, d.fill()).
		message(layoutMessage, 0, d.storage(at))

	attributes := d.Attributes
	if len(d.Scales) > 0 {
		scales := make([]int64, len(d.Scales))
		for axis, scale := range d.Scales {
			scales[axis] = m.datasets[scale].header
		}
		attributes = append(slices.Clip(attributes), dimensionList(scales))
	}
	at.header = m.object(messages, attributes)
	return at.header
}

func (d *Dataset) fill() buffer {
	const version, allocateLate, allocateByChunk, writeIfSet, hasValue = 3, 2, 3, 2 << 2, 1 << 5
	flags := byte(allocateLate | writeIfSet)
	if d.Chunks != nil {
		flags = allocateByChunk | writeIfSet
	}
	if d.Fill == nil {
		return buffer{version, flags}
	}
	return buffer{version, flags | hasValue}.u32(len(d.Fill)).u8(d.Fill...)
}

func (d *Dataset) storage(at *places) buffer {
	const version, contiguous, chunked = 3, 1, 2
	if d.Chunks == nil {
		items, _ := strided.Elements(d.Shape)
		return buffer{version, contiguous}.u64(at.content, items*int64(d.Type.size))
	}
	b := buffer{version, chunked, byte(len(d.Shape) + 1)}.u64(at.index)
	for _, edge := range d.Chunks.Shape {
		b = b.u32(int(edge))
	}
	return b.u32(d.Type.size)
}
