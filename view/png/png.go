// Package png shows real arrays of at most two axes as grey pictures, stretched to their values, with
// missing values transparent.
package png

import (
	"encoding/binary"
	"hash/adler32"
	"hash/crc32"
	"maps"
	"math"
	"sync/atomic"

	"github.com/zarrfs/zarrfs/view/dataset"
	"github.com/zarrfs/zarrfs/view/layout"
	"github.com/zarrfs/zarrfs/view/sample"
	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/meta"
)

var be = binary.BigEndian

var format = sample.Format[sample.Number]{
	Types: realNumbers(), LeastRank: 0, MostRank: 2, Longest: math.MaxInt32, Takes: "PNG takes real numbers",
}

func realNumbers() map[string]sample.Number {
	numbers := maps.Clone(sample.Numbers)
	maps.DeleteFunc(numbers, func(_ string, n sample.Number) bool { return n.Float == nil })
	return numbers
}

// Fits reports whether an array has a data.png.
func Fits(d *meta.Description) bool { return format.Fits(d) }

// Build lays a variable out as a PNG. It reads the whole array, for the range of its values and for the
// checksum. Each run of elements is a chunk of its own that holds one stored deflate block, so any part
// can be made again alone, and the bytes depend on no compressor.
func Build(c dataset.Context, v dataset.Variable) (layout.Layout, error) {
	encoding, err := format.Encoding(v.Array)
	if err != nil {
		return nil, err
	}
	runs, err := sample.NewRuns(v.Array, encoding, 1, c.Limit)
	if err != nil {
		return nil, err
	}
	p := &picture{runs: runs, width: 1, checksums: make([]atomic.Uint64, runs.Count())}
	if shape := v.Array.Shape; len(shape) > 0 {
		p.width = shape[len(shape)-1]
	}
	if p.stretch, err = measureStretch(c.Reading, &v.Array.Description, runs); err != nil {
		return nil, err
	}
	body, err := layout.Measure(c.Reading, runs.Count(), c.Limit, p.appendRun)
	if err != nil {
		return nil, err
	}
	return layout.Concat(layout.Bytes(p.header()), body, layout.Bytes(p.trailer())), nil
}

type picture struct {
	runs    *sample.Runs
	width   int64
	stretch *stretch
	// For each run, the length of its scanline bytes above their Adler-32. Later reads store them again.
	checksums []atomic.Uint64
}

func (p *picture) header() []byte {
	const bitDepth, grey, greyAndAlpha = 8, 0, 4
	colorType := byte(grey)
	if p.stretch.anyMissing {
		colorType = greyAndAlpha
	}
	size := be.AppendUint32(be.AppendUint32(nil, uint32(p.width)), uint32(p.runs.Elements/p.width))
	header := appendChunk([]byte("\x89PNG\r\n\x1a\n"), "IHDR", append(size, bitDepth, colorType, 0, 0, 0))
	return appendChunk(header, "IDAT", []byte{0x78, 0x01}) // the start of a zlib stream
}

func (p *picture) trailer() []byte {
	sum := adler32.Checksum(nil)
	for i := range p.checksums {
		run := p.checksums[i].Load()
		sum = joinAdler(sum, uint32(run), run>>32)
	}
	end := be.AppendUint32(storedBlockHeader(0, true), sum)
	return appendChunk(appendChunk(nil, "IDAT", end), "IEND", nil)
}

// appendRun makes at most three bytes of an element, which keeps a run within a stored block's 65,535.
func (p *picture) appendRun(r *zarrcore.Reading, dst []byte, run int64) ([]byte, error) {
	const noFilter, blockHeaderSize = 0, 5
	block := make([]byte, blockHeaderSize, blockHeaderSize+3*sample.RunLength)
	size, column := p.runs.Type.Size, run*sample.RunLength%p.width
	err := p.runs.Read(r, run, func(items []byte) {
		for ; len(items) > 0; items = items[size:] {
			if column == 0 {
				block = append(block, noFilter)
			}
			if column++; column == p.width {
				column = 0
			}
			block = p.stretch.appendPixel(block, items[:size])
		}
	})
	if err != nil {
		return nil, err
	}
	scanlines := block[blockHeaderSize:]
	copy(block, storedBlockHeader(len(scanlines), false))
	p.checksums[run].Store(uint64(len(scanlines))<<32 | uint64(adler32.Checksum(scanlines)))
	return appendChunk(dst, "IDAT", block), nil
}

func storedBlockHeader(length int, final bool) []byte {
	header := []byte{0, byte(length), byte(length >> 8), ^byte(length), ^byte(length >> 8)}
	if final {
		header[0] = 1
	}
	return header
}

func appendChunk(dst []byte, kind string, data []byte) []byte {
	dst = be.AppendUint32(dst, uint32(len(data)))
	start := len(dst)
	dst = append(append(dst, kind...), data...)
	return be.AppendUint32(dst, crc32.ChecksumIEEE(dst[start:]))
}

// joinAdler returns the Adler-32 of two byte strings in a row, from that of each.
func joinAdler(first, second uint32, secondLength uint64) uint32 {
	const modulus = 65521
	carried := uint64(first&0xffff) + modulus - 1 // each sum starts at 1, which must count only once
	low := (carried + uint64(second&0xffff)) % modulus
	high := (uint64(first>>16) + uint64(second>>16) + carried*secondLength) % modulus
	return uint32(high<<16 | low)
}
