package tiff

import (
	"slices"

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

// strips lays an array out in row-major order, without gaps, as ImageJ requires of a stack.
func strips(a *zarrcore.Array, samples int64, e sample.Encoding) raster {
	leading, height, width := splitShape(a.Shape, samples)
	planes, _ := strided.Elements(leading) // an overflow shows in the size of the pixels
	rowBytes := width * samples * int64(e.Type.Size)
	rows := min(height, max(1, stripBytes/rowBytes))
	return raster{
		pixels: e.Layout(layout.Whole(a)),
		planes: planes, planeBytes: height * rowBytes,
		segments: intmath.CeilDiv(height, rows), segmentBytes: rows * rowBytes,
		geometry:   []field{long(tagWidth, width), long(tagHeight, height), long(tagRowsPerStrip, rows)},
		offsetsTag: tagStripOffsets, countsTag: tagStripByteCounts,
		planeOf: samePlane,
	}
}

// tiles lays an array out in tiles, those at the edges padded with the fill value.
func tiles(a *zarrcore.Array, samples int64, e sample.Encoding) raster {
	_, height, width := splitShape(a.Shape, samples)
	_, chunkHeight, chunkWidth := splitShape(a.ChunkShape, samples)
	if samples > 1 {
		return tilesOf(a, samples, e, colourTileSide(height, chunkHeight), colourTileSide(width, chunkWidth))
	}
	return tilesOf(a, samples, e, tileSide(height, chunkHeight), tileSide(width, chunkWidth))
}

func tilesOf(a *zarrcore.Array, samples int64, e sample.Encoding, tileHeight, tileWidth int64) raster {
	leading, height, width := splitShape(a.Shape, samples)
	down, across := intmath.CeilDiv(height, tileHeight), intmath.CeilDiv(width, tileWidth)
	tileBytes := tileHeight * tileWidth * samples * int64(e.Type.Size)

	grid := append(slices.Clone(leading), down, across)
	tileShape := append(slices.Repeat([]int64{1}, len(leading)), tileHeight, tileWidth)
	if samples > 1 {
		grid, tileShape = append(grid, 1), append(tileShape, samples)
	}
	count, ok := strided.Elements(grid)
	if !ok {
		return raster{pixels: layout.Zeros(-1)}
	}
	return raster{
		pixels: layout.Repeat(count, tileBytes, func(i int64) layout.Layout {
			start := unravel(i, grid)
			for axis := range start {
				start[axis] *= tileShape[axis]
			}
			return e.Layout(layout.Box(a, zarrcore.Box{Start: start, Count: tileShape}))
		}),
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
