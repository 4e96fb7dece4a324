package codec

import (
	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/zarrcore/codec/blosc"
)

func newBlosc(config jsondoc.Object, in input) (*byteStage, error) {
	// Blosc picks blocks of at most 2 MiB, and multiplies a requested size by the item size.
	requested, _ := jsondoc.Int(config.Value("blocksize"))
	block := max(2<<20, min(requested, maxDecodedBytes)*int64(min(16, in.element.Size)))
	stage := compressor(blosc.Decode)
	stage.blosc = true
	stage.memory = func(decoded int64) int64 { return min(decoded, block*int64(blosc.Workers(decoded))) }
	return stage, nil
}
