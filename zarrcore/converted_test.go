package zarrcore_test

import (
	"bytes"
	"encoding/binary"
	"math"
	"testing"

	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/dtype"
)

func TestConvertedElementsLandWhereTheBoxPutsThem(t *testing.T) {
	ramp := zarrcore.Ramp([]string{"y", "x"}, []int64{3, 4}, 100, []float64{10, 1})
	d := ramp.Description
	d.Type, d.Fill = dtype.Named("uint8"), []byte{7}
	narrowed := ramp.Converted(d, func(dst, src []byte) {
		for i := range dst {
			dst[i] = byte(math.Float64frombits(binary.LittleEndian.Uint64(src[8*i:])))
		}
	}).Select([]zarrcore.Slice{{Start: 1, Count: 2, Step: 1}, {Start: 1, Count: 2, Step: 2}}).Reversed()
	got := make([]byte, 6)
	if err := zarrcore.NewReading(t.Context()).Read(narrowed, zarrcore.Whole([]int64{2, 3}), got); err != nil || !bytes.Equal(got, []byte{111, 121, 7, 113, 123, 7}) {
		t.Errorf("got %v, %v", got, err)
	}
}
