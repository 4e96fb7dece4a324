package codec

import (
	"encoding/binary"
	"fmt"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/zarrcore/dtype"
)

// packedBits is the v3 packbits: some bits of each component, joined from the lowest bit of each byte up.
type packedBits struct {
	components    int64 // of one item
	componentSize int
	first, width  uint
	signed        bool
	// countFirst and countLast say where a byte holds the number of padding bits.
	countFirst, countLast bool
}

func newPackedBits(config jsondoc.Object, in input) (serializer, error) {
	t := in.element
	p := &packedBits{components: 1, componentSize: t.Size, signed: t.Kind == dtype.Int}
	switch t.Kind {
	case dtype.Bool, dtype.Int, dtype.Uint, dtype.Float:
	case dtype.Complex:
		p.components, p.componentSize = 2, t.Size/2
	default:
		return nil, fmt.Errorf("it packs numbers, not elements of type %s", t)
	}
	// The extension's text and its schema spell the options differently.
	s := settings{Object: config}
	top := int64(min(t.Bits, 64) - 1)
	first := s.integer("first_bit", s.integer("start_bit", 0, 0, top), 0, top)
	last := s.integer("last_bit", s.integer("end_bit", top, first, top), first, top)
	p.first, p.width = uint(first), uint(last-first+1)
	switch s.choice("padding_encoding", "none", "first_byte", "start_byte", "last_byte", "end_byte") {
	case "first_byte", "start_byte":
		p.countFirst = true
	case "last_byte", "end_byte":
		p.countLast = true
	}
	return p, s.err
}

func (p *packedBits) bits(shape []int64) int64 { return count(shape) * p.components * int64(p.width) }

func (p *packedBits) size(_ *work, shape []int64) (bound, error) {
	size := (p.bits(shape) + 7) / 8
	if p.countFirst || p.countLast {
		size++
	}
	return bound{size, true}, nil
}

func (p *packedBits) decode(w *work, dst, src []byte, shape []int64) ([]byte, error) {
	if size, _ := p.size(w, shape); int64(len(src)) != size.bytes {
		return nil, fmt.Errorf("packbits: the chunk has %d bytes, not the expected %d", len(src), size.bytes)
	}
	expected := byte(-p.bits(shape) & 7)
	padding := expected
	if p.countFirst {
		padding, src = src[0], src[1:]
	} else if p.countLast {
		padding = src[len(src)-1]
	}
	if padding != expected {
		return nil, fmt.Errorf("packbits: the chunk has %d bits of padding, not the expected %d", padding, expected)
	}
	if p.componentSize == 1 && p.width == 1 && p.first == 0 && !p.signed {
		spreadBits(dst, src, false)
	} else {
		p.unpack(dst, src)
	}
	return dst, nil
}

func (p *packedBits) unpack(dst, src []byte) {
	unused := 64 - p.width
	for at := uint(0); len(dst) > 0; at, dst = at+p.width, dst[p.componentSize:] {
		var x uint64
		if rest := src[at/8:]; len(rest) > 8 {
			x = binary.LittleEndian.Uint64(rest)>>(at%8) | uint64(rest[8])<<(64-at%8)
		} else {
			x = littleEndian(rest) >> (at % 8)
		}
		if p.signed {
			x = uint64(int64(x<<unused) >> unused)
		} else {
			x = x << unused >> unused
		}
		if len(dst) >= 8 { // the excess is overwritten by the components that follow
			binary.LittleEndian.PutUint64(dst, x<<p.first)
		} else {
			putLittleEndian(dst[:p.componentSize], x<<p.first)
		}
	}
}
