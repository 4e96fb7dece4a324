package codec

import (
	"math"
	"testing"
)

func TestCastValue(t *testing.T) {
	inf, nan := math.Inf(1), math.NaN()
	halves := items(-2.5, -1.5, -0.4, 0.5, 1.5, 2.6)
	// Each lies between two neighbours in float32: halfway, or just past that by less than float64 can hold.
	between := items[int64](1<<60+1<<36, 1<<60+1<<36+1, -(1<<60 + 3<<36))
	const low, mid, high = 1 << 60, 1<<60 + 1<<37, 1<<60 + 1<<38
	for _, c := range []struct {
		from, to, options string
		stored, want      []byte // an error is wanted if there are no bytes
	}{
		{"float64", "int8", ``, halves, items[int8](-2, -2, 0, 0, 2, 3)},
		{"float64", "int8", `,"rounding":"nearest-away"`, halves, items[int8](-3, -2, 0, 1, 2, 3)},
		{"float64", "int8", `,"rounding":"towards-zero"`, halves, items[int8](-2, -1, 0, 0, 1, 2)},
		{"float64", "int8", `,"rounding":"towards-positive"`, halves, items[int8](-2, -1, 0, 1, 2, 3)},
		{"float64", "int8", `,"rounding":"towards-negative"`, halves, items[int8](-3, -2, -1, 0, 1, 2)},
		{"float64", "uint8", ``, items(255.5), nil},
		{"float64", "uint8", `,"out_of_range":"clamp"`, items(-1, 300, 1e30), []byte{0, 255, 255}},
		{"float64", "uint8", `,"out_of_range":"wrap"`, items(-1, 300, 1e30), []byte{255, 44, 0}},
		{"float64", "uint8", `,"out_of_range":"clamp"`, items(nan), nil},
		{"float64", "uint8", `,"scalar_map":{"decode":[["NaN",7],["NaN",8],[1,9]]}`, items(nan, 1, 2), []byte{7, 9, 2}},
		{"int16", "int8", ``, items[int16](-128, 127), items[int8](-128, 127)},
		{"int16", "int8", ``, items[int16](128), nil},
		{"int8", "uint64", ``, items[int8](-1), nil},
		{"uint64", "int64", `,"out_of_range":"clamp"`, items[uint64](1 << 63), items[int64](math.MaxInt64)},
		{"int16", "int4", `,"out_of_range":"wrap"`, items[int16](9, -9), items[int8](-7, 7)},
		{"int4", "int16", ``, []byte{0x0f, 0xf7}, items[int16](-1, 7)},
		{"int64", "float32", ``, between, items[float32](low, mid, -high)},
		{"int64", "float32", `,"rounding":"nearest-away"`, between, items[float32](mid, mid, -high)},
		{"int64", "float32", `,"rounding":"towards-zero"`, between, items[float32](low, low, -mid)},
		{"int64", "float32", `,"rounding":"towards-positive"`, between, items[float32](mid, mid, -mid)},
		{"float64", "float32", ``, items(1e39), nil},
		{"float64", "float32", `,"out_of_range":"clamp"`, items(-1e39, inf), items(float32(-inf), float32(inf))},
		{"float64", "float16", `,"rounding":"towards-positive"`, items(1.0001, 1e-30, -1e-30), items[uint16](0x3c01, 1, 0x8000)},
		{"float32", "float4_e2m1fn", `,"out_of_range":"clamp"`, items[float32](100, 2.5), []byte{7, 4}},
	} {
		chain := v3(`[{"name":"cast_value","configuration":{"data_type":"`+c.from+`"`+c.options+`}},"bytes"]`, c.to, 1)
		length := int64(len(c.stored) / chain.arrays[0].encoded.Size)
		t.Run(c.from+" to "+c.to+c.options, func(t *testing.T) {
			if c.want != nil {
				wantDecoded(t, c.want, chain, c.stored, length)
				return
			}
			_, err := decode(chain, c.stored, length)
			wantError(t, err, "out of range")
		})
	}
}

func TestIntegerArithmeticWithoutAnAnswerIsAnError(t *testing.T) {
	scaling := func(options string) string {
		return `[{"name":"scale_offset","configuration":{` + options + `}},"bytes"]`
	}
	for _, c := range []struct {
		chain  *Chain
		stored []byte
	}{
		{v3(scaling(`"scale":2`), "int8", 1), items[int8](3)},
		{v3(scaling(`"offset":100`), "int8", 1), items[int8](28)},
		{v3(scaling(`"scale":-1`), "int64", 1), items[int64](math.MinInt64)},
		{v3(scaling(`"offset":1`), "uint64", 1), items[uint64](math.MaxUint64)},
		{v2(`[{"id":"astype","encode_dtype":"<f8"}]`, "<i4", 1), items(math.NaN())},
	} {
		_, err := decode(c.chain, c.stored, 1)
		wantError(t, err, "a value")
	}
}
