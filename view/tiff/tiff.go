// Package tiff shows arrays as TIFF: in strips for ImageJ, and in tiles, with pyramids, as OME-TIFF and as slides.
package tiff

import (
	"math"

	"github.com/zarrfs/zarrfs/conventions"
	"github.com/zarrfs/zarrfs/view/arrange"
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

// Takes says in words what fits.
var Takes = format.String()

// Fits reports whether an array has a data.tif.
func Fits(d *meta.Description) bool { return format.Fits(d) }

// Build lays a variable out as an ImageJ stack with a directory for every plane. It is a BigTIFF only if
// classic TIFF is too small, since ImageJ does not read BigTIFF.
func Build(c dataset.Context, v dataset.Variable) (layout.Layout, error) {
	encoding, err := format.Encoding(v.Array)
	if err != nil {
		return nil, err
	}
	m, err := arrange.WithCoordinates(c, v.Model, arrange.Lengths)
	if err != nil {
		return nil, err
	}
	// ImageJ's stacks have samples only in 8 bits. Colour in another type becomes channels in red, green and blue.
	stack := newHyperstack(m, encoding.Type.Name == "uint8")
	pixels := strips(v.Array.Transpose(stack.order(imageJOrder)), newPixel(v.Array, stack, encoding))
	f := file{flavour: classic, shared: sampleFields(v, stack.length('S'), encoding)}
	f.first, f.fullOnly = imageJFields(stack, encoding)
	if stack.axis('X').Role == conventions.RoleX && stack.axis('Y').Role == conventions.RoleY {
		place, err := placeFields(c, v)
		if err != nil {
			return nil, err
		}
		f.fullOnly = append(f.fullOnly, place...)
	}
	if small := f.layOut(pixels); small.Size() <= math.MaxUint32 {
		return small, nil
	}
	f.flavour = bigTIFF
	return f.layOut(pixels), nil
}

// sampleFields describe pixels of grey or of colour, with their packing and their missing-data marker.
func sampleFields(v dataset.Variable, samples int64, e sample.Encoding) []field {
	const blackIsZero, rgb, unassociatedAlpha = 1, 2, 2
	d, photometric := &v.Array.Description, int64(blackIsZero)
	if samples > 1 {
		photometric = rgb
	}
	fields := append(packingFields(v, samples),
		repeatedShorts(tagBitsPerSample, samples, uint16(8*e.Type.Size)),
		short(tagPhotometric, photometric),
		short(tagSamplesPerPixel, samples),
		repeatedShorts(tagSampleFormat, samples, uint16(sampleFormats[e.Type.Name])))
	if samples > 1 {
		const planarConfiguration, interleaved = 284, 1 // the default, which OpenSlide does not assume
		fields = append(fields, short(planarConfiguration, interleaved))
	}
	if samples == 4 {
		fields = append(fields, short(tagExtraSamples, unassociatedAlpha))
	}
	// GDAL compares only the real part with this tag, which would hide complex values that are not missing.
	if d.HasMarker && d.Type.Kind != dtype.Complex {
		fields = append(fields, text(tagGDALNoData, sample.Marker(d)))
	}
	return fields
}
