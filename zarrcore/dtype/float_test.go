package dtype

import (
	"bytes"
	"encoding/hex"
	"math"
	"testing"
)

// The extremes are those that ml_dtypes.finfo reports.
func TestSmallFloatRanges(t *testing.T) {
	for name, want := range map[string][2]float64{
		"float16": {0x1p-24, 65504}, "bfloat16": {0x1p-133, 0x1.fep127},
		"float8_e3m4": {0x1p-6, 15.5}, "float8_e4m3": {0x1p-9, 240}, "float8_e5m2": {0x1p-16, 57344},
		"float8_e4m3fn": {0x1p-9, 448}, "float8_e4m3fnuz": {0x1p-10, 240}, "float8_e4m3b11fnuz": {0x1p-13, 30},
		"float8_e5m2fnuz": {0x1p-17, 57344}, "float8_e8m0fnu": {0x1p-127, 0x1p127},
		"float6_e2m3fn": {0.125, 7.5}, "float6_e3m2fn": {0.0625, 28}, "float4_e2m1fn": {0.5, 6},
	} {
		decode, encode := Named(name).FloatCodec()
		got := [2]float64{math.Inf(1), 0}
		for bits := range uint64(1) << Named(name).Bits {
			value := decode(bits)
			if !math.IsNaN(value) && encode(value) != bits {
				t.Fatalf("%s: %#x is %g, which encodes as %#x", name, bits, value, encode(value))
			}
			if value > 0 && !math.IsInf(value, 1) {
				got = [2]float64{min(got[0], value), max(got[1], value)}
			}
		}
		if got != want {
			t.Errorf("%s ranges over %v, want %v", name, got, want)
		}
	}
}

func TestEncodeRoundsToNearestEven(t *testing.T) {
	for name, format := range floatFormats {
		if format.bits() > 16 || format.specials == powersOfTwo {
			continue
		}
		decode, encode := Named(name).FloatCodec()
		for below := range format.largest() {
			tie := (decode(below) + decode(below+1)) / 2
			got := [3]uint64{encode(math.Nextafter(tie, 0)), encode(tie), encode(math.Nextafter(tie, math.Inf(1)))}
			if want := [3]uint64{below, below + below&1, below + 1}; got != want {
				t.Fatalf("%s around %g: %x, want %x", name, tie, got, want)
			}
		}
	}
}

func TestEncodeOverflow(t *testing.T) {
	for name, want := range map[string]uint64{"float16": 0xfc00, "float8_e4m3fn": 0xff, "float8_e5m2fnuz": 0x80, "float4_e2m1fn": 0xf} {
		if _, encode := Named(name).FloatCodec(); encode(-1e300) != want {
			t.Errorf("%s: %#x, want %#x", name, encode(-1e300), want)
		}
	}
}

func TestWidenedKeepsBits(t *testing.T) {
	for _, c := range []struct{ spelling, items, wide, want string }{
		{"<f2", "003c0080017c00fe", "float32", "0000803f000000800020807f0000c0ff"},
		{"bfloat16", "817f0100", "float32", "0000817f00000100"},
		{"complex_float8_e5m2", "3cc0", "complex64", "0000803f000000c0"},
		{"float4_e2m1fn", "f2", "float32", "0000803f"},
		{"int4", "0ff7a8", "int8", "ff07f8"},
		{"uint2", "fe", "uint8", "02"},
		{`[["a","|u1"],["b","bfloat16",[2]]]`, "07803f00c0", "struct{a: uint8, b: float32[2]}", "070000803f000000c0"},
	} {
		narrow := typeOf(t, c.spelling)
		items, _ := hex.DecodeString(c.items)
		wide, convert := narrow.Widened()
		got := make([]byte, len(items)/narrow.Size*wide.Size)
		if convert(got, items); wide.String() != c.wide || hex.EncodeToString(got) != c.want {
			t.Errorf("%s widens to %s %x, want %s %s", c.spelling, wide, got, c.wide, c.want)
		}
	}
	if _, convert := Named("float32").Widened(); convert != nil {
		t.Error("float32 is converted")
	}
}

func TestFloat64KeepsASignallingNaN(t *testing.T) {
	single, item := Named("float32"), []byte{0x02, 0x00, 0x80, 0xff}
	value := single.Float64(item)
	if bits := math.Float64bits(value); bits != 0xfff0000040000000 || !bytes.Equal(single.FloatItem(value), item) {
		t.Errorf("%#x, and back %x", bits, single.FloatItem(value))
	}
}

func BenchmarkWidenFloat16(b *testing.B) {
	_, convert := Named("float16").Widened()
	src, dst := make([]byte, 1<<16), make([]byte, 1<<17)
	b.SetBytes(int64(len(dst)))
	for b.Loop() {
		convert(dst, src)
	}
}
