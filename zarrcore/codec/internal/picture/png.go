// Package picture decodes PNG and JPEG images with the standard library, to the samples that libpng and libjpeg give
// imagecodecs: row by row, with the channels of a pixel together, and little-endian.
package picture

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"

	"github.com/zarrfs/zarrfs/zarrcore/codec/internal/scratch"
	"github.com/zarrfs/zarrfs/zarrcore/strided"
)

// fit cuts dst to an image's size. It is asked before decoding too, so that a header cannot make the library allocate
// for more pixels than the chunk has.
func fit(dst []byte, width, height, pixelBytes int) ([]byte, error) {
	size, ok := strided.Elements([]int64{int64(width), int64(height), int64(pixelBytes)})
	if !ok || size > int64(len(dst)) {
		return nil, scratch.OverflowError{Claimed: size}
	}
	return dst[:size], nil
}

// PNG writes the samples of an image to dst and returns their size. A palette becomes its colours, and a transparent
// colour an alpha channel.
func PNG(dst, src []byte) (int, error) {
	const colourTypeOffset, hasColour = 25, 2
	config, err := png.DecodeConfig(bytes.NewReader(src))
	if err == nil {
		_, err = fit(dst, config.Width, config.Height, 1)
	}
	if err != nil {
		return 0, err
	}
	decoded, err := png.Decode(bytes.NewReader(src))
	if err != nil {
		return 0, err
	}
	// The library holds all but plain grey in four channels, of which these are the image's own.
	withAlpha := []int{0, 3}
	if src[colourTypeOffset]&hasColour != 0 {
		withAlpha = []int{0, 1, 2, 3}
	}
	var held pixels
	switch m := decoded.(type) {
	case *image.Gray:
		held = pixels{m.Pix, 1, 1, []int{0}}
	case *image.Gray16:
		held = pixels{m.Pix, 2, 1, []int{0}}
	case *image.RGBA:
		held = pixels{m.Pix, 1, 4, []int{0, 1, 2}}
	case *image.RGBA64:
		held = pixels{m.Pix, 2, 4, []int{0, 1, 2}}
	case *image.NRGBA:
		held = pixels{m.Pix, 1, 4, withAlpha}
	case *image.NRGBA64:
		held = pixels{m.Pix, 2, 4, withAlpha}
	case *image.Paletted:
		held = coloursOf(m)
	default:
		return 0, fmt.Errorf("images of the kind %T are not supported", m)
	}
	if dst, err = fit(dst, config.Width, config.Height, held.sampleBytes*len(held.wanted)); err != nil {
		return 0, err
	}
	held.copyTo(dst)
	return len(dst), nil
}

// pixels is an image as the library holds it: big-endian, and without gaps between rows.
type pixels struct {
	data        []byte
	sampleBytes int
	channels    int
	wanted      []int
}

func (p pixels) copyTo(dst []byte) {
	if len(p.wanted) == p.channels {
		copy(dst, p.data)
	} else {
		dstStep, srcStep := len(p.wanted)*p.sampleBytes, p.channels*p.sampleBytes
		for i := range dstStep {
			from := p.wanted[i/p.sampleBytes]*p.sampleBytes + i%p.sampleBytes
			for to := i; to < len(dst); to, from = to+dstStep, from+srcStep {
				dst[to] = p.data[from]
			}
		}
	}
	if p.sampleBytes > 1 {
		strided.Swap(dst, dst, p.sampleBytes)
	}
}

func coloursOf(m *image.Paletted) pixels {
	p := pixels{make([]byte, 0, 4*len(m.Pix)), 1, 4, []int{0, 1, 2}}
	var colours [256][4]byte
	for i, entry := range m.Palette {
		switch c := entry.(type) {
		case color.RGBA:
			colours[i] = [4]byte{c.R, c.G, c.B, c.A}
		case color.NRGBA: // the library's mark of an entry whose transparency the file gives
			colours[i], p.wanted = [4]byte{c.R, c.G, c.B, c.A}, []int{0, 1, 2, 3}
		}
	}
	for _, index := range m.Pix {
		p.data = append(p.data, colours[index][:]...)
	}
	return p
}
