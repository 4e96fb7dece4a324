package arrange

import (
	"strconv"
	"strings"
	"testing"

	"github.com/zarrfs/zarrfs/conventions"
	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/dtype"
	"github.com/zarrfs/zarrfs/zarrcore/meta"
)

func TestLabelsTooLongForOneRunAreAllShortened(t *testing.T) {
	stored := make([]string, 10)
	for i := range stored {
		stored[i] = strconv.Itoa(i) + strings.Repeat("é", 200_000)
	}
	shape := []int64{int64(len(stored))}
	names := zarrcore.FromStrings(meta.Description{Shape: shape, ChunkShape: shape, Type: dtype.Named("string")}, stored)
	axis := conventions.Axis{Length: shape[0], Coordinate: &conventions.Companion{Array: names}}
	labels, err := Labels(zarrcore.NewReading(t.Context()), &conventions.Model{}, axis)
	if err != nil || len(labels) != len(stored) {
		t.Fatalf("got %d labels and the error %v", len(labels), err)
	}
	for i, label := range labels {
		if want := strconv.Itoa(i) + strings.Repeat("é", 49); label != want {
			t.Errorf("label %d is %.120q, want %q", i, label, want)
		}
	}
}
