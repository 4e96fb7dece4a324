package codec

import (
	"fmt"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/zarrcore/dtype"
	"github.com/zarrfs/zarrfs/zarrcore/strided"
)

// elements is the `bytes` codec: items in row-major order, in some byte order.
type elements struct {
	itemSize int
	swaps    []dtype.Swap
}

func newBytes(config jsondoc.Object, in input) (serializer, error) {
	s := settings{Object: config}
	big := s.choice("endian", "little", "big") == "big"
	if s.err != nil {
		return nil, s.err
	}
	return newElements(in.element.WithEndian(big))
}

func newElements(stored dtype.Type) (serializer, error) {
	if stored.Variable() {
		return nil, fmt.Errorf("elements of type %s need the codec vlen-utf8 or vlen-bytes", stored)
	}
	return elementsOf(stored), nil
}

func elementsOf(stored dtype.Type) *elements {
	return &elements{stored.Size, stored.Swaps()}
}

func (e *elements) size(_ *work, shape []int64) (bound, error) {
	return bound{count(shape) * int64(e.itemSize), true}, nil
}

func (e *elements) decode(_ *work, dst, src []byte, _ []int64) ([]byte, error) {
	if len(src) != len(dst) {
		return nil, e.wrongSize(int64(len(src)), int64(len(dst)))
	}
	if len(e.swaps) == 0 {
		return src, nil
	}
	e.swap(dst, src)
	return dst, nil
}

func (e *elements) wrongSize(size, expected int64) error {
	if item := int64(e.itemSize); size > 0 && size < expected && size%item == 0 {
		return &ShortError{size / item, expected / item}
	}
	return fmt.Errorf("the chunk decodes to %d bytes, not the expected %d", size, expected)
}

// swap copies items between the stored byte order and little-endian. dst may be src.
func (e *elements) swap(dst, src []byte) {
	if len(e.swaps) == 1 && e.swaps[0].Width*e.swaps[0].Count == e.itemSize {
		strided.Swap(dst, src, e.swaps[0].Width)
		return
	}
	moveTo(dst, src)
	// Records: a field at a time, over as many records as stay in cache.
	batch := (16<<10/max(1, e.itemSize) + 1) * e.itemSize
	for start := 0; start < len(src) && len(e.swaps) > 0; start += batch {
		records := dst[start:min(start+batch, len(src))]
		for _, field := range e.swaps {
			for i := range field.Count {
				strided.SwapEvery(records[field.Offset+i*field.Width:], field.Width, e.itemSize)
			}
		}
	}
}
