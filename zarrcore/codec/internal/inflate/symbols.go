package inflate

import (
	"github.com/zarrfs/zarrfs/zarrcore/codec/internal/match"
	"github.com/zarrfs/zarrfs/zarrcore/codec/internal/scratch"
)

// decodeSymbols decodes a block's literals and matches. The kernel does what it can, and this loop each symbol
// at which it stops: near the end of a buffer, at the end of the block, and at damage.
func (d *decoder) decodeSymbols(t *tables) error {
	for {
		d.decodeCommonSymbols(t)
		d.refill() // enough for a length and a distance, which have at most 48 bits
		e, length := d.next(t.literals[:], literalBits)
		switch {
		case d.in > len(d.src)+8:
			return errTruncated
		case e&endOfBlock != 0:
			return nil
		case e&special != 0:
			return errDamaged
		case e&literal != 0:
			if d.out == len(d.dst) {
				return scratch.OverflowError{}
			}
			d.dst[d.out] = byte(e.base())
			d.out++
			continue
		}
		e, distance := d.next(t.distances[:], distanceBits)
		if e&special != 0 || distance > d.out {
			return errDamaged
		}
		if length > len(d.dst)-d.out {
			return scratch.OverflowError{}
		}
		match.Copy(d.dst, d.out, distance, length)
		d.out += length
	}
}

// next takes a symbol and its extra bits.
func (d *decoder) next(table []entry, mainBits uint) (e entry, value int) {
	e = table[d.bits&(1<<mainBits-1)]
	if e&subtable != 0 {
		d.drop(mainBits)
		e = table[e.base()+int(d.bits&(1<<e.codeLength()-1))]
	}
	value = e.value(d.bits)
	d.drop(e.width())
	return e, value
}
