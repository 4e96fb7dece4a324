package png

import (
	"bytes"
	"math"

	"github.com/zarrfs/zarrfs/view/sample"
	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/dtype"
	"github.com/zarrfs/zarrfs/zarrcore/meta"
)

// A stretch maps the least finite value that is not missing to black, and the greatest to white.
type stretch struct {
	float       func(item []byte) float64
	marker      []byte  // nil if there is none
	markerValue float64 // NaN if there is none
	integers    bool
	low, high   float64
	anyMissing  bool
}

func measureStretch(r *zarrcore.Reading, d *meta.Description, runs *sample.Runs) (*stretch, error) {
	s := &stretch{
		float: sample.Numbers[runs.Type.Name].Float, integers: d.Type.Kind != dtype.Float,
		markerValue: math.NaN(), low: math.Inf(1), high: math.Inf(-1),
	}
	if d.HasMarker {
		s.marker = runs.Item(d.Marker)
		s.markerValue = s.float(s.marker)
	}
	for run := range runs.Count() {
		if err := runs.Read(r, run, func(items []byte) { s.include(items, runs.Type.Size) }); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *stretch) include(items []byte, size int) {
	for ; len(items) > 0; items = items[size:] {
		if value, missing := s.value(items[:size]); missing {
			s.anyMissing = true
		} else if !math.IsInf(value, 0) {
			s.low, s.high = min(s.low, value), max(s.high, value)
		}
	}
}

func (s *stretch) value(item []byte) (value float64, missing bool) {
	value = s.float(item)
	// Large integers next to the marker round to the same float.
	return value, math.IsNaN(value) || value == s.markerValue && (!s.integers || bytes.Equal(item, s.marker))
}

func (s *stretch) appendPixel(dst, item []byte) []byte {
	value, missing := s.value(item)
	switch {
	case !s.anyMissing:
		return append(dst, s.grey(value))
	case missing:
		return append(dst, 0, 0)
	}
	return append(dst, s.grey(value), math.MaxUint8)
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
