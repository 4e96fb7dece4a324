package codec

import (
	"fmt"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/zarrcore/codec/internal/numeric"
	"github.com/zarrfs/zarrfs/zarrcore/codec/internal/scratch"
	"github.com/zarrfs/zarrfs/zarrcore/dtype"
)

// filter is a numcodecs codec that maps a flat run of items to as many others.
type filter struct {
	decoded, encoded dtype.Type // in their stored byte orders
	// convert works on little-endian items. It is nil if they do not change.
	convert    func(dst, src []byte) error
	sequential bool
}

// filterOnArray makes a filter a v3 codec, which leaves byte order to the serializer.
func filterOnArray(newFilter filterMaker) arrayMaker {
	return func(config jsondoc.Object, in input) (*arrayStage, error) {
		f, err := newFilter(config, in)
		if err != nil || f.convert == nil {
			return nil, err
		}
		if f.decoded.Size != in.element.Size || in.element.Variable() {
			return nil, fmt.Errorf("it is configured for elements of type %s, but is given %s", f.decoded, in.element)
		}
		encoded := f.encoded.WithEndian(false)
		return &arrayStage{
			encoded: encoded, rank: in.rank, convert: f.convert, sequential: f.sequential,
			// zarr-python casts the fill value, but does not pass it through the filter.
			encodeFill: func(fill []byte) []byte {
				cast, err := numeric.Cast(encoded, in.element)
				if err != nil {
					return nil
				}
				return convertItem(cast, encoded, fill)
			},
		}, nil
	}
}

// convertItem converts one item to a type, or gives nil if it has no value there.
func convertItem(convert func(dst, src []byte) error, to dtype.Type, item []byte) []byte {
	converted := make([]byte, to.Size)
	if convert(converted, item) != nil {
		return nil
	}
	return converted
}

// filterOnBytes makes a filter a v2 codec, which views whatever bytes it is given as its own types.
func (b *builder) filterOnBytes(newFilter filterMaker) byteMaker {
	return func(config jsondoc.Object, in input) (*byteStage, error) {
		f, err := newFilter(config, in)
		if err != nil {
			return nil, err
		}
		b.next.element = f.encoded
		if f.convert == nil && f.decoded.Equal(f.encoded) {
			return nil, nil
		}
		stored := storedFilter{f.convert, elementsOf(f.decoded), elementsOf(f.encoded)}
		stage := &byteStage{encodedSize: stored.encodedSize, decode: stored.decode}
		if f.encoded.BigEndian {
			stage.memory = func(decoded int64, _ int) int64 { return stored.encodedSize(bound{bytes: decoded}).bytes }
		}
		return stage, nil
	}
}

// storedFilter is a filter with the byte swaps on both sides of it.
type storedFilter struct {
	convert          func(dst, src []byte) error
	decoded, encoded *elements
}

func (f storedFilter) encodedSize(decoded bound) bound {
	size := decoded.bytes / int64(f.decoded.itemSize) * int64(f.encoded.itemSize)
	return bound{min(size, maxDecodedBytes), decoded.exact}
}

func (f storedFilter) decode(dst, src []byte) (int, error) {
	if len(src)%f.encoded.itemSize != 0 {
		return 0, fmt.Errorf("%d bytes are not a whole number of items of %d", len(src), f.encoded.itemSize)
	}
	size := len(src) / f.encoded.itemSize * f.decoded.itemSize
	if err := roomFor(dst, size); err != nil {
		return 0, err
	}
	dst = dst[:size]
	if len(f.encoded.swaps) > 0 {
		swapped := scratch.Get(len(src))
		defer swapped.Release()
		f.encoded.swap(swapped.Bytes, src)
		src = swapped.Bytes
	}
	if f.convert == nil {
		copy(dst, src)
	} else if err := f.convert(dst, src); err != nil {
		return 0, err
	}
	f.decoded.swap(dst, dst)
	return size, nil
}

// filterTypes starts a filter from the two types of its configuration.
func (s *settings) filterTypes(decodedKey, encodedKey string, in input) filter {
	decoded := s.numPyType(decodedKey, in.element)
	return filter{decoded: decoded, encoded: s.numPyType(encodedKey, decoded)}
}
