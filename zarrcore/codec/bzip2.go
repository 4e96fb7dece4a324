package codec

import (
	"bytes"
	"compress/bzip2"

	"github.com/zarrfs/zarrfs/zarrcore/codec/internal/scratch"
)

func newBzip2() *byteStage {
	stage := compressor(func(dst, src []byte) (int, error) {
		return scratch.ReadAll(dst, bzip2.NewReader(bytes.NewReader(src)))
	})
	stage.memory = func(int64, int) int64 { return 4 << 20 } // four bytes for each of a block's 900,000
	return stage
}
