package blosc

import (
	"crypto/subtle"
	"errors"
	"fmt"

	"github.com/zarrfs/zarrfs/zarrcore/codec/internal/scratch"
	"github.com/zarrfs/zarrfs/zarrcore/codec/shuffle"
)

const maxFilters = 6

// These are the filters' numbers in the extended header.
const (
	noFilter       = 0
	byteShuffle    = 1
	bitShuffle     = 2
	delta          = 3
	truncateFloats = 4
	byteDelta      = 35
	truncateInts   = 36
)

type filter struct{ id, itemSize byte }

// pipeline is the filters that a block passed through before compression, less those that leave nothing to undo.
type pipeline struct {
	// delta says that the first filter was an exclusive or, with the previous item in the first block and with the
	// first block in all others.
	delta bool
	count int
	steps [maxFilters]filter // in encoding order
}

func (p *pipeline) add(id byte, itemSize int) {
	if id != byteShuffle || itemSize > 1 {
		p.steps[p.count] = filter{id, byte(itemSize)}
		p.count++
	}
}

// pipelineOfFlags gives the filters of a chunk that has no extended header.
func pipelineOfFlags(flags byte, itemSize int) (p pipeline) {
	p.delta = flags&flagDelta != 0
	if flags&flagByteShuffle != 0 && itemSize > 1 {
		p.add(byteShuffle, itemSize)
	} else if flags&flagBitShuffle != 0 {
		p.add(bitShuffle, itemSize)
	}
	return p
}

func newPipeline(ids, settings []byte, itemSize int) (p pipeline, err error) {
	for i, id := range ids {
		switch {
		case id == noFilter, id == truncateFloats, id == truncateInts:
		case id == delta && (p.delta || p.count > 0):
			return p, errors.New("the delta filter is not supported after another filter")
		case id == delta:
			p.delta = true
		case (id == byteShuffle || id == byteDelta) && settings[i] != 0:
			p.add(id, int(settings[i]))
		case id == byteShuffle, id == bitShuffle, id == byteDelta:
			p.add(id, itemSize)
		default:
			return p, fmt.Errorf("the Blosc2 filter %d is not supported", id)
		}
	}
	return p, nil
}

// undoFilters undoes every step from src, which it spoils, into dst.
func (h *header) undoFilters(dst, src []byte) {
	p := &h.filters
	if p.count > 1 {
		other := scratch.Get(len(src))
		defer other.Release()
		for i, spare := p.count-1, other.Bytes; i > 0; i-- {
			h.undoFilter(p.steps[i], spare, src)
			src, spare = spare, src
		}
	}
	h.undoFilter(p.steps[0], dst, src)
}

func (h *header) undoFilter(f filter, dst, src []byte) {
	itemSize := int(f.itemSize)
	items := len(src) / itemSize
	switch f.id {
	case byteShuffle:
		shuffle.UndoBytes(dst, src, itemSize)
		return
	case bitShuffle:
		// Bits are shuffled in groups of eight items. If some are left over, Blosc 1 shuffles none at all.
		if h.version == blosc1Version && items%8 != 0 {
			items = 0
		}
		if items &^= 7; items > 0 {
			shuffle.UndoBits(dst, src[:items*itemSize], itemSize)
		}
	case byteDelta:
		for plane := range itemSize {
			sum, out := byte(0), dst[plane*items:][:items]
			for i, difference := range src[plane*items:][:items] {
				sum += difference
				out[i] = sum
			}
		}
	}
	copy(dst[items*itemSize:], src[items*itemSize:])
}

// undoDelta undoes the delta filter in place. It is given the decoded first block, or nil for that block itself.
func (h *header) undoDelta(block, first []byte) {
	word := 1
	if h.itemSize == 2 || h.itemSize == 4 {
		word = h.itemSize
	} else if h.itemSize%8 == 0 {
		word = 8
	}
	block = block[:len(block)-len(block)%word]
	if first != nil {
		subtle.XORBytes(block, block, first)
		return
	}
	for i := word; i < len(block); i++ {
		block[i] ^= block[i-word]
	}
}
