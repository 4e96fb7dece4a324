package codec

import (
	"fmt"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/zarrcore/codec/internal/unlzma"
)

func newLZMA(config jsondoc.Object, _ input) (*byteStage, error) {
	const formatRaw = 3 // as Python's lzma module numbers them; the other formats describe themselves
	s := settings{Object: config}
	stage := compressor(unlzma.Decode)
	stage.memory = func(decoded int64, _ int) int64 { return decoded } // the decoder's dictionary
	if s.integer("format", 1, 0, formatRaw) != formatRaw {
		return stage, s.err
	}
	var filters unlzma.Filters
	for _, entry := range s.list("filters") {
		options, _ := entry.(jsondoc.Object)
		f := settings{Object: options}
		filters = append(filters, unlzma.Filter{
			ID:         uint64(f.integer("id", 0, 0, unlzma.LZMA1)),
			Distance:   int(f.integer("dist", 1, 1, 256)),
			Properties: byte(f.integer("lc", 3, 0, 8) + 9*f.integer("lp", 0, 0, 4) + 45*f.integer("pb", 2, 0, 4)),
		})
		if f.err != nil {
			return nil, fmt.Errorf("filters: %w", f.err)
		}
	}
	stage.decode = filters.Decode
	return stage, filters.Check()
}
