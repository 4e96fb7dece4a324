package layout_test

import (
	"bytes"
	"testing"

	"github.com/zarrfs/zarrfs/view/layout"
	"github.com/zarrfs/zarrfs/zarrcore"
)

func TestAnyRangeOfInterleavedPlanes(t *testing.T) {
	var want []byte
	var planes [3][]byte
	for i := range byte(3 * 40) {
		want, planes[i%3] = append(want, i+1), append(planes[i%3], i+1)
	}
	l := layout.Interleaved([3]layout.Layout{layout.Bytes(planes[0]), layout.Bytes(planes[1]), layout.Bytes(planes[2])})
	for offset := range 7 {
		for end := offset + 1; end <= len(want); end++ {
			got := make([]byte, end-offset)
			if err := layout.ReadAt(zarrcore.NewReading(t.Context()), l, got, int64(offset)); err != nil || !bytes.Equal(got, want[offset:end]) {
				t.Fatalf("bytes %d to %d are %v: %v", offset, end, got, err)
			}
		}
	}
}
