package codec

import (
	"math"
	"strconv"

	"github.com/zarrfs/zarrfs/zarrcore/codec/shuffle"
	"github.com/zarrfs/zarrfs/zarrcore/jsondoc"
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

// withNetCDFShuffle spells out an element size of zero, by which netCDF-C means the item size. To numcodecs it
// means no shuffle, which is taken to be meant only if it is a number and the array has no other codec.
func withNetCDFShuffle(config jsondoc.Object, alone bool, itemSize int) jsondoc.Object {
	size, ok := jsondoc.Int(config.Value("elementsize"))
	if config.Text("id") != "shuffle" || !ok || size != 0 || alone && config.Text("elementsize") == "" {
		return config
	}
	return config.With("elementsize", jsondoc.Number(strconv.Itoa(itemSize)))
}
