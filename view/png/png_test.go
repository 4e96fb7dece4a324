package png

import (
	"bytes"
	"encoding/binary"
	"image/color"
	"image/png"
	"math"
	"strings"
	"testing"

	"github.com/zarrfs/zarrfs/view/dataset"
	"github.com/zarrfs/zarrfs/view/layout"
	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/dtype"
	"github.com/zarrfs/zarrfs/zarrcore/meta"
)

// column is one pixel wide, which makes the most bytes of a run. Its marker is the least int64.
func column(values []int64) dataset.Variable {
	shape := []int64{int64(len(values)), 1}
	data, _ := binary.Append(nil, binary.LittleEndian, values)
	return dataset.NewVariable("column", zarrcore.FromBytes(meta.Description{
		Shape: shape, ChunkShape: shape, Dimensions: make([]string, 2), Type: dtype.Named("int64"), Fill: make([]byte, 8),
		Marker: binary.LittleEndian.AppendUint64(nil, 1<<63), HasMarker: true,
	}, data), nil)
}

func TestOnlyTheMarkerItselfIsTransparent(t *testing.T) {
	values := make([]int64, 40_000)
	values[0], values[1], values[len(values)-1] = math.MinInt64, math.MinInt64+1, math.MaxInt64
	c := dataset.Context{Reading: zarrcore.NewReading(t.Context()), Limit: 1 << 20}
	l, err := Build(c, column(values))
	if err != nil {
		t.Fatal(err)
	}
	file := make([]byte, l.Size())
	if err := layout.ReadAt(c.Reading, l, file, 0); err != nil {
		t.Fatal(err)
	}
	picture, err := png.Decode(bytes.NewReader(file)) // which checks every checksum
	if err != nil {
		t.Fatal(err)
	}
	for y, want := range map[int]color.NRGBA{0: {}, 1: {0, 0, 0, 255}, 20_000: {128, 128, 128, 255}, 39_999: {255, 255, 255, 255}} {
		if got := picture.At(0, y); got != want {
			t.Errorf("row %d is %v, want %v", y, got, want)
		}
	}
}

func TestTooLargeIsRefusedBeforeReading(t *testing.T) {
	withoutReading := dataset.Context{Limit: 99}
	if _, err := Build(withoutReading, column(make([]int64, 100))); err == nil || !strings.Contains(err.Error(), "--memory") {
		t.Errorf("got %v", err)
	}
}
