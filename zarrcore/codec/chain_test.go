package codec

import (
	"bytes"
	"encoding/hex"
	"errors"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/zarrfs/zarrfs/zarrcore/codec/lookup3"
	"github.com/zarrfs/zarrfs/zarrcore/dtype"
)

func unhex(text string) []byte { return must(hex.DecodeString(strings.ReplaceAll(text, " ", ""))) }

func gzipped(data []byte) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	must(w.Write(data))
	must(0, w.Close())
	return out.Bytes()
}

func TestChunksBuiltFromTheSpecifications(t *testing.T) {
	const n5 = `[{"name":"n5_default","configuration":{"codecs":[{"name":"transpose","configuration":{"order":[1,0]}},
		{"name":"bytes","configuration":{"endian":"big"}}]}}]`
	const conditional = `["bytes",{"name":"conditional","configuration":{"codecs":["gzip","crc32c"]}}]`
	const folded = `[{"name":"reshape","configuration":{"shape":[-1,[0,1],1]}},{"name":"reshape","configuration":{"shape":[3,-1]}},
		{"name":"transpose","configuration":{"order":[1,0]}},"bytes"]`
	packbits := func(options string) string { return `[{"name":"packbits","configuration":{` + options + `}}]` }
	digits := []byte("123456789")
	for name, c := range map[string]struct {
		codecs, element string
		shape           []int64
		stored, want    []byte
	}{
		"no axes":        {`[{"name":"bytes","configuration":{"endian":"big"}}]`, "uint16", nil, []byte{1, 2}, []byte{2, 1}},
		"draft names":    {`[{"name":"transpose","configuration":{"order":"F"}},"endian"]`, "uint8", []int64{2, 3}, []byte("adbecf"), []byte("abcdef")},
		"draft URL":      {`["https://purl.org/zarr/spec/codec/gzip/1.0"]`, "uint8", []int64{9}, gzipped(digits), digits},
		"gzip as zlib":   {`["bytes",{"name":"numcodecs.zlib","configuration":{"level":"4","extra":1}}]`, "uint8", []int64{9}, gzipped(digits), digits},
		"reshape":        {folded, "uint8", []int64{2, 3}, []byte("acebdf"), []byte("abcdef")},
		"packed bools":   {packbits(`"padding_encoding":"first_byte"`), "bool", []int64{10}, unhex("06 0d 02"), []byte{1, 0, 1, 1, 0, 0, 0, 0, 0, 1}},
		"packed int4":    {packbits(`"padding_encoding":"last_byte"`), "int4", []int64{3}, unhex("f7 08 04"), items[int8](7, -1, -8)},
		"packed range":   {packbits(`"first_bit":2,"last_bit":13`), "int16", []int64{2}, unhex("01 e0 ff"), items[int16](4, -8)},
		"packed complex": {packbits(`"first_bit":24`), "complex64", []int64{1}, unhex("40 c0"), items[float32](2, -2)},
		"packed wide":    {packbits(`"last_bit":62`), "uint64", []int64{2}, unhex("01000000000000 80 ffffffffffffff 3f"), items[uint64](1, 1<<63-1)},
		"short N5 block": {n5, "uint16", []int64{2, 3}, unhex("0000 0002 00000002 00000002 0001 0002 0003 0004"), items[uint16](1, 3, 0, 2, 4, 0)},
		"long N5 block":  {n5, "uint8", []int64{1, 2}, unhex("0000 0002 00000002 00000002 01 02 03 04"), []byte{1, 3}},
		"none applied":   {conditional, "uint8", []int64{9}, append([]byte{0}, digits...), digits},
		"first applied":  {conditional, "uint8", []int64{9}, append([]byte{1}, gzipped(digits)...), digits},
		"second applied": {conditional, "uint8", []int64{9}, slices.Concat([]byte{2}, digits, unhex("839206e3")), digits},
		"lookup3 prefix": {
			`["bytes",{"name":"numcodecs.jenkins_lookup3","configuration":{"prefix":[49,50]}}]`, "uint8",
			[]int64{7},
			append([]byte("3456789"), unhex("969a5d84")...), digits[2:],
		},
	} {
		t.Run(name, func(t *testing.T) {
			wantDecoded(t, c.want, v3(c.codecs, c.element, len(c.shape)), c.stored, c.shape...)
		})
	}
}

func TestLookup3OfNothing(t *testing.T) {
	if got := lookup3.Sum(nil, 0xdeadbeef); got != 0xbd5b7dde {
		t.Errorf("got %08x", got)
	}
}

func TestStrings(t *testing.T) {
	framed := unhex("02000000 02000000 c3a9 00000000")
	wantDecoded(t, items[rune]('é', 0, 0, 0), v2(`[{"id":"vlen-utf8"}]`, ">U2", 1), framed, 2)
	wantDecoded(t, []byte("é\x00\x00\x00\x00"), v2(`[{"id":"vlen-bytes"}]`, "|S3", 1), framed, 2)
	_, err := decode(v2(`[{"id":"vlen-bytes"}]`, "|S1", 1), framed, 2)
	wantError(t, err, "longer than its type")

	json := must(NewV2(parseList(`[{"id":"json2"}]`), nil, "F", must(dtype.ParseV2("|O")), 2))
	wantDecoded(t, []byte("a\x00b\x00\x00\x00"), json, []byte(`[["a","b"],[null,0],"|O",[2,2]]`), 2, 2)
	for _, item := range []string{`{}`, `0.5`, `["b"]`} {
		_, err = decode(json, []byte(`[["a",`+item+`],"|O",[1,2]]`), 1, 2)
		wantError(t, err, "not a string")
	}

	c := v2(`[{"id":"vlen-utf8"}]`, "|O", 1)
	if got, err := c.DecodeVariable(framed, []int64{2}, 18); err != nil || !bytes.Equal(got, append(items[uint32](16, 2, 18, 0), "é"...)) {
		t.Errorf("got %x, error %v", got, err)
	}
	_, err = c.DecodeVariable(framed, []int64{2}, 17)
	wantError(t, err, "limit of 17 bytes")
	_, err = c.DecodeVariable(framed, []int64{1 << 40}, 1<<20)
	wantError(t, err, "limit")
}

func TestShortChunksSayHowManyElementsTheyHold(t *testing.T) {
	for _, c := range []struct {
		chain    *Chain
		stored   []byte
		elements int64 // zero for damage
	}{
		{v2(`[]`, "<u2", 2), make([]byte, 6), 3},
		{v2(`[]`, "<u2", 2), make([]byte, 7), 0},
		{v2(`[]`, "<u2", 2), nil, 0},
		{v2(`[{"id":"delta","astype":"|u1"},{"id":"gzip"}]`, "<u4", 2), gzipped(make([]byte, 4)), 4},
		{v2(`[{"id":"vlen-utf8"}]`, "|O", 2), items[uint32](2, 0, 0), 2},
		{v2(`[{"id":"vlen-utf8"}]`, "|O", 2), items[uint32](2, 0), 0},
		{v3(sharded(`[2,3]`, `"bytes"`), "uint8", 2), shardOf([]byte("abc")), 0},
	} {
		_, err := decode(c.chain, c.stored, 2, 3)
		short := new(ShortError)
		if errors.As(err, &short); err == nil || short.Elements != c.elements {
			t.Errorf("%v of %x: got %v, want %d elements", c.chain.Names(), c.stored, err, c.elements)
		}
	}
}

func TestInflatingDataIsStoppedWithoutAllocatingItsClaim(t *testing.T) {
	zeros := make([]byte, 32<<20)
	for id, stored := range map[string][]byte{
		"gzip":  gzipped(zeros),
		"zstd":  must(zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest))).EncodeAll(zeros, nil),
		"lz4":   unhex("ffffff7f 00"),
		"blosc": unhex("02012101 00000070 00000070 18000000 14000000 00000000"),
		"lzma":  unhex("5d ffffffff ffffffffffffffff" + strings.Repeat("00", 1<<16)),
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := decode(v2(`[{"id":"`+id+`"}]`, "|u1", 1), stored, 1000)
		wantError(t, err, id+": the data decodes to more than the expected 1000 bytes")
		_, err = decode(v2(`[{"id":"vlen-utf8"},{"id":"`+id+`"}]`, "|O", 1), stored, 1)
		wantError(t, err, "more than the limit")
		if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 16<<20 {
			t.Errorf("%s allocated %d bytes", id, after.TotalAlloc-before.TotalAlloc)
		}
	}
}

func TestProperties(t *testing.T) {
	const rotate = `{"name":"transpose","configuration":{"order":[2,0,1]}}`
	const big = `{"name":"bytes","configuration":{"endian":"big"}}`
	for _, c := range []struct {
		codecs            string
		order             []int
		verbatim, blocked bool
		scratch           int64
	}{
		{`["bytes"]`, []int{0, 1, 2}, true, false, 0},
		{`["bitround",{"name":"transpose","configuration":{"order":[0,1,2]}},"bytes"]`, []int{0, 1, 2}, true, false, 0},
		{`[` + big + `]`, []int{0, 1, 2}, false, false, 0},
		{`[` + rotate + `,` + rotate + `,"bytes"]`, []int{1, 2, 0}, false, false, 2000},
		{`["bytes","crc32c"]`, nil, false, false, 0},
		{`[` + big + `,"blosc"]`, nil, false, true, 1000},
		{`[` + rotate + `,"bytes","blosc"]`, nil, false, false, 2000},
		{`["numcodecs.delta","bytes","numcodecs.shuffle","zstd"]`, nil, false, false, 2000},
	} {
		chain := v3(c.codecs, "float32", 3)
		order, plain := chain.Plain()
		if !slices.Equal(order, c.order) || plain != (c.order != nil) || chain.Verbatim() != c.verbatim ||
			chain.Blocked() != c.blocked || chain.Scratch(1000) != c.scratch {
			t.Errorf("%s: order %v, verbatim %v, blocked %v, scratch %d", c.codecs, order, chain.Verbatim(), chain.Blocked(), chain.Scratch(1000))
		}
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	with := func(name, config string) string { return `[{"name":"` + name + `","configuration":{` + config + `}}]` }
	deep := `["bytes"]`
	for range maxDepth {
		deep = sharded(`[1,1]`, deep[1:len(deep)-1])
	}
	v3(deep, "int32", 2)
	for codecs, part := range map[string]string{
		`["bytes","mystery"]`: `codec "mystery": unknown codec; rewrite`,
		`["bytes",{"name":"mystery","must_understand":false}]`: "unknown codec",
		`["zfp"]`:                                                 "zfp is not supported",
		`["numcodecs.zfpy"]`:                                      "zfp is not supported",
		`["imagecodecs_jpeg2k"]`:                                  "JPEG 2000 is not supported",
		`["imagecodecs_htj2k"]`:                                   "JPEG 2000 is not supported",
		`["imagecodecs_jpegxl"]`:                                  "JPEG XL is not supported",
		`["numcodecs.grib"]`:                                      "GRIB is not supported",
		`["gribberish"]`:                                          "GRIB is not supported",
		`["imagecodecs_sz3"]`:                                     "this codec of imagecodecs is not supported",
		with("imagecodecs_delta", `"axis":2`):                     `"axis" is 2`,
		with("imagecodecs_delta", `"dist":2`):                     `"dist" is 2`,
		with("imagecodecs_floatpred", `"shape":[4,0]`):            "the shape of a chunk",
		with("imagecodecs_floatpred", `"dtype":"<f8"`):            "configured for",
		`["numcodecs.pickle"]`:                                    "Python objects",
		`["imagecodecs_jpeg"]`:                                    "only JPEG of 8 bits",
		`["bytes","bytes"]`:                                       "follows a codec that makes bytes",
		`["vlen-utf8"]`:                                           "not for elements of type",
		`["numcodecs.packbits"]`:                                  "packs booleans",
		with("bytes", `"endian":"middle"`):                        `"endian" is "middle"`,
		with("transpose", `"order":[0,0]`):                        "permutation",
		with("transpose", `"order":[0]`):                          "list of 2 integers",
		with("reshape", `"shape":[[1],[0]]`):                      "ascending",
		with("reshape", `"shape":[-1,-1]`):                        "at most one -1",
		with("scale_offset", `"scale":0`):                         "scale is zero",
		with("numcodecs.delta", `"dtype":"<i2"`):                  "configured for",
		with("numcodecs.lzma", `"format":3,"filters":[{"id":4}]`): "filter 0x4",
		sharded(`[0,1]`, `"bytes"`):                               "positive",
		sharded(`[1,1]`, deep[1:len(deep)-1]):                     "nested 8 deep",
		with("sharding_indexed", `"chunk_shape":[1,1],"index_codecs":["bytes","gzip"]`): "fixed size",
	} {
		_, err := tryV3(codecs, "int32", 2)
		wantError(t, err, part)
	}
	text := must(dtype.ParseV2("|O"))
	for filters, part := range map[string]string{
		`[{"id":"zlib"}]`:                        "need the codec vlen-utf8",
		`[{"id":"pickle"}]`:                      "Python objects",
		`[{"level":1}]`:                          `no "id"`,
		`[{"id":"json2"},{"id":"vlen-utf8"}]`:    "first filter",
		`[{"id":"vlen-array","dtype":"<i4"}]`:    "not supported",
		`[{"id":"json2"},{"id":"delta"}]`:        "real numbers",
		`[{"id":"json2"},{"id":"packbits"},"x"]`: `no "id"`,
	} {
		_, err := NewV2(parseList(filters), nil, "C", text, 1)
		wantError(t, err, part)
	}
}

func TestProcessorsReachBloscWithinShards(t *testing.T) {
	const size = 64 << 20
	one := v3(`[{"name":"sharding_indexed","configuration":{"chunk_shape":[67108864],"codecs":["bytes","blosc"]}}]`, "uint8", 1)
	four := one.WithProcessors(4)
	if a, b := one.Sharding().Inner.Scratch(size), four.Sharding().Inner.Scratch(size); b != 4*a || four.Scratch(size)-one.Scratch(size) != b-a {
		t.Errorf("a sub-chunk takes %d bytes of scratch on one processor, and %d on four", a, b)
	}
	told := 0
	probe := v3(`["bytes","blosc"]`, "uint8", 1)
	probe.bytes[0].decodeParallel = func(dst, _ []byte, processors int) (int, error) {
		told = processors
		return len(dst), nil
	}
	if _, err := decode(probe.WithProcessors(4), nil, 1); err != nil || told != 4 {
		t.Errorf("Blosc was told of %d processors, error %v", told, err)
	}
}
