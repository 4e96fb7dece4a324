package unzstd

import (
	"encoding/binary"
	"sync"

	"github.com/klauspost/compress/huff0"
	"github.com/klauspost/compress/zstd"

	"github.com/zarrfs/zarrfs/zarrcore/codec/internal/match"
	"github.com/zarrfs/zarrfs/zarrcore/codec/internal/scratch"
	"github.com/zarrfs/zarrfs/zarrcore/strided"
)

const maxBlockBytes = 128 << 10

// The kinds of blocks and of their literals. Only literals can be treeless, which is to use the last Huffman table.
const raw, run, compressed, treeless = 0, 1, 2, 3

// frame is a lone frame without a dictionary or a checksum.
type frame struct {
	blocks    []byte
	size      int // as declared, else the room there is
	declared  bool
	window    int
	sequences int
}

// parseFrame walks the headers of a frame's blocks.
func parseFrame(src []byte, room int) (f frame, ok bool) {
	var h zstd.Header
	blocks, err := h.DecodeAndStrip(src)
	if err != nil || h.Skippable || h.HasCheckSum || h.DictionaryID != 0 || h.FrameContentSize > uint64(room) {
		return f, false
	}
	f = frame{blocks: blocks, size: room, declared: h.HasFCS, window: int(h.WindowSize)}
	if h.HasFCS {
		f.size = int(h.FrameContentSize)
	}
	if h.SingleSegment {
		f.window = f.size
	}
	for b := (block{}); !b.last; f.sequences += b.sequences {
		if b, blocks, ok = parseBlock(blocks); !ok {
			return f, false
		}
	}
	return f, len(blocks) == 0
}

// sparse reports whether copying will cost more than decoding the sequences, at which the library is faster.
func (f frame) sparse() bool {
	const leastMeanBytes = 32
	return f.sequences > 0 && f.size/f.sequences >= leastMeanBytes
}

// block is a block split into its sections. A raw or run block is just literals.
type block struct {
	last         bool
	literalKind  int
	literalCount int
	fourStreams  bool
	literals     []byte
	sequences    int
	coded        []byte // the sequences' tables and bits
}

func parseBlock(src []byte) (b block, rest []byte, ok bool) {
	const headerBytes = 3
	header := int(peek(src) & 0xffffff)
	kind, size := header>>1&3, header>>3
	stored := size
	if kind == run {
		stored = 1
	}
	if kind > compressed || size > maxBlockBytes || headerBytes+stored > len(src) {
		return b, nil, false
	}
	content, rest := src[headerBytes:][:stored], src[headerBytes+stored:]
	b = block{last: header&1 != 0, literalKind: kind, literalCount: size, literals: content}
	if kind == compressed {
		content, ok = b.parseLiterals(content)
		return b, rest, ok && b.parseSequenceCount(content)
	}
	return b, rest, true
}

func (b *block) parseLiterals(src []byte) (rest []byte, ok bool) {
	header := int(peek(src) & (1<<40 - 1))
	format, headerBytes, stored := header>>2&3, 1, 1
	switch b.literalKind = header & 3; {
	case b.literalKind >= compressed:
		width := [...]int{10, 10, 14, 18}[format]
		headerBytes, b.fourStreams = (4+2*width)/8, format != 0
		b.literalCount, stored = header>>4&(1<<width-1), header>>(4+width)&(1<<width-1)
	case format&1 == 0:
		b.literalCount = header & 0xff >> 3
	default:
		headerBytes = 2 + format>>1
		b.literalCount = header & (1<<(8*headerBytes) - 1) >> 4
	}
	if b.literalKind == raw {
		stored = b.literalCount
	}
	if b.literalCount > maxBlockBytes || headerBytes+stored > len(src) {
		return nil, false
	}
	b.literals = src[headerBytes:][:stored]
	return src[headerBytes+stored:], true
}

func (b *block) parseSequenceCount(src []byte) bool {
	header, headerBytes := int(peek(src)&0xffffff), 1
	switch b.sequences = header & 0xff; {
	case b.sequences == 255:
		b.sequences, headerBytes = header>>8+0x7f00, 3
	case b.sequences >= 128:
		b.sequences, headerBytes = (b.sequences-128)<<8+header>>8&0xff, 2
	}
	b.coded = src[min(headerBytes, len(src)):]
	return headerBytes <= len(src) && (b.sequences == 0) == (len(b.coded) == 0)
}

// peek reads the first eight bytes, with zeros for any that are missing.
func peek(src []byte) uint64 {
	var word [8]byte
	copy(word[:], src)
	return binary.LittleEndian.Uint64(word[:])
}

// decoder holds what the blocks of a frame pass on to one another.
type decoder struct {
	huffman    huff0.Scratch
	hasHuffman bool
	tables     [len(alphabets)]table
	recent     [3]int // offsets
	window     int
}

var decoders = sync.Pool{New: func() any { return new(decoder) }}

func (f frame) decode(dst []byte) (size int, ok bool) {
	d, _ := decoders.Get().(*decoder)
	defer decoders.Put(d)
	d.hasHuffman, d.recent, d.window = false, [...]int{1, 4, 8}, f.window
	for i := range d.tables {
		d.tables[i].ready = false
	}
	buffer := scratch.Get(min(f.size, maxBlockBytes) + match.Vector)
	defer buffer.Release()
	for b, rest := (block{}), f.blocks; !b.last; {
		b, rest, _ = parseBlock(rest)
		output := dst[:min(f.size, size+min(f.window, maxBlockBytes))]
		if b.literalCount > len(output)-size {
			return 0, false
		}
		if b.sequences == 0 {
			ok = d.decodeLiterals(output[size:][:b.literalCount], b)
			size += b.literalCount
		} else if ok = d.decodeLiterals(buffer.Bytes[:b.literalCount], b); ok {
			size, ok = d.decodeSequences(output, size, buffer.Bytes[:b.literalCount], b)
		}
		if !ok {
			return 0, false
		}
	}
	return size, size == f.size || !f.declared
}

func (d *decoder) decodeLiterals(dst []byte, b block) bool {
	src := b.literals
	var err error
	switch b.literalKind {
	case raw:
		copy(dst, src)
		return true
	case run:
		strided.Repeat(dst, src)
		return true
	case compressed:
		_, src, err = huff0.ReadTable(src, &d.huffman)
		d.hasHuffman = err == nil
	}
	if !d.hasHuffman {
		return false
	}
	var out []byte
	if b.fourStreams {
		out, err = d.huffman.Decoder().Decompress4X(dst[:0:len(dst)], src)
	} else {
		out, err = d.huffman.Decoder().Decompress1X(dst[:0:len(dst)], src)
	}
	return err == nil && len(out) == len(dst)
}
