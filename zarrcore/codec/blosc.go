package codec

import (
	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/zarrcore/codec/blosc"
)

// newBlosc makes the stage for Blosc 1 or Blosc2. Each chunk says which format it has, so the two differ only in the
// largest block that their writers pick.
func newBlosc(largestBlock int64) byteMaker {
	return func(config jsondoc.Object, in input) (*byteStage, error) {
		// Blosc multiplies a requested size by the item size.
		requested, _ := jsondoc.Int(config.Value("blocksize"))
		block := max(largestBlock, min(requested, maxDecodedBytes)*int64(min(16, in.element.Size)))
		stage := compressor(nil)
		stage.decodeParallel, stage.blosc = blosc.Decode, true
		stage.memory = func(decoded int64, processors int) int64 {
			return min(decoded, block*int64(blosc.Workers(decoded, processors)))
		}
		return stage, nil
	}
}
