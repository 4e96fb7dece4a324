package codec

import (
	"bytes"
	"slices"
	"testing"
)

func benchmarkDecode(b *testing.B, c *Chain, stored []byte, shape ...int64) {
	b.Helper()
	dst := make([]byte, count(shape)*int64(c.element.Size))
	b.SetBytes(int64(len(dst)))
	b.ReportAllocs()
	for b.Loop() {
		var err error
		if c.element.Variable() {
			_, err = c.DecodeVariable(stored, shape, 1<<30)
		} else {
			err = c.Decode(dst, stored, shape)
		}
		if err != nil {
			b.Fatal(err)
		}
	}
}

// BenchmarkLargeChunks covers the codecs whose input needs no encoder. BenchmarkVectors has all, on small chunks.
func BenchmarkLargeChunks(b *testing.B) {
	const n = 1 << 18
	ones := func(size int) []byte { return bytes.Repeat([]byte{0x3c}, size) }
	castTo := func(name string) string {
		return `[{"name":"cast_value","configuration":{"data_type":"` + name + `","scalar_map":{"decode":[[0,5]]}}},"bytes"]`
	}
	const scaling = `[{"name":"scale_offset","configuration":{"scale":2,"offset":1}},"bytes"]`
	for _, c := range []struct {
		name   string
		chain  *Chain
		stored []byte
	}{
		{"big-endian", v2(`[]`, ">f4", 1), ones(4 * n)},
		{"shuffle", v2(`[{"id":"shuffle"}]`, "<f4", 1), ones(4 * n)},
		{"delta of integers", v2(`[{"id":"delta"}]`, "<i4", 1), ones(4 * n)},
		{"delta of floats", v2(`[{"id":"delta"}]`, "<f4", 1), ones(4 * n)},
		{"fixedscaleoffset", v2(`[{"id":"fixedscaleoffset","scale":3,"offset":1,"astype":"<i2"}]`, "<f4", 1), ones(2 * n)},
		{"quantize to float16", v2(`[{"id":"quantize","astype":"<f2"}]`, "<f4", 1), ones(2 * n)},
		{"astype", v2(`[{"id":"astype","encode_dtype":"<i2"}]`, "<i4", 1), ones(2 * n)},
		{"categorize", v2(`[{"id":"categorize","labels":["ab"]}]`, "<U2", 1), bytes.Repeat([]byte{1}, n)},
		{"packbits of numcodecs", v2(`[{"id":"packbits"}]`, "|b1", 1), append([]byte{0}, ones(n/8)...)},
		{"packbits", v3(`[{"name":"packbits","configuration":{"last_bit":11}}]`, "uint16", 1), ones(12 * n / 8)},
		{"scale_offset of floats", v3(scaling, "float32", 1), ones(4 * n)},
		{"scale_offset of integers", v3(scaling, "int32", 1), ones(4 * n)},
		{"cast_value widening", v3(castTo("int16"), "float32", 1), ones(2 * n)},
		{"cast_value narrowing", v3(castTo("float64"), "float32", 1), ones(8 * n)},
		{"cast_value to integers", v3(castTo("float32"), "int32", 1), ones(4 * n)},
		{"fletcher32", v2(`[{"id":"fletcher32"}]`, "|u1", 1), append(ones(n), items(fletcher32(ones(n)))...)},
		{"vlen-utf8", v2(`[{"id":"vlen-utf8"}]`, "|O", 1), slices.Concat(items[uint32](n), bytes.Repeat([]byte("\x08\x00\x00\x00a string"), n))},
		{"json2", v2(`[{"id":"json2"}]`, "|O", 1), slices.Concat([]byte("["), bytes.Repeat([]byte(`"a string",`), n), []byte(`"|O",[0]]`))},
	} {
		b.Run(c.name, func(b *testing.B) { benchmarkDecode(b, c.chain, c.stored, n) })
	}
}
