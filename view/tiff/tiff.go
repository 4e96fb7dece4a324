// Package tiff shows arrays as TIFF: in strips for ImageJ, and as tiled OME-TIFF with pyramids.
package tiff

import (
	"math"

	"github.com/zarrfs/zarrfs/view/dataset"
	"github.com/zarrfs/zarrfs/view/layout"
	"github.com/zarrfs/zarrfs/view/sample"
	"github.com/zarrfs/zarrfs/zarrcore/dtype"
	"github.com/zarrfs/zarrfs/zarrcore/meta"
)

// Values of the tag SampleFormat.
const (
	unsignedInteger = 1
	signedInteger   = 2
	floatingPoint   = 3
	complexFloat    = 6
)

// sampleFormats leaves out int8, which ImageJ and GDAL before 3.7 read as unsigned.
var sampleFormats = map[string]int64{
	"uint8": unsignedInteger, "uint16": unsignedInteger, "uint32": unsignedInteger, "uint64": unsignedInteger,
	"int16": signedInteger, "int32": signedInteger, "int64": signedInteger,
	"float32": floatingPoint, "float64": floatingPoint,
	"complex64": complexFloat, "complex128": complexFloat,
}

var format = sample.Format[int64]{
	Types: sampleFormats, LeastRank: 2, MostRank: 5, Longest: math.MaxUint32, Takes: "TIFF takes numbers",
}

// Fits reports whether an array has a data.tif.
func Fits(d *meta.Description) bool { return format.Fits(d) }

// Build lays a variable out as an ImageJ stack with a directory for every plane. It is a BigTIFF only if
// classic TIFF is too small, since ImageJ does not read BigTIFF.
func Build(_ dataset.Context, v dataset.Variable) (layout.Layout, error) {
	encoding, err := format.Encoding(v.Array)
	if err != nil {
		return nil, err
	}
	d := &v.Array.Description
	stack := newHyperstack(v)
	pixels := strips(v.Array.Transpose(stack.order(imageJOrder)), encoding)
	resolution := resolutionFields(stack)
	f := file{
		flavour:     classic,
		description: imageJDescription(stack, resolution != nil),
		shared:      sampleFields(d, encoding),
		fullOnly:    resolution,
	}
	if small := f.layOut(pixels); small.Size() <= math.MaxUint32 {
		return small, nil
	}
	f.flavour = bigTIFF
	return f.layOut(pixels), nil
}

// sampleFields describe uncompressed grey samples and their missing-data marker.
func sampleFields(d *meta.Description, e sample.Encoding) []field {
	const uncompressed, blackIsZero = 1, 1
	fields := []field{
		short(tagBitsPerSample, 8*int64(e.Type.Size)),
		short(tagCompression, uncompressed),
		short(tagPhotometric, blackIsZero),
		short(tagSamplesPerPixel, 1),
		short(tagSampleFormat, sampleFormats[e.Type.Name]),
	}
	// GDAL compares only the real part with this tag, which would hide complex values that are not missing.
	if d.HasMarker && d.Type.Kind != dtype.Complex {
		fields = append(fields, text(tagGDALNoData, sample.Marker(d)))
	}
	return fields
}
