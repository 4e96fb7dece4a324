package png

import (
	"bytes"
	"math"

	"github.com/zarrfs/zarrfs/view/dataset"
	"github.com/zarrfs/zarrfs/view/sample"
	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/dtype"
)

// A stretch maps the least finite value that is not missing to black, and the greatest to white. The samples of a
// colour picture share one, unless they are bytes, which stay as they are.
type stretch struct {
	float       func(item []byte) float64
	size        int     // of an item
	samples     int     // in a pixel: 1, 3, or 4 with alpha
	marker      []byte  // nil if there is none
	markerValue float64 // NaN if there is none
	integers    bool
	unchanged   bool
	inverted    bool // by a negative scale factor
	low, high   float64
	opaque      float64 // the alpha that stands for that
	anyMissing  bool
}

func measureStretch(r *zarrcore.Reading, v dataset.Variable, runs *sample.Runs, samples int) (*stretch, error) {
	d := &v.Array.Description
	s := &stretch{
		float: sample.Numbers[runs.Type.Name].Float, size: runs.Type.Size, samples: samples,
		integers: d.Type.Kind != dtype.Float, unchanged: samples > 1 && d.Type.Name == "uint8", inverted: v.Model.Values.Scale < 0,
		markerValue: math.NaN(), low: math.Inf(1), high: math.Inf(-1),
	}
	if d.HasMarker {
		s.marker = runs.Item(d.Marker)
		s.markerValue = s.float(s.marker)
	} else if s.unchanged {
		return s, nil
	}
	for run := range runs.Count() {
		if err := runs.Read(r, run, s.include); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// include takes a pixel for missing only if all its colours are, since a marker such as 0 is also part of many a colour.
func (s *stretch) include(pixels []byte) {
	for ; len(pixels) > 0; pixels = pixels[s.size*s.samples:] {
		present := false
		for i := range s.samples {
			value, missing := s.value(pixels[i*s.size:][:s.size])
			present = present || !missing && i != alphaSample
			switch {
			case missing || math.IsInf(value, 0):
			case i == alphaSample:
				s.opaque = max(s.opaque, value)
			default:
				s.low, s.high = min(s.low, value), max(s.high, value)
			}
		}
		s.anyMissing = s.anyMissing || !present
	}
}

const alphaSample = 3

func (s *stretch) value(item []byte) (value float64, missing bool) {
	value = s.float(item)
	// Large integers next to the marker round to the same float.
	return value, math.IsNaN(value) || value == s.markerValue && (!s.integers || bytes.Equal(item, s.marker))
}

func (s *stretch) appendPixels(dst, pixels []byte) []byte {
	if s.unchanged && !s.anyMissing {
		return append(dst, pixels...)
	}
	for ; len(pixels) > 0; pixels = pixels[s.size*s.samples:] {
		var alpha byte
		for i := range min(s.samples, alphaSample) {
			value, missing := s.value(pixels[i*s.size:][:s.size])
			switch {
			case s.unchanged:
				dst = append(dst, byte(value))
			case missing:
				dst = append(dst, 0)
			case s.inverted:
				dst = append(dst, math.MaxUint8-s.grey(value))
			default:
				dst = append(dst, s.grey(value))
			}
			if !missing {
				alpha = math.MaxUint8
			}
		}
		if s.samples > alphaSample {
			dst = append(dst, min(alpha, s.alpha(pixels[alphaSample*s.size:][:s.size])))
		} else if s.anyMissing {
			dst = append(dst, alpha)
		}
	}
	return dst
}

// alpha takes the greatest one for opaque, unless it is a byte.
func (s *stretch) alpha(item []byte) byte {
	value, missing := s.value(item)
	if s.unchanged {
		return byte(value)
	} else if missing {
		return 0
	}
	return (&stretch{high: s.opaque}).grey(value)
}

func (s *stretch) grey(value float64) byte {
	switch {
	case math.IsInf(value, 1):
		return math.MaxUint8
	case !(value > s.low):
		return 0
	case value >= s.high:
		return math.MaxUint8
	}
	offset, span := value-s.low, s.high-s.low
	if math.IsInf(span, 0) {
		offset, span = value/2-s.low/2, s.high/2-s.low/2
	}
	return byte(math.Round(offset / span * math.MaxUint8))
}
