package codec

import "github.com/zarrfs/zarrfs/zarrcore/codec/pcodec"

func newPcodec() *byteStage {
	// Each page has its own bins, so very short pages take many times the size of their numbers.
	stage := expanding(pcodec.Decode, 64, 4096)
	stage.memory = func(decoded int64, _ int) int64 { return pcodec.Memory(decoded) }
	return stage
}
