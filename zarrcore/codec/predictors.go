package codec

import (
	"errors"
	"fmt"
	"slices"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/zarrcore/codec/internal/numeric"
	"github.com/zarrfs/zarrfs/zarrcore/codec/internal/scratch"
	"github.com/zarrfs/zarrfs/zarrcore/codec/shuffle"
	"github.com/zarrfs/zarrfs/zarrcore/dtype"
	"github.com/zarrfs/zarrfs/zarrcore/strided"
)

// predictor is one of TIFF's two, as imagecodecs has them. Both store differences along an axis, and start afresh on
// each line, which is the part of a chunk from that axis on.
//
// The horizontal one subtracts whole items as integers, even if they are floats. The floating-point one splits a line
// into planes of bytes, the most significant first, and subtracts bytes.
type predictor struct {
	floatingPoint bool
	stored        *elements
	axis          int
	distance      int     // in steps along the axis
	shape         []int64 // nil if it is the chunk's
}

func newPredictor(config jsondoc.Object, in input, floatingPoint bool) (*predictor, error) {
	s := settings{Object: config}
	element := s.numPyType("dtype", in.element)
	p := &predictor{floatingPoint: floatingPoint, stored: elementsOf(element)}
	rank, farthest := in.rank, int64(1)
	if s.Value("shape") != nil {
		rank = len(s.list("shape"))
		p.shape = s.integers("shape", rank)
		if _, ok := strided.Elements(append([]int64{int64(element.Size)}, p.shape...)); !ok || slices.Contains(p.shape, 0) {
			s.reject("shape", "the shape of a chunk")
		}
	}
	if floatingPoint {
		farthest = 4
	}
	p.distance = int(s.integer("dist", 1, 1, farthest))
	if p.axis = int(s.integer("axis", -1, int64(-rank), int64(rank-1))); p.axis < 0 {
		p.axis += rank
	}
	switch {
	case s.err != nil:
		return nil, s.err
	case rank == 0:
		return nil, errors.New("it does not encode an array without axes")
	case element.Size != in.element.Size:
		return nil, fmt.Errorf("it is configured for elements of type %s, but is given %s", element, in.element)
	case !slices.Contains([]dtype.Kind{dtype.Int, dtype.Uint, dtype.Float}, element.Kind):
		return nil, fmt.Errorf("it does not encode elements of type %s", element)
	}
	return p, nil
}

// undo writes the little-endian items of whole lines to dst, which is as long as src.
func (p *predictor) undo(dst, src []byte, shape []int64) error {
	if p.shape != nil {
		shape = p.shape
	}
	itemSize := p.stored.itemSize
	lineBytes, step := int(count(shape[p.axis:]))*itemSize, int(count(shape[p.axis+1:]))*p.distance
	if len(src) == 0 {
		return nil
	}
	if len(src)%lineBytes != 0 {
		return fmt.Errorf("%d bytes are not a whole number of lines of %d", len(src), lineBytes)
	}
	if !p.floatingPoint {
		for at := 0; at < len(src); at += lineBytes {
			numeric.SumAtDistance(dst[at:at+lineBytes], src[at:at+lineBytes], itemSize, step)
		}
		return nil
	}
	sums := scratch.Get(lineBytes)
	defer sums.Release()
	planes := slices.Collect(slices.Chunk(sums.Bytes, lineBytes/itemSize))
	slices.Reverse(planes)
	for at := 0; at < len(src); at += lineBytes {
		numeric.SumAtDistance(sums.Bytes, src[at:at+lineBytes], 1, step)
		shuffle.Interleave(dst[at:], planes)
	}
	return nil
}

// newHorizontalPredictor makes the v3 codec, which maps arrays to arrays.
func newHorizontalPredictor(config jsondoc.Object, in input) (*arrayStage, error) {
	p, err := newPredictor(config, in, false)
	if err != nil {
		return nil, err
	}
	return &arrayStage{encoded: in.element, rank: in.rank, convertShaped: p.undo, sequential: true}, nil
}

// floatPlanes is the floating-point predictor as a v3 codec, which maps arrays to bytes.
type floatPlanes struct{ *predictor }

func newFloatPlanes(config jsondoc.Object, in input) (serializer, error) {
	p, err := newPredictor(config, in, true)
	return floatPlanes{p}, err
}

func (f floatPlanes) size(w *work, shape []int64) (bound, error) { return f.stored.size(w, shape) }

func (f floatPlanes) decode(_ *work, dst, src []byte, shape []int64) ([]byte, error) {
	if len(src) != len(dst) {
		return nil, f.stored.wrongSize(int64(len(src)), int64(len(dst)))
	}
	return dst, f.undo(dst, src, shape)
}

// predictorOnBytes makes either predictor a v2 filter, which learns the shape from its configuration alone.
func predictorOnBytes(floatingPoint bool) byteMaker {
	return func(config jsondoc.Object, in input) (*byteStage, error) {
		p, err := newPredictor(config, in, floatingPoint)
		if err != nil {
			return nil, err
		}
		if p.shape == nil {
			return nil, errors.New(`it has no "shape", without which imagecodecs does not decode what it has encoded`)
		}
		filter := storedFilter{func(dst, src []byte) error { return p.undo(dst, src, nil) }, p.stored, p.stored}
		if floatingPoint {
			filter.encoded = &elements{itemSize: p.stored.itemSize} // the planes are the same in either byte order
		}
		return &byteStage{
			encodedSize: filter.encodedSize, decode: filter.decode,
			memory: func(decoded int64, _ int) int64 { return decoded },
		}, nil
	}
}
