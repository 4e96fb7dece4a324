package codec

import (
	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/zarrcore/codec/internal/numeric"
)

// newFixedScaleOffset is the filter of numcodecs, which also changes the type.
func newFixedScaleOffset(config jsondoc.Object, in input) (f filter, err error) {
	s := settings{Object: config}
	f = s.filterTypes("dtype", "astype", in)
	scale, offset := s.number("scale"), s.number("offset")
	if scale == 0 {
		s.reject("scale", "a number other than zero")
	}
	if s.err != nil {
		return f, s.err
	}
	f.convert, err = numeric.Unscale(f.decoded, f.encoded, scale, offset)
	return f, err
}

// newScaleOffset is the v3 codec, which computes in the array's own type.
func newScaleOffset(config jsondoc.Object, in input) (*arrayStage, error) {
	s := settings{Object: config}
	scale, offset := s.scalar("scale", in.element, "1"), s.scalar("offset", in.element, "0")
	if s.err != nil {
		return nil, s.err
	}
	scaling, err := numeric.NewScaling(in.element, scale, offset)
	if err != nil || scaling.Identity() {
		return nil, err
	}
	return &arrayStage{encoded: in.element, rank: in.rank, convert: scaling.Decode, encodeFill: scaling.EncodeItem}, nil
}
