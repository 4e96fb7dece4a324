package zarrcore

import (
	"encoding/binary"
	"slices"
	"time"

	"github.com/zarrfs/zarrfs/zarrcore/grid"
	"github.com/zarrfs/zarrfs/zarrcore/internal/fresh"
	"github.com/zarrfs/zarrfs/zarrcore/internal/load"
	"github.com/zarrfs/zarrfs/zarrcore/strided"
)

// piece is the part of a read that falls in one unit.
type piece struct {
	array *Stored
	cuts  []cut
	into  *target
	at    int64
	*purpose
	order []int // in which the reader goes through the axes, the slowest first; nil if that is row-major

	// since is when the piece first had to wait, as in fresh.Need.
	since time.Time
	// expired is the object of the unit that it was last offered, if that one's check was too old.
	expired *fresh.Object
}

// cut is one axis of a piece.
type cut struct {
	unitStart, unitEnd int64 // clipped to the array
	skip, count, step  int64 // within the unit
	stride, at         int64 // in the target
}

func (c *cut) first() int64 { return c.unitStart + c.skip }

func (c *cut) last() int64 { return c.first() + (c.count-1)*c.step }

// smallRank sizes the stack buffers of the copy that runs for every piece.
const smallRank = 6

func (p *piece) key() load.Key {
	var first, last int64
	for i, stride := range p.array.loaded.Strides {
		first += p.cuts[i].unitStart * stride
		last += (p.cuts[i].unitEnd - 1) * stride
	}
	return p.array.loaded.Key(first, last)
}

func (p *piece) unit(key load.Key) load.Wanted {
	return load.Wanted{Array: p.array.loaded, Key: key, Box: p.unitBox(), Order: p.order}
}

func (p *piece) unitBox() Box {
	box := grid.NewBox(len(p.cuts))
	for i, c := range p.cuts {
		box.Start[i], box.Count[i] = c.unitStart, c.unitEnd-c.unitStart
	}
	return box
}

// corners are the piece's first and last elements.
func (p *piece) corners() (first, last []int64) {
	box := grid.NewBox(len(p.cuts))
	first, last = box.Start, box.Count
	for i := range p.cuts {
		first[i], last[i] = p.cuts[i].first(), p.cuts[i].last()
	}
	return first, last
}

// kept is a copy of the piece that can wait.
func (p *piece) kept() *piece {
	kept := *p
	if kept.cuts, kept.expired = slices.Clone(p.cuts), nil; kept.since.IsZero() {
		kept.since = time.Now()
	}
	return &kept
}

// take copies the piece out of its unit, and reports whether that consumed the unit.
func (p *piece) take(b *Batch, e *load.Entry) (consumed bool) {
	unit := &e.Value
	switch fill := p.array.Meta.Fill; {
	case p.into.inspect != nil:
		p.into.inspect(p, e, nil)
	case e.Data == nil:
		m := motion{}.planned(p, nil, 1, 1)
		p.into.fill(m.to, m.shape, m.toStrides, fill)
	case p.into.strings != nil:
		p.copyStrings(unit.Strides, func(i int64) []byte {
			if i >= unit.Elements {
				return fill
			}
			offset, length := binary.LittleEndian.Uint32(e.Data[8*i:]), binary.LittleEndian.Uint32(e.Data[8*i+4:])
			return e.Data[offset:][:length]
		})
	case !b.lend(p, e):
		p.copyBytes(unit.Strides, e.Data[p.firstElement(unit.Strides)*int64(p.into.elementSize()):])
	}
	if p.into.after > 0 {
		return false
	}
	elements, whole, includesLast := int64(1), int64(1), true
	for i := range p.cuts {
		c := &p.cuts[i]
		elements, whole, includesLast = elements*c.count, whole*(c.unitEnd-c.unitStart), includesLast && c.last() == c.unitEnd-1
	}
	return unit.Use.Add(elements, whole, includesLast)
}

// firstElement is where the piece starts in a unit with these strides.
func (p *piece) firstElement(strides []int64) (first int64) {
	for i, stride := range strides {
		first += p.cuts[i].skip * stride
	}
	return first
}

// copyBytes copies from data that start at the piece's first element.
func (p *piece) copyBytes(strides []int64, data []byte) {
	var space [3][smallRank]int64
	m := motion{shape: space[0][:0], toStrides: space[1][:0], fromStrides: space[2][:0]}
	m = m.planned(p, strides, int64(p.into.itemSize), int64(p.into.elementSize()))
	strided.Copy(p.into.bytes[m.to:], data[p.into.before:], m.shape, m.toStrides, m.fromStrides, p.into.itemSize)
}

func (p *piece) copyStrings(strides []int64, element func(int64) []byte) {
	m := motion{}.planned(p, strides, 1, 1)
	eachOffset(m.shape, m.toStrides, m.fromStrides, m.to, p.firstElement(strides), func(to, from int64) {
		if text := element(from); p.into.textBytes.Add(int64(len(text))) <= p.into.textLimit {
			p.into.strings[to] = string(text)
		}
	})
}

// motion is a piece as the arguments of a strided copy.
type motion struct {
	shape, toStrides, fromStrides []int64
	to                            int64
}

// planned appends a piece's axes, given the size of an element on each side. The unit's strides are nil if it has no data.
func (m motion) planned(p *piece, strides []int64, toSize, fromSize int64) motion {
	m.to = p.at * toSize
	for i := range p.cuts {
		c := &p.cuts[i]
		m.to += c.at * toSize
		m.shape, m.toStrides = append(m.shape, c.count), append(m.toStrides, c.stride*toSize)
		if strides != nil {
			m.fromStrides = append(m.fromStrides, c.step*strides[i]*fromSize)
		}
	}
	return m
}
