package codec

import (
	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/zarrcore/codec/internal/numeric"
)

func newDelta(config jsondoc.Object, in input) (f filter, err error) {
	s := settings{Object: config}
	if f = s.filterTypes("dtype", "astype", in); s.err != nil {
		return f, s.err
	}
	f.sequential = true
	f.convert, err = numeric.RunningSum(f.decoded, f.encoded)
	return f, err
}
