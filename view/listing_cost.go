package view

import (
	"github.com/zarrfs/zarrfs/internal/intmath"
	"github.com/zarrfs/zarrfs/view/netcdf"
	"github.com/zarrfs/zarrfs/zarrcore/meta"
	"github.com/zarrfs/zarrfs/zarrcore/strided"
)

// readingCost is the work of reading a whole array, counted in small values. It is at most maxListedValues+1.
// `ls -l` asks for the size of all that is listed, so that work must stay small for a file whose size depends on content.
func readingCost(d *meta.Description) int64 {
	const valuesPerChunk, bytesPerValue = 100, 256
	if tooManyToList(d.Shape) {
		return maxListedValues + 1
	}
	values, _ := strided.Elements(d.Shape)
	chunks := min(values, 1)
	for axis, length := range d.Shape {
		chunks *= intmath.CeilDiv(length, d.ChunkShape[axis])
	}
	return min(max(values, chunks*valuesPerChunk, values*int64(d.Type.Size)/bytesPerValue), maxListedValues+1)
}

// netCDFCost is readingCost for the arrays whose values NetCDF needs to lay them out.
func netCDFCost(d *meta.Description) int64 {
	if netcdf.StringCount(d) == 0 {
		return 0
	}
	return readingCost(d)
}
