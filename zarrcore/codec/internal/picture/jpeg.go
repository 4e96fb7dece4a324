package picture

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"image"
	"image/jpeg"
	"io"
	"slices"

	"github.com/zarrfs/zarrfs/zarrcore/codec/internal/scratch"
	"github.com/zarrfs/zarrfs/zarrcore/codec/shuffle"
)

// ColourSpace is one of libjpeg's, by its number there.
type ColourSpace int

// These are the colour spaces that imagecodecs names.
const (
	Unstated ColourSpace = iota
	Grey
	RGB
	YCbCr
	CMYK
	YCCK
)

// ColourSpaceNames is indexed by ColourSpace.
var ColourSpaceNames = []string{"UNKNOWN", "GRAYSCALE", "RGB", "YCbCr", "CMYK", "YCCK"}

func (c ColourSpace) channels() int { return [...]int{0, 1, 3, 3, 4, 4}[c] }

// JPEG decodes images of 8 bits. The library does the entropy decoding and the inverse DCT. Chroma is interpolated and
// converted here as libjpeg does it, since the library only repeats it, which differs by tens of levels at edges.
type JPEG struct {
	// Tables is a stream of the tables that the tiles of a TIFF file share.
	Tables []byte
	// Header, if set, is all that precedes the entropy-coded data, which is then all that a chunk has.
	Header []byte
	// Stored overrides what an image says of its components. Wanted is by default RGB for three, and CMYK for four.
	Stored, Wanted ColourSpace
	// RepeatChroma turns interpolation off.
	RepeatChroma bool
}

// Decode writes the samples of an image to dst and returns their size.
func (j JPEG) Decode(dst, src []byte) (int, error) {
	var h jpegHeader
	if len(j.Tables) > 0 {
		if _, err := h.parse(j.Tables); err != nil {
			return 0, fmt.Errorf("tables: %w", err)
		}
	}
	if len(j.Header) > 0 {
		src = slices.Concat(j.Header, src, []byte{0xff, endOfImage})
	}
	scans, err := h.parse(src)
	if err != nil {
		return 0, err
	}
	stored, wanted, err := j.colourSpaces(&h)
	if err != nil {
		return 0, err
	}
	if dst, err = fit(dst, h.width, h.height, wanted.channels()); err != nil {
		return 0, err
	}
	decoded, err := jpeg.Decode(io.MultiReader(bytes.NewReader(h.unconverted()), bytes.NewReader(scans)))
	if err != nil {
		return 0, err
	}
	if len(dst) == 0 {
		return 0, errSegments
	}
	switch m := decoded.(type) {
	case *image.Gray:
		copyGrey(dst, m.Pix, m.Stride, h.width, wanted.channels())
	case *image.YCbCr:
		if wanted == Grey {
			copyGrey(dst, m.Y, m.YStride, h.width, 1)
		} else {
			j.copyColour(dst, m, stored != wanted)
		}
	case *image.CMYK:
		for i := range dst {
			dst[i] = ^m.Pix[i] // the library inverts the components, and libjpeg does not
		}
	default:
		return 0, fmt.Errorf("images of the kind %T are not supported", m)
	}
	return len(dst), nil
}

func (j JPEG) colourSpaces(h *jpegHeader) (stored, wanted ColourSpace, err error) {
	stored = cmp.Or(j.Stored, h.colourSpace())
	wanted = cmp.Or(j.Wanted, [...]ColourSpace{Grey: Grey, RGB: RGB, YCbCr: RGB, CMYK: CMYK, YCCK: CMYK}[stored])
	convertible := stored == YCbCr && (wanted == RGB || wanted == Grey) || stored == Grey && wanted == RGB
	subsampled := slices.ContainsFunc(h.components, func(c component) bool { return c.sampling != h.components[0].sampling })
	switch {
	case stored == Unstated:
		err = fmt.Errorf("JPEG of %d components is not supported", len(h.components))
	case stored.channels() != len(h.components):
		err = fmt.Errorf("the image has %d components, so it is not %s", len(h.components), ColourSpaceNames[stored])
	case stored != wanted && !convertible:
		err = fmt.Errorf("the conversion from %s to %s is not supported", ColourSpaceNames[stored], ColourSpaceNames[wanted])
	case len(h.components) == 4 && subsampled:
		err = errors.New("subsampled JPEG of 4 components is not supported")
	}
	return stored, wanted, err
}

// copyGrey puts each sample of a plane into all channels of a pixel.
func copyGrey(dst, plane []byte, stride, width, channels int) {
	for at := 0; len(dst) > 0; at, dst = at+stride, dst[width*channels:] {
		row := plane[at:][:width]
		shuffle.Interleave(dst, [][]byte{row, row, row}[:channels])
	}
}

func (j JPEG) copyColour(dst []byte, m *image.YCbCr, toRGB bool) {
	width := m.Rect.Dx()
	chroma := newUpsampler(m, !j.RepeatChroma)
	rows := scratch.Get(2 * (width + maxFactor))
	defer rows.Release()
	for y := range m.Rect.Dy() {
		out, luma := dst[3*width*y:][:3*width], m.Y[y*m.YStride:][:width]
		cb, cr := chroma.row(rows.Bytes, m.Cb, y)[:width], chroma.row(rows.Bytes[width+maxFactor:], m.Cr, y)[:width]
		if toRGB {
			convertToRGB(out, luma, cb, cr)
		} else {
			shuffle.Interleave(out, [][]byte{luma, cb, cr})
		}
	}
}

// convertToRGB applies the equations of JFIF with libjpeg's 16 fractional bits. The library rounds differently.
func convertToRGB(dst, luma, cb, cr []byte) {
	clamp := func(x int32) byte { return byte(min(max(x>>16, 0), 255)) }
	for i := range luma {
		y, blue, red := int32(luma[i])<<16+1<<15, int32(cb[i])-128, int32(cr[i])-128
		pixel := dst[3*i : 3*i+3]
		pixel[0], pixel[1], pixel[2] = clamp(y+91881*red), clamp(y-22554*blue-46802*red), clamp(y+116130*blue)
	}
}
