package unzstd

import (
	"encoding/binary"
	"math/bits"

	"github.com/zarrfs/zarrfs/zarrcore/codec/internal/match"
	"github.com/zarrfs/zarrfs/zarrcore/codec/internal/scratch"
)

// margin lies on both sides of a copy of the sequences' bits, and is more than one sequence can read.
const margin = 16

// backward reads a stream of bits from its end.
type backward struct {
	data []byte
	at   int
}

// take reads at most 56 bits.
func (b *backward) take(n uint8) int {
	b.at -= int(n)
	return int(binary.LittleEndian.Uint64(b.data[b.at>>3:]) >> (b.at & 7) & (1<<(n&63) - 1))
}

func (s *state) number(b *backward) int { return int(s.base) + b.take(s.extraBits) }

func (t *table) first(b *backward) *state { return &t.states[b.take(uint8(t.stateBits))] }

func (t *table) after(s *state, b *backward) *state {
	return &t.states[(int(s.nextBase)+b.take(s.nextBits))&(maxStates-1)]
}

// decodeSequences appends a block to the first `out` bytes of dst, and returns the new size.
// The literals have a vector of spare capacity.
func (d *decoder) decodeSequences(dst []byte, out int, literals []byte, b block) (int, bool) {
	modes, src := b.coded[0], b.coded[1:]
	ok := modes&3 == 0
	for i := 0; ok && i < len(d.tables); i++ {
		src, ok = d.tables[i].read(src, modes>>(6-2*i)&3, &alphabets[i])
	}
	if !ok || len(src) == 0 || src[len(src)-1] == 0 {
		return 0, false
	}
	padded := scratch.Get(margin + len(src) + margin)
	defer padded.Release()
	copy(padded.Bytes[margin:], src)
	// The highest bit that is set marks the stream's end.
	stream := backward{padded.Bytes, 8*(margin+len(src)) - 1 - bits.LeadingZeros8(src[len(src)-1])}
	return d.execute(dst, out, literals, stream, b.sequences)
}

func (d *decoder) execute(dst []byte, out int, literals []byte, stream backward, count int) (int, bool) {
	literalState := d.tables[literalLengths].first(&stream)
	offsetState := d.tables[offsets].first(&stream)
	matchState := d.tables[matchLengths].first(&stream)
	for ; count > 0 && stream.at >= 8*margin; count-- {
		code, length, literalCount := offsetState.number(&stream), matchState.number(&stream), literalState.number(&stream)
		if count > 1 {
			literalState = d.tables[literalLengths].after(literalState, &stream)
			matchState = d.tables[matchLengths].after(matchState, &stream)
			offsetState = d.tables[offsets].after(offsetState, &stream)
		}
		offset := d.resolveOffset(code, literalCount)
		if literalCount > len(literals) || literalCount+length > len(dst)-out || offset < 1 || offset > min(out+literalCount, d.window) {
			return 0, false
		}
		if literalCount <= match.Vector && out+match.Vector <= len(dst) {
			*(*[match.Vector]byte)(dst[out:]) = [match.Vector]byte(literals[:match.Vector])
		} else {
			copy(dst[out:], literals[:literalCount])
		}
		out, literals = out+literalCount, literals[literalCount:]
		match.Copy(dst, out, offset, length)
		out += length
	}
	return out + len(literals), count == 0 && stream.at == 8*margin && copy(dst[out:], literals) == len(literals)
}

// resolveOffset turns a code into an offset. Codes 1 to 3 name recent ones, shifted by one if there are no literals.
func (d *decoder) resolveOffset(code, literalCount int) int {
	r := &d.recent
	if code > len(r) {
		r[0], r[1], r[2] = code-len(r), r[0], r[1]
		return r[0]
	}
	switch code - min(literalCount, 1) {
	case 1:
		r[0], r[1] = r[1], r[0]
	case 2:
		r[0], r[1], r[2] = r[2], r[0], r[1]
	case 3:
		r[0], r[1], r[2] = r[0]-1, r[0], r[1]
	}
	return r[0]
}
