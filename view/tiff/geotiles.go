package tiff

import (
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/zarrfs/zarrfs/conventions"
	"github.com/zarrfs/zarrfs/internal/intmath"
	"github.com/zarrfs/zarrfs/view/dataset"
	"github.com/zarrfs/zarrfs/view/layout"
	"github.com/zarrfs/zarrfs/view/sample"
	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/strided"
)

// A mapRaster is a variable as the tiles of a map that has north up and west to the left. The tiles lie in the file in
// the order of the array's own axes and directions, so that reading the file through reads the store through.
type mapRaster struct {
	dataset.Variable
	encoding              sample.Encoding
	transform             conventions.Transform
	place                 []field
	x, y                  int // the axes of the columns and of the rows
	flipX, flipY          bool
	width, height, bands  int64
	tileWidth, tileHeight int64
}

var errTooManyBands = fmt.Errorf("%w: GeoTIFF holds %d bands; select fewer along the axes other than x and y", layout.ErrUnfit, maxBands)

func newMapRaster(reading *zarrcore.Reading, v dataset.Variable) (*mapRaster, error) {
	if err := v.Model.OnMap(); err != nil {
		return nil, unfitMap(err)
	}
	r := &mapRaster{Variable: v, x: v.Model.Index(conventions.RoleX), y: v.Model.Index(conventions.RoleY)}
	r.width, r.height = v.Array.Shape[r.x], v.Array.Shape[r.y]
	var fits bool
	if r.encoding, fits = sample.Encode(v.Array.Type, sampleFormats); !fits || slices.Contains(v.Array.Shape, 0) || max(r.width, r.height) > math.MaxInt32 {
		return nil, sample.Unfit(v.Array, fmt.Sprintf("GeoTIFF takes numbers, on axes of lengths from 1 to %d", math.MaxInt32))
	}
	if r.bands, fits = strided.Elements(r.bandShape()); !fits || r.bands > maxBands {
		return nil, errTooManyBands
	}
	r.tileWidth, r.tileHeight = tileSide(r.width, v.Array.ChunkShape[r.x]), tileSide(r.height, v.Array.ChunkShape[r.y])
	if r.bands*r.down()*r.across() > math.MaxInt32 {
		return nil, sample.Unfit(v.Array, fmt.Sprintf("GDAL reads %d tiles at most", math.MaxInt32))
	}
	t, err := v.Model.Grid(reading)
	if err != nil {
		return nil, unfitMap(err)
	}
	if r.flipX = !t.Turned() && t[1] < 0; r.flipX {
		t[0], t[1] = t[0]+float64(r.width)*t[1], -t[1]
	}
	if r.flipY = !t.Turned() && t[5] > 0; r.flipY {
		t[3], t[5] = t[3]+float64(r.height)*t[5], -t[5]
	}
	r.transform = t
	if r.place, err = geoFields(t, v.Model.Place.CRS); err != nil {
		return nil, fmt.Errorf("%w: %w", layout.ErrUnfit, err)
	}
	return r, nil
}

// bandShape has the lengths of the axes that number the bands.
func (r *mapRaster) bandShape() (shape []int64) {
	for axis, length := range r.Array.Shape {
		if axis != r.x && axis != r.y {
			shape = append(shape, length)
		}
	}
	return shape
}

func (r *mapRaster) down() int64 { return intmath.CeilDiv(r.height, r.tileHeight) }

func (r *mapRaster) across() int64 { return intmath.CeilDiv(r.width, r.tileWidth) }

func (r *mapRaster) tileBytes() int64 {
	return r.tileHeight * r.tileWidth * int64(r.encoding.Type.Size)
}

// tileGrid is the number of tiles along each of the array's axes.
func (r *mapRaster) tileGrid() []int64 {
	grid := slices.Clone(r.Array.Shape)
	grid[r.y], grid[r.x] = r.down(), r.across()
	return grid
}

// mirrored counts from the other end if flip is set.
func mirrored(index, length int64, flip bool) int64 {
	if flip {
		return length - 1 - index
	}
	return index
}

// position is where among the raster's tiles the one of a band, row and column lies.
func (r *mapRaster) position(band, row, column int64) (position int64) {
	stride := int64(1)
	for axis, length := range slices.Backward(r.Array.Shape) {
		var index int64
		switch axis {
		case r.y:
			index, length = mirrored(row, r.down(), r.flipY), r.down()
		case r.x:
			index, length = mirrored(column, r.across(), r.flipX), r.across()
		default:
			index, band = band%length, band/length
		}
		position, stride = position+index*stride, stride*length
	}
	return position
}

// pixels is all the tiles.
func (r *mapRaster) pixels() layout.Layout {
	grid := r.tileGrid()
	return layout.Repeat(r.bands*r.down()*r.across(), r.tileBytes(), func(position int64) layout.Layout {
		index := make([]int64, len(grid))
		for axis, length := range slices.Backward(grid) {
			index[axis], position = position%length, position/length
		}
		return r.encoding.Layout(mapTile{r, index})
	})
}

// A mapTile is the array's elements in one tile. What lies beyond the map's east and south edges is zeros.
type mapTile struct {
	*mapRaster
	index []int64 // in the tileGrid
}

func (t mapTile) Size() int64 { return t.tileHeight * t.tileWidth * int64(t.Array.Type.Size) }

var tileBuffers = sync.Pool{New: func() any { return new([]byte) }}

// Gather reads the rows that the range touches as they are stored, and then puts them in the map's order.
func (t mapTile) Gather(b *zarrcore.Batch, dst []byte, offset int64) error {
	size := int64(t.Array.Type.Size)
	rowBytes := t.tileWidth * size
	top := mirrored(t.index[t.y], t.down(), t.flipY)*t.tileHeight + offset/rowBytes
	left := mirrored(t.index[t.x], t.across(), t.flipX) * t.tileWidth
	skip := offset % rowBytes
	rows, columns := min(intmath.CeilDiv(skip+int64(len(dst)), rowBytes), t.height-top), min(t.tileWidth, t.width-left)
	if rows <= 0 {
		clear(dst)
		return nil
	}
	box := zarrcore.Box{Start: slices.Clone(t.index), Count: slices.Repeat([]int64{1}, len(t.index))}
	box.Start[t.y], box.Count[t.y] = min(mirrored(top, t.height, t.flipY), mirrored(top+rows-1, t.height, t.flipY)), rows
	box.Start[t.x], box.Count[t.x] = min(mirrored(left, t.width, t.flipX), mirrored(left+columns-1, t.width, t.flipX)), columns
	count := rows * columns * size
	if !t.flipX && !t.flipY && t.y < t.x && columns == t.tileWidth && count == int64(len(dst)) && skip == 0 {
		return b.Read(t.Array, box, dst)
	}
	buffer, _ := tileBuffers.Get().(*[]byte)
	*buffer = slices.Grow((*buffer)[:0], int(2*count))
	stored, spare := (*buffer)[:count], (*buffer)[count:2*count]
	if err := b.Read(t.Array, box, stored); err != nil {
		return err
	}
	b.After(func() {
		defer tileBuffers.Put(buffer)
		if t.x < t.y {
			strided.Copy(spare, stored, []int64{rows, columns}, []int64{columns * size, size}, []int64{size, rows * size}, int(size))
			stored = spare
		}
		for row := int64(0); len(dst) > 0; row, skip = row+1, 0 {
			part, filled := dst[:min(int64(len(dst)), rowBytes-skip)], 0
			if row < rows && skip < columns*size {
				line := stored[mirrored(row, rows, t.flipY)*columns*size:][:columns*size]
				if t.flipX {
					reverseItems(line, int(size))
				}
				filled = copy(part, line[skip:])
			}
			clear(part[filled:])
			dst = dst[len(part):]
		}
	})
	return nil
}

func reverseItems(items []byte, size int) {
	slices.Reverse(items)
	for item := range slices.Chunk(items, size) {
		slices.Reverse(item)
	}
}
