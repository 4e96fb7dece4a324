package unzstd

import (
	"math/bits"
	"slices"
)

// The three numbers of a sequence, in the order of their tables.
const literalLengths, offsets, matchLengths = 0, 1, 2

const (
	maxStates  = 512
	maxSymbols = 53
	rare       = -1 // the share of a symbol that is less likely than one state
)

// state is an entry of a finite state entropy table.
type state struct {
	base      uint32 // of the number that the state's symbol stands for
	extraBits uint8
	nextBits  uint8
	nextBase  uint16
}

type table struct {
	states    [maxStates]state
	stateBits int
	ready     bool
}

// alphabet is what the format fixes for one of the three numbers.
type alphabet struct {
	symbols                 []state
	maxBits, predefinedBits int
	predefined              []int
}

var alphabets = [...]alphabet{
	literalLengths: {
		countUp(0, slices.Concat(times(16, 0), []int{1, 1, 1, 1, 2, 2, 3, 3, 4}, span(6, 16))),
		9, 6, slices.Concat([]int{4, 3}, times(11, 2), times(3, 1), times(9, 2), []int{3, 2}, times(5, 1), times(4, rare)),
	},
	offsets: {
		countUp(1, span(0, 30)),
		8, 5, slices.Concat(times(6, 1), times(3, 2), times(15, 1), times(5, rare)),
	},
	matchLengths: {
		countUp(3, slices.Concat(times(32, 0), []int{1, 1, 1, 1, 2, 2, 3, 3, 4, 4, 5}, span(7, 16))),
		9, 6, slices.Concat([]int{1, 4, 3}, times(6, 2), times(37, 1), times(7, rare)),
	},
}

func times(n, value int) []int { return slices.Repeat([]int{value}, n) }

func span(first, last int) (values []int) {
	for ; first <= last; first++ {
		values = append(values, first)
	}
	return values
}

// countUp gives consecutive ranges of numbers to symbols with these many extra bits.
func countUp(base uint32, extraBits []int) (symbols []state) {
	for _, extra := range extraBits {
		symbols = append(symbols, state{base: base, extraBits: uint8(extra)})
		base += 1 << extra
	}
	return symbols
}

// read sets up a table in one of the format's four modes, and returns what follows its description.
func (t *table) read(src []byte, mode byte, a *alphabet) (rest []byte, ok bool) {
	const predefined, oneSymbol, described = 0, 1, 2
	switch mode {
	case predefined:
		t.build(a.predefined, a.predefinedBits, a)
	case oneSymbol:
		if len(src) == 0 || int(src[0]) >= len(a.symbols) {
			return nil, false
		}
		t.states[0], t.stateBits, t.ready, src = a.symbols[src[0]], 0, true, src[1:]
	case described:
		var shares [maxSymbols]int
		stateBits, used := readShares(shares[:len(a.symbols)], src, a.maxBits)
		if used == 0 {
			return nil, false
		}
		t.build(shares[:len(a.symbols)], stateBits, a)
		src = src[used:]
	}
	return src, t.ready
}

// readShares reads how many states each symbol has. It uses no bytes if the description is damaged.
func readShares(shares []int, src []byte, maxBits int) (stateBits, used int) {
	at := 0
	take := func(n int) int {
		value := peek(src[min(at/8, len(src)):]) >> (at % 8) & (1<<n - 1)
		at += n
		return int(value)
	}
	stateBits = 5 + take(4)
	left := 1 << stateBits
	for symbol := 0; left > 0 && symbol < len(shares); symbol++ {
		// The values from 0 to left+1 are possible, and the smallest of them take one bit less.
		width := bits.Len(uint(left + 1))
		shorter := 1<<width - (left + 2)
		value := take(width - 1)
		if value >= shorter && take(1) == 1 {
			value += 1<<(width-1) - shorter
		}
		shares[symbol] = value - 1
		left -= max(value-1, 1-value)
		for more := value == 1; more; {
			zeros := take(2)
			symbol, more = symbol+zeros, zeros == 3
		}
	}
	if used = (at + 7) / 8; left != 0 || stateBits > maxBits || used > len(src) {
		return 0, 0
	}
	return stateBits, used
}

// build spreads the symbols over the states. The shares add up to the number of states.
func (t *table) build(shares []int, stateBits int, a *alphabet) {
	size := 1 << stateBits
	var symbolOf [maxStates]uint8
	var counters [maxSymbols]uint16
	common := size
	for symbol, share := range shares {
		counters[symbol] = uint16(max(share, 1))
		if share == rare {
			common--
			symbolOf[common] = uint8(symbol)
		}
	}
	at, step := 0, size>>1+size>>3+3
	for symbol, share := range shares {
		for ; share > 0; at = (at + step) & (size - 1) {
			if at < common {
				symbolOf[at] = uint8(symbol)
				share--
			}
		}
	}
	for i, symbol := range symbolOf[:size] {
		s, counter := a.symbols[symbol], counters[symbol]
		counters[symbol]++
		s.nextBits = uint8(stateBits + 1 - bits.Len16(counter))
		s.nextBase = counter<<(s.nextBits&15) - uint16(size)
		t.states[i] = s
	}
	t.stateBits, t.ready = stateBits, true
}
