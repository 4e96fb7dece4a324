package picture

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
)

// These are the second bytes of JPEG's markers.
const (
	baselineFrame    = 0xc0
	progressiveFrame = 0xc2
	huffmanTables    = 0xc4
	lastFrame        = 0xcf
	startOfImage     = 0xd8
	endOfImage       = 0xd9
	startOfScan      = 0xda
	jfifSegment      = 0xe0 // the first of the application segments
	adobeSegment     = 0xee
)

var errSegments = errors.New("the JPEG header is damaged or truncated")

// jpegHeader is what the segments before an image's first scan say.
type jpegHeader struct {
	width, height int
	components    []component
	jfif          bool
	adobe         []byte // the segment's content, if there is one
	// kept has the segments that decoding needs. It lacks those by which the library would pick a colour conversion.
	kept []byte
}

type component struct{ id, sampling byte }

// parse reads the segments of an image or of a stream of tables, and returns the rest from the first scan on.
func (h *jpegHeader) parse(src []byte) (scans []byte, err error) {
	src, ok := bytes.CutPrefix(src, []byte{0xff, startOfImage})
	if !ok {
		return nil, errors.New("the data is not a JPEG image")
	}
	for len(src) >= 2 && src[0] == 0xff {
		switch marker := src[1]; {
		case marker == 0xff: // padding
			src = src[1:]
		case marker == startOfScan || marker == endOfImage:
			return src, nil
		case len(src) < 4:
			return nil, errSegments
		default:
			end := 2 + int(binary.BigEndian.Uint16(src[2:]))
			if end < 4 || end > len(src) {
				return nil, errSegments
			}
			if err := h.add(marker, src[4:end]); err != nil {
				return nil, err
			}
			if marker < jfifSegment {
				h.kept = append(h.kept, src[:end]...)
			}
			src = src[end:]
		}
	}
	return nil, errSegments
}

func (h *jpegHeader) add(marker byte, content []byte) error {
	switch {
	case marker == jfifSegment && bytes.HasPrefix(content, []byte("JFIF\x00")):
		h.jfif = true
	case marker == adobeSegment && bytes.HasPrefix(content, []byte("Adobe")) && len(content) >= 12:
		h.adobe = content
	case marker < baselineFrame || marker > lastFrame || marker == huffmanTables:
	case marker > progressiveFrame:
		return errors.New("lossless, hierarchical and arithmetic JPEG are not supported")
	case len(content) < 6 || len(content) != 6+3*int(content[5]) || h.components != nil:
		return errSegments
	case content[0] != 8:
		return fmt.Errorf("JPEG of %d bits is not supported, only that of 8", content[0])
	default:
		h.height, h.width = int(binary.BigEndian.Uint16(content[1:])), int(binary.BigEndian.Uint16(content[3:]))
		for rest := content[6:]; len(rest) > 0; rest = rest[3:] {
			h.components = append(h.components, component{rest[0], rest[1]})
		}
	}
	return nil
}

// colourSpace is libjpeg's guess at what the components mean.
func (h *jpegHeader) colourSpace() ColourSpace {
	transformed := h.adobe != nil && h.adobe[11] != 0
	switch c := h.components; {
	case len(c) == 1:
		return Grey
	case len(c) == 4 && transformed:
		return YCCK
	case len(c) == 4:
		return CMYK
	case len(c) != 3:
		return Unstated
	case h.jfif || transformed:
		return YCbCr
	case h.adobe != nil || c[0].id == 'R' && c[1].id == 'G' && c[2].id == 'B':
		return RGB
	}
	return YCbCr
}

// unconverted is the start of a stream from which the library decodes the components without mixing them.
func (h *jpegHeader) unconverted() []byte {
	start := "\xff\xd8\xff\xe0\x00\x07JFIF\x00"
	if len(h.components) == 4 {
		start = "\xff\xd8\xff\xee\x00\x0eAdobe\x00\x64\x00\x00\x00\x00\x00"
	}
	return append([]byte(start), h.kept...)
}
