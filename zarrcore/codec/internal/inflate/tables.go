package inflate

import (
	"math/bits"
	"slices"
	"sync"
)

// entry is what a table says of the next bits of the stream:
//
//	bits 0-7    how many bits to drop: those of the code and its extra ones
//	bits 8-11   the length of the code, or of a subtable's index
//	bits 12-15  flags; a special entry with no other flag is an invalid code
//	bits 16-31  the literal, the least length or distance, or where a subtable starts
type entry uint32

const (
	literal entry = 1 << (12 + iota)
	special
	subtable
	endOfBlock
)

func (e entry) width() uint      { return uint(uint8(e)) }
func (e entry) codeLength() uint { return uint(e>>8) & 15 }
func (e entry) base() int        { return int(e >> 16) }

// value adds the extra bits, which follow the code at the low end of `bits`.
func (e entry) value(bits uint64) int {
	return e.base() + int(bits&(1<<(e&63)-1)>>e.codeLength())
}

// These many bits index each main table. Longer codes go on in subtables.
const (
	literalBits  = 11
	distanceBits = 8
	lengthBits   = 7
	longestCode  = 15
)

// tables has room for the worst case, in which every subtable has the full size and only two codes.
type tables struct {
	literals  [1<<literalBits + 144<<(longestCode-literalBits)]entry
	distances [1<<distanceBits + 16<<(longestCode-distanceBits)]entry
}

func (t *tables) build(literalLengths, distanceLengths []uint8) bool {
	return build(t.literals[:], literalBits, literalLengths, literalMeanings[:]) &&
		build(t.distances[:], distanceBits, distanceLengths, distanceMeanings[:])
}

var fixedTables = sync.OnceValue(func() *tables {
	run := func(length uint8, n int) []uint8 { return slices.Repeat([]uint8{length}, n) }
	t := new(tables)
	t.build(slices.Concat(run(8, 144), run(9, 112), run(7, 24), run(8, 8)), run(5, 32))
	return t
})

// A symbol's meaning is its entry for a code of no bits.
var literalMeanings, distanceMeanings, lengthMeanings = meanings()

func meanings() (literals [288]entry, distances [32]entry, lengths [len(lengthOrder)]entry) {
	for symbol := range 256 {
		literals[symbol] = entry(symbol)<<16 | literal
	}
	copy(lengths[:], literals[:])
	literals[256] = special | endOfBlock
	countUp(literals[257:285], 3, 4)
	literals[285], literals[286], literals[287] = 258<<16, special, special
	countUp(distances[:30], 1, 2)
	distances[30], distances[31] = special, special
	return literals, distances, lengths
}

// countUp gives consecutive ranges to symbols. After the first two groups, each group has one more extra bit.
func countUp(symbols []entry, base entry, group int) {
	for i := range symbols {
		extra := entry(max(0, i/group-1))
		symbols[i] = base<<16 | extra
		base += 1 << extra
	}
}

// build fills the table of a canonical Huffman code. The code must be complete, or as zlib allows, have at most
// one symbol, of one bit.
func build(table []entry, mainBits int, lengths []uint8, meanings []entry) bool {
	var counts [longestCode + 1]int
	for _, length := range lengths {
		counts[length&longestCode]++
	}
	var starts [longestCode + 2]int
	space, longest := 0, 0
	for length := 1; length <= longestCode; length++ {
		starts[length+1] = starts[length] + counts[length]
		space += counts[length] << (longestCode - length)
		if counts[length] > 0 {
			longest = length
		}
	}
	if space != 1<<longestCode && (longest > 1 || counts[1] > 1) {
		return false
	}
	var sorted [len(literalMeanings)]entry
	for symbol, length := range lengths {
		if length > 0 {
			sorted[starts[length]] = meanings[symbol]
			starts[length]++
		}
	}
	// The table doubles with each length, so that a code is written once and then copied with the rest.
	table[0] = special
	code, next := 0, 0
	for length := 1; length <= mainBits; length, code = length+1, code<<1 {
		copy(table[1<<(length-1):], table[:1<<(length-1)])
		for ; next < starts[length]; next, code = next+1, code+1 {
			table[reverse(code, length)] = sorted[next].withCode(length)
		}
	}
	subBits, prefix, start := longest-mainBits, -1, 0
	for length, end := mainBits+1, 1<<mainBits; length <= longest; length, code = length+1, code<<1 {
		for ; next < starts[length]; next, code = next+1, code+1 {
			index := reverse(code, length)
			if low := index & (1<<mainBits - 1); low != prefix {
				prefix, start, end = low, end, end+1<<subBits
				table[prefix] = entry(start<<16|subBits<<8|mainBits) | special | subtable
			}
			for i := index >> mainBits; i < 1<<subBits; i += 1 << (length - mainBits) {
				table[start+i] = sorted[next].withCode(length - mainBits)
			}
		}
	}
	return true
}

func (e entry) withCode(length int) entry { return e + entry(length<<8+length) }

// reverse puts a code in the order in which its bits are read.
func reverse(code, length int) int { return int(bits.Reverse16(uint16(code)) >> (16 - length)) }
