package dtype

import (
	"bytes"
	"encoding/hex"
	"testing"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
)

func TestParseFill(t *testing.T) {
	const mixed = `[["a",">i2"],["b","|S2"]]`
	for _, c := range []struct{ spelling, fill, want string }{
		{"|b1", `true`, "01"},
		{"|b1", `0`, "00"},
		{">i2", `-2`, "feff"},
		{"<i2", `"5"`, "0500"},
		{"<i2", `5.0`, "0500"},
		{"<i2", `null`, "0000"},
		{"<i8", `9223372036854775805`, "fdffffffffffff7f"},
		{"<u8", `18446744073709551615`, "ffffffffffffffff"},
		{"int4", `-8`, "f8"},
		{"<M8[s]", `"NaT"`, "0000000000000080"},
		{"<f2", `"NaN"`, "007e"},
		{"<f4", `NaN`, "0000c07f"},
		{"<f8", `"NaN"`, "000000000000f87f"},
		{"<f4", `-0.0`, "00000080"},
		{"<f4", `"+Infinity"`, "0000807f"},
		{"<f4", `1e39`, "0000807f"},
		{"<f4", `"1.5"`, "0000c03f"},
		{">f4", `"0x7f800002"`, "0200807f"},
		{"<f2", `"0b0111110000000001"`, "017c"},
		{"bfloat16", `"NaN"`, "c07f"},
		{"float8_e4m3", `"NaN"`, "7c"},
		{"float8_e5m2fnuz", `"NaN"`, "80"},
		// Ties go to even; a hair past a tie does not, though a float64 cannot hold the difference.
		{"<f4", `1.000000059604644775390625`, "0000803f"},
		{"<f4", `1.0000000596046447753906250001`, "0100803f"},
		{"<f2", `1.00048828125`, "003c"},
		{"<f2", `1.000488281250000000000001`, "013c"},
		{"<f2", `1.001464843749999999999999`, "013c"},
		{"<c8", `["0x7f800001",1.0]`, "0100807f0000803f"},
		{"<c8", `1`, "0000803f00000000"},
		{"<c8", `{"im":1.0,"re":0.0}`, "000000000000803f"},
		{"|S3", `"YWI="`, "616200"},
		{"|S3", `"n/a"`, "6e2f61"},
		{"|S3", `0`, "000000"},
		{"|V2", `[1,255]`, "01ff"},
		{">U2", `"é"`, "e900000000000000"},
		{"<U1", `"abc"`, "61000000"},
		{"<U1", `0`, "00000000"},
		{"|O", `0`, ""},
		{"|O", `"é"`, "c3a9"},
		{"bytes", `"AP8="`, "00ff"},
		{mixed, `"AAFoaQ=="`, "01006869"},
		{mixed, `{"b":"aGk=","a":1}`, "01006869"},
		{mixed, `0`, "00000000"},
	} {
		parsed := typeOf(t, c.spelling)
		item, err := parsed.ParseFill(value(t, c.fill))
		if err != nil || hex.EncodeToString(item) != c.want {
			t.Errorf("%s as %s is %x, %v; want %s", c.fill, c.spelling, item, err, c.want)
			continue
		}
		written := jsondoc.Marshal(parsed.FillV3(item))
		if again, err := parsed.WithEndian(false).ParseFill(value(t, string(written))); err != nil || !bytes.Equal(again, item) {
			t.Errorf("%s as %s is written %s, which reads as %x, %v", c.fill, c.spelling, written, again, err)
		}
	}
}

func TestParseFillRefusesWhatIsNoValueOfTheType(t *testing.T) {
	for _, c := range [][2]string{
		{"|b1", `2`}, {"|u1", `256`}, {"|u1", `-1`}, {"|i1", `128`}, {"int4", `8`}, {"<i4", `1.5`}, {"<i4", `"NaN"`},
		{"<f4", `"none"`}, {"<f8", `"0x7fc00000"`}, {"<f4", `[1]`}, {"float4_e2m1fn", `"NaN"`}, {"float8_e4m3fn", `"Infinity"`},
		{"<c8", `[1,2,3]`}, {"|S1", `"YWI="`}, {"|V2", `[256]`}, {"<U1", `{"a":1}`}, {`[["a","<i2"]]`, `{"b":1}`},
	} {
		if item, err := typeOf(t, c[0]).ParseFill(value(t, c[1])); err == nil {
			t.Errorf("%s as %s is %x", c[1], c[0], item)
		}
	}
}
