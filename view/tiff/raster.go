package tiff

import (
	"slices"
	"strings"

	"github.com/zarrfs/zarrfs/internal/intmath"
	"github.com/zarrfs/zarrfs/view/layout"
	"github.com/zarrfs/zarrfs/view/sample"
	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/strided"
)

const (
	stripBytes     = 256 << 10
	usualTile      = 512
	largestTile    = 1024
	tileUnit       = 16 // TIFF wants the sides of a tile to be multiples of it
	colourTileUnit = 2 * tileUnit
)

// A raster is the pixels of one resolution: plane after plane, each cut into strips or tiles (segments).
type raster struct {
	pixels                layout.Layout
	planes, planeBytes    int64
	segments              int64 // of one plane
	segmentBytes          int64 // of every segment but the last strip
	packBits              bool  // the segments are compressed so
	geometry              []field
	offsetsTag, countsTag uint16
	planeOf               func(page int64) int64
}

func samePlane(page int64) int64 { return page }

// splitShape parts the axes that number the planes from the two of a plane. Several samples have the last axis.
func splitShape(shape []int64, samples int64) (leading []int64, height, width int64) {
	n := len(shape) - 2
	if samples > 1 {
		n--
	}
	return shape[:n], shape[n], shape[n+1]
}

// A pixel says how the elements of an array make up the pixels of a file.
type pixel struct {
	sample.Encoding
	samples int64
	planar  bool // the samples do not lie side by side in the store
}

func newPixel(a *zarrcore.Array, h hyperstack, e sample.Encoding) pixel {
	axis := strings.IndexRune(h.roles, 'S')
	return pixel{e, h.length('S'), axis >= 0 && (axis < len(a.Shape)-1 || a.ChunkShape[axis] == 1)}
}

// layOut lays an array out as a whole, or colour by colour where that is faster.
func (p pixel) layOut(a *zarrcore.Array, layOut func(*zarrcore.Array) layout.Layout) layout.Layout {
	if !p.planar || p.samples != 3 || a.Type.Name != "uint8" {
		return layOut(a)
	}
	var colours [3]layout.Layout
	for i := range colours {
		cuts := make([]zarrcore.Slice, len(a.Shape))
		for axis, length := range a.Shape {
			cuts[axis] = zarrcore.Slice{Count: length, Step: 1}
		}
		cuts[len(cuts)-1] = zarrcore.Slice{Start: int64(i), Count: 1, Step: 1, Drop: true}
		colours[i] = layOut(a.Select(cuts))
	}
	return layout.Interleaved(colours)
}

// strips lays an array out in row-major order, without gaps, as ImageJ requires of a stack.
func strips(a *zarrcore.Array, p pixel) raster {
	leading, height, width := splitShape(a.Shape, p.samples)
	planes, _ := strided.Elements(leading) // an overflow shows in the size of the pixels
	rowBytes := width * p.samples * int64(p.Type.Size)
	// A reader of rows holds a layer of chunks, which three colours that share them would each count against the memory.
	p.planar = p.planar && a.ChunkShape[len(a.Shape)-1] == 1
	rows := min(height, max(1, stripBytes/rowBytes))
	return raster{
		pixels: p.layOut(a, func(a *zarrcore.Array) layout.Layout { return p.Layout(layout.Whole(a)) }),
		planes: planes, planeBytes: height * rowBytes,
		segments: intmath.CeilDiv(height, rows), segmentBytes: rows * rowBytes,
		geometry:   []field{long(tagWidth, width), long(tagHeight, height), long(tagRowsPerStrip, rows)},
		offsetsTag: tagStripOffsets, countsTag: tagStripByteCounts,
		planeOf: samePlane,
	}
}

// tiles lays an array out in tiles, those at the edges padded with the fill value.
func tiles(a *zarrcore.Array, p pixel) raster {
	_, height, width := splitShape(a.Shape, p.samples)
	_, chunkHeight, chunkWidth := splitShape(a.ChunkShape, p.samples)
	if p.samples > 1 {
		return tilesOf(a, p, colourTileSide(height, chunkHeight), colourTileSide(width, chunkWidth))
	}
	return tilesOf(a, p, tileSide(height, chunkHeight), tileSide(width, chunkWidth))
}

func tilesOf(a *zarrcore.Array, p pixel, tileHeight, tileWidth int64) raster {
	leading, height, width := splitShape(a.Shape, p.samples)
	down, across := intmath.CeilDiv(height, tileHeight), intmath.CeilDiv(width, tileWidth)
	tileBytes := tileHeight * tileWidth * p.samples * int64(p.Type.Size)

	grid := append(slices.Clone(leading), down, across)
	tileShape := append(slices.Repeat([]int64{1}, len(leading)), tileHeight, tileWidth)
	count, ok := strided.Elements(grid)
	if !ok {
		return raster{pixels: layout.Zeros(-1)}
	}
	inTiles := func(a *zarrcore.Array) layout.Layout {
		sampleAxis := a.Shape[len(grid):]
		box := slices.Concat(tileShape, sampleAxis)
		elements, _ := strided.Elements(box) // a tile is small
		return layout.Repeat(count, elements*int64(p.Type.Size), func(i int64) layout.Layout {
			start := unravel(i, grid)
			for axis := range start {
				start[axis] *= tileShape[axis]
			}
			return p.Layout(layout.Box(a, zarrcore.Box{Start: append(start, make([]int64, len(sampleAxis))...), Count: box}))
		})
	}
	return raster{
		pixels: p.layOut(a, inTiles),
		planes: count / (down * across), planeBytes: down * across * tileBytes,
		segments: down * across, segmentBytes: tileBytes,
		geometry: []field{
			long(tagWidth, width), long(tagHeight, height), long(tagTileWidth, tileWidth), long(tagTileHeight, tileHeight),
		},
		offsetsTag: tagTileOffsets, countsTag: tagTileByteCounts,
		planeOf: samePlane,
	}
}

// tileSide spreads a length evenly over tiles near the usual size, made of whole chunks where TIFF allows.
func tileSide(length, chunk int64) int64 {
	unit := int64(tileUnit)
	if chunk%tileUnit == 0 && chunk <= largestTile {
		unit = chunk
	}
	even := intmath.CeilDiv(length, intmath.CeilDiv(length, usualTile))
	return min(intmath.RoundUp(even, unit), intmath.RoundUp(length, tileUnit))
}

// colourTileSide is tileSide within the limits of the part of libtiff through which OpenSlide reads. Version 4.5 refuses
// an uncompressed tile unless its size is a multiple of 1,024 bytes, and some builds misplace one that is larger than the image.
func colourTileSide(length, chunk int64) int64 {
	side := intmath.RoundUp(tileSide(length, chunk), colourTileUnit)
	if side > length {
		return intmath.RoundUp(intmath.CeilDiv(length, 2), colourTileUnit)
	}
	return side
}

// unravel returns the position of the i-th element of a shape, in row-major order.
func unravel(i int64, shape []int64) []int64 {
	position := make([]int64, len(shape))
	for axis, length := range slices.Backward(shape) {
		position[axis], i = i%length, i/length
	}
	return position
}
