// Package png shows one plane of real numbers as a picture, in grey or in colour, with missing values transparent.
package png

import (
	"encoding/binary"
	"hash/adler32"
	"hash/crc32"
	"maps"
	"math"
	"slices"
	"sync/atomic"

	"github.com/zarrfs/zarrfs/view/arrange"
	"github.com/zarrfs/zarrfs/view/dataset"
	"github.com/zarrfs/zarrfs/view/layout"
	"github.com/zarrfs/zarrfs/view/sample"
	"github.com/zarrfs/zarrfs/zarrcore"
)

var be = binary.BigEndian

var format = sample.Format[sample.Number]{
	Types: realNumbers(), LeastRank: 0, MostRank: 5, Longest: math.MaxInt32, Takes: "PNG takes real numbers",
}

func realNumbers() map[string]sample.Number {
	numbers := maps.Clone(sample.Numbers)
	maps.DeleteFunc(numbers, func(_ string, n sample.Number) bool { return n.Float == nil })
	return numbers
}

// runLength is a whole number of pixels of any kind. At three bytes for each element it stays within the 65,535 of a
// stored block.
const runLength = 12 << 10

// Takes says in words what fits.
const Takes = "PNG takes one plane of real numbers, grey or in colour"

// Fits reports whether an array has a data.png.
func Fits(v dataset.Variable) bool {
	order, pixelAxes := axisOrder(v)
	return format.Fits(&v.Array.Description) &&
		!slices.ContainsFunc(order[:len(order)-pixelAxes], func(axis int) bool { return v.Array.Shape[axis] > 1 })
}

// axisOrder ends with the axes of the picture, and gives their number. Any others must have the length 1.
func axisOrder(v dataset.Variable) (order []int, pixelAxes int) {
	own := arrange.Rest(v.Model)
	if len(own) >= 2 {
		row, column := arrange.Plane(v.Model)
		own = []int{row, column}
	}
	if colour := arrange.Colour(v.Model); colour >= 0 {
		own = append(own, colour)
	}
	return append(arrange.Rest(v.Model, own...), own...), len(own)
}

// Build lays a variable out as a PNG. It reads the whole array, for the range of its values and for the
// checksum. Each run of elements is a chunk of its own that holds one stored deflate block, so any part
// can be made again alone, and the bytes depend on no compressor.
func Build(c dataset.Context, v dataset.Variable) (layout.Layout, error) {
	encoding, err := format.Encoding(v.Array)
	if err != nil {
		return nil, err
	}
	if !Fits(v) {
		return nil, sample.Unfit(v.Array, Takes)
	}
	order, _ := axisOrder(v)
	pixels := v.Array.Transpose(order)
	runs, err := sample.NewRuns(pixels, encoding, 1, c.Limit)
	if err != nil {
		return nil, err
	}
	runs.Length = runLength
	shape, samples := append([]int64{1}, pixels.Shape...), 1
	if arrange.Colour(v.Model) >= 0 {
		shape, samples = shape[:len(shape)-1], int(shape[len(shape)-1])
	}
	p := &picture{runs: runs, width: shape[len(shape)-1], checksums: make([]atomic.Uint64, runs.Count())}
	if p.stretch, err = measureStretch(c.Reading, v, runs, samples); err != nil {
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
	const bitDepth, hasColour, hasAlpha = 8, 2, 4
	var colorType byte
	if p.stretch.samples > 1 {
		colorType |= hasColour
	}
	if p.stretch.anyMissing || p.stretch.samples == 4 {
		colorType |= hasAlpha
	}
	height := p.runs.Elements / int64(p.stretch.samples) / p.width
	size := be.AppendUint32(be.AppendUint32(nil, uint32(p.width)), uint32(height))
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

func (p *picture) appendRun(r *zarrcore.Reading, dst []byte, run int64) ([]byte, error) {
	const noFilter, blockHeaderSize = 0, 5
	block := make([]byte, blockHeaderSize, blockHeaderSize+3*runLength)
	pixelSize, column := int64(p.runs.Type.Size*p.stretch.samples), run*runLength/int64(p.stretch.samples)%p.width
	err := p.runs.Read(r, run, func(items []byte) {
		for ; len(items) > 0; column = 0 {
			if column == 0 {
				block = append(block, noFilter)
			}
			n := min(int64(len(items)), (p.width-column)*pixelSize)
			block, items = p.stretch.appendPixels(block, items[:n]), items[n:]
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
