package pcodec

import (
	"errors"
	"math/bits"
)

const (
	maxTableLog = 14
	maxStates   = 1 << maxTableLog
	lanes       = 4 // interleaved tANS decoders
)

var errBins = errors.New("the data is damaged: its bins are inconsistent")

// batch is the latents of one variable for 256 numbers.
type batch [batchLength]uint64

// bin is a range of latents, in which an offset of some bits picks one.
type bin struct {
	lower      uint64
	offsetMask uint64
	offsetBits uint32
	weight     uint32 // how many states stand for it
}

// state is one of tANS. It stands for a bin, and the next state is `base` plus some bits of input.
type state struct {
	base, mask, bin, bits uint16
}

// binCoder decodes a variable as far as its delta encoding. The tables have room for any index that passes a mask.
type binCoder struct {
	tableLog      uint
	binCount      int
	maxOffsetBits uint
	current       [lanes]uint16
	chosen        [batchLength]uint16
	states        [maxStates]state
	bins          [maxStates]bin
}

// parseBins reads the bins of latents of some width, and moves them all by `shift`.
func (c *binCoder) parseBins(r *reader, width uint, shift uint64) error {
	c.tableLog, c.binCount, c.maxOffsetBits = uint(r.read(4)), int(r.read(15)), 0
	if c.tableLog > maxTableLog || c.binCount > 1<<c.tableLog || c.binCount <= 1 && c.tableLog > 0 {
		return errBins
	}
	total := uint64(0)
	for i := range c.binCount {
		weight, lower, offsetBits := r.read(c.tableLog)+1, r.read(width), uint(r.read(uint(bits.Len(width))))
		c.bins[i] = bin{lower + shift, lowBits(offsetBits), uint32(offsetBits), uint32(weight)}
		c.maxOffsetBits = max(c.maxOffsetBits, offsetBits)
		total += weight
	}
	if c.maxOffsetBits > width || c.binCount > 0 && total != 1<<c.tableLog {
		return errBins
	}
	if c.binCount > 1 {
		c.buildStates()
	}
	return nil
}

// buildStates deals the states out to the bins, in odd steps of about three fifths of the table, as the format demands.
func (c *binCoder) buildStates() {
	states := c.states[:1<<c.tableLog]
	step, at := 3*len(states)/5|1, 0
	for i := range c.binCount {
		for range c.bins[i].weight {
			states[at].bin = uint16(i)
			at = (at + step) & (len(states) - 1)
		}
	}
	// A bin's states are numbered from its weight upwards. Each takes the bits that bring its number to the table's size.
	for i := range states {
		s := &states[i]
		number := c.bins[s.bin].weight
		c.bins[s.bin].weight++
		s.bits = uint16(int(c.tableLog) + 1 - bits.Len32(number))
		s.base, s.mask = uint16(int(number<<s.bits)-len(states)), 1<<s.bits-1
	}
}

func (c *binCoder) readInitialStates(r *reader) {
	for lane := range c.current {
		c.current[lane] = uint16(r.read(c.tableLog))
	}
}

// constant reports whether all latents are one value, which takes no input.
func (c *binCoder) constant() bool { return c.binCount == 1 && c.maxOffsetBits == 0 }

// decode reads up to a batch of latents.
func (c *binCoder) decode(r *reader, latents []uint64) {
	w, start := r.window()
	end := start
	if c.binCount == 1 {
		end = c.bins[0].readOffsets(w, end, latents)
	} else {
		end = c.chooseBins(w, end, len(latents))
		end = c.readOffsets(w, end, latents)
	}
	r.position += end - start
}

// chooseBins decodes the bins of n latents. Like the functions below, it returns the position after what it read.
func (c *binCoder) chooseBins(w *window, position uint, n int) uint {
	position = c.decodeRounds(w, position, n/lanes)
	// Only a chunk's last latents can fall short of a round, so no state follows theirs.
	for lane := range n % lanes {
		s := &c.states[c.current[lane]%maxStates]
		c.chosen[n&^(lanes-1)+lane] = s.bin
		position += uint(s.bits)
	}
	return position
}

// decodeRoundsPortable decodes the bins of some rounds, in which each lane gives one.
func (c *binCoder) decodeRoundsPortable(w *window, position uint, rounds int) uint {
	s0, s1, s2, s3 := uint64(c.current[0]), uint64(c.current[1]), uint64(c.current[2]), uint64(c.current[3])
	for i := 0; i < rounds*lanes; i += lanes {
		// One load has enough bits for all lanes.
		input, chosen := w.peek(position), c.chosen[i&(batchLength-lanes):]
		s := &c.states[s0%maxStates]
		s0, chosen[0] = uint64(s.base)+input&uint64(s.mask), s.bin
		input, position = input>>(s.bits&63), position+uint(s.bits)
		s = &c.states[s1%maxStates]
		s1, chosen[1] = uint64(s.base)+input&uint64(s.mask), s.bin
		input, position = input>>(s.bits&63), position+uint(s.bits)
		s = &c.states[s2%maxStates]
		s2, chosen[2] = uint64(s.base)+input&uint64(s.mask), s.bin
		input, position = input>>(s.bits&63), position+uint(s.bits)
		s = &c.states[s3%maxStates]
		s3, chosen[3] = uint64(s.base)+input&uint64(s.mask), s.bin
		position += uint(s.bits)
	}
	c.current = [lanes]uint16{uint16(s0), uint16(s1), uint16(s2), uint16(s3)}
	return position
}

// peekBits is how many bits an offset may have if one peek is to hold it.
const peekBits = 57

// readOffsets reads the latents of the chosen bins.
func (c *binCoder) readOffsets(w *window, position uint, latents []uint64) uint {
	chosen := c.chosen[:len(latents)]
	switch {
	case c.maxOffsetBits == 0:
		for i, index := range chosen {
			latents[i] = c.bins[index%maxStates].lower
		}
	case c.maxOffsetBits <= peekBits:
		for i, index := range chosen {
			b := &c.bins[index%maxStates]
			latents[i] = b.lower + w.peek(position)&b.offsetMask
			position += uint(b.offsetBits)
		}
	default:
		for i, index := range chosen {
			b := &c.bins[index%maxStates]
			latents[i] = b.lower + w.peekAll(position)&b.offsetMask
			position += uint(b.offsetBits)
		}
	}
	return position
}

// readOffsets reads latents that all lie in this bin.
func (b bin) readOffsets(w *window, position uint, latents []uint64) uint {
	if b.offsetBits <= peekBits {
		for i := range latents {
			latents[i] = b.lower + w.peek(position)&b.offsetMask
			position += uint(b.offsetBits)
		}
		return position
	}
	for i := range latents {
		latents[i] = b.lower + w.peekAll(position)&b.offsetMask
		position += uint(b.offsetBits)
	}
	return position
}
