package tiff

import (
	"bytes"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/zarrfs/zarrfs/conventions"
	"github.com/zarrfs/zarrfs/view/dataset"
	"github.com/zarrfs/zarrfs/view/layout"
	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/dtype"
	"github.com/zarrfs/zarrfs/zarrcore/meta"
)

// blank is a variable that is all fill value, and so takes no memory at any size.
func blank(dataType string, shape ...int64) dataset.Variable {
	t := dtype.Named(dataType)
	d := meta.Description{
		Shape: shape, ChunkShape: slices.Repeat([]int64{7}, len(shape)), Type: t,
		Fill: bytes.Repeat([]byte{0x81}, t.Size), Dimensions: make([]string, len(shape)),
	}
	return dataset.NewVariable("blank", zarrcore.Join(d, 0, shape[:1], []*zarrcore.Array{nil}), nil)
}

func read(t *testing.T, l layout.Layout, offset, length int64) []byte {
	t.Helper()
	dst := bytes.Repeat([]byte{0xee}, int(length))
	if err := layout.ReadAt(zarrcore.NewReading(t.Context()), l, dst, offset); err != nil {
		t.Fatal(err)
	}
	return dst
}

func TestAnyRangeAgreesWithTheWhole(t *testing.T) {
	levels := []dataset.Variable{blank("int8", 5, 20, 530), blank("int8", 3, 10, 265)}
	l, err := BuildOME(dataset.Context{}, "", levels)
	if err != nil {
		t.Fatal(err)
	}
	whole := read(t, l, 0, l.Size())
	random := rand.New(rand.NewPCG(3, 4))
	for i := range 400 {
		offset := random.Int64N([]int64{pixelAlignment, l.Size()}[i%2])
		length := min(1+random.Int64N(700), l.Size()-offset)
		if !bytes.Equal(read(t, l, offset, length), whole[offset:offset+length]) {
			t.Fatalf("%d bytes at %d differ", length, offset)
		}
	}
}

func TestBigTIFFOnlyPastFourGibibytes(t *testing.T) {
	// The pixels of the second fit 32 bits, but not together with their tables.
	for width, version := range map[int64]byte{65_000: 42, 65_535: 43} {
		l, err := Build(dataset.Context{}, blank("uint8", 65_536, width))
		if err != nil {
			t.Fatal(err)
		}
		if got := read(t, l, 2, 1)[0]; got != version {
			t.Errorf("a file of %d bytes has version %d", l.Size(), got)
		}
	}
}

func buildLevel(c dataset.Context, v dataset.Variable) (layout.Layout, error) {
	return BuildOME(c, v.Name, []dataset.Variable{v})
}

func TestSizesPastTheLimitAreNegative(t *testing.T) {
	const n = math.MaxInt32
	for _, shape := range [][]int64{{n, n, n}, {n, n, n, n, n}, {n, n, 1, 1}} {
		for _, build := range []func(dataset.Context, dataset.Variable) (layout.Layout, error){Build, buildLevel} {
			if l, err := build(dataset.Context{}, blank("uint8", shape...)); err != nil || l.Size() >= 0 {
				t.Errorf("shape %v: %v, %v", shape, l, err)
			}
		}
	}
}

func TestLevelsMustBeAlike(t *testing.T) {
	for _, other := range []dataset.Variable{blank("uint16", 4, 4), blank("uint8", 1, 4, 4)} {
		_, err := BuildOME(dataset.Context{}, "", []dataset.Variable{blank("uint8", 8, 8), other})
		if !errors.Is(err, layout.ErrUnfit) {
			t.Errorf("%s %v: %v", other.Array.Type, other.Array.Shape, err)
		}
	}
}

func TestRoles(t *testing.T) {
	for _, c := range []struct {
		names []string
		want  string
	}{
		{[]string{"time", "x"}, "YX"},
		{[]string{"", "", ""}, "ZYX"},
		{[]string{"Time", "lat", "lon"}, "TYX"},
		{[]string{"time", "level", "lat", "lon"}, "TZYX"},
		{[]string{"c", "", "y", "x"}, "CZYX"},
		{[]string{"t", "time", "y", "x"}, "ZTYX"},
		{[]string{"", "c", "", "", ""}, "TCZYX"},
		{[]string{"x", "y", "z"}, "XYZ"},
		{[]string{"y", "x", "band"}, "YXZ"},
		{[]string{"lon", "time"}, "YX"},
		{[]string{"x", "time", "z"}, "XTY"},
	} {
		v := blank("uint8", slices.Repeat([]int64{2}, len(c.names))...)
		copy(v.Array.Dimensions, c.names)
		if got := newHyperstack(conventions.Describe(&v.Array.Description), true).roles; got != c.want {
			t.Errorf("%q: got %s, want %s", c.names, got, c.want)
		}
	}
}

func TestReciprocal(t *testing.T) {
	for step, want := range map[float64][2]uint32{0.325: {40, 13}, 4: {1, 4}, 4e-9: {250_000_000, 1}, 0: {}, 1e-10: {}, 1e10: {}} {
		f, ok := reciprocal(tagXResolution, step)
		got := [2]uint32{le.Uint32(f.data), le.Uint32(f.data[4:])}
		if ok != (want[0] != 0) || ok && got != want {
			t.Errorf("1/%g: got %v, %v; want %v", step, got, ok, want)
		}
	}
}
