package codec

import (
	"math"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/zarrcore/codec/shuffle"
)

func newShuffle(config jsondoc.Object, _ input) (*byteStage, error) {
	s := settings{Object: config}
	itemSize := int(s.integer("elementsize", 4, 0, math.MaxInt32))
	if s.err != nil || itemSize <= 1 {
		return nil, s.err
	}
	return &byteStage{
		encodedSize: func(decoded bound) bound { return decoded },
		decode: func(dst, src []byte) (int, error) {
			if err := roomFor(dst, len(src)); err != nil {
				return 0, err
			}
			shuffle.UndoBytes(dst, src, itemSize)
			return len(src), nil
		},
	}, nil
}
