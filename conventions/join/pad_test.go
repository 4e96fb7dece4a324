package join

import (
	"encoding/hex"
	"testing"

	"github.com/zarrfs/zarrfs/zarrcore/dtype"
)

func TestPadValueIsExactOrRefused(t *testing.T) {
	const refused = "refused"
	for _, c := range []struct{ descr, text, want string }{
		{"<i2", "-999", "19fc"},
		{"<i2", "1e3", "e803"},
		{"<i2", "32768", refused},
		{"<i2", "1.5", refused},
		{"<i2", "nan", refused},
		{"<i2", "null", refused},
		{"<i8", "9007199254740993", "0100000000002000"},
		{"<u8", "18446744073709551615", "ffffffffffffffff"},
		{"<f4", "nan", "0000c07f"},
		{"<f4", "-inf", "000080ff"},
		{"<f4", "-0.0", "00000080"},
		{"<f4", "0e5", "00000000"},
		{"<f4", "0.1", "cdcccc3d"},
		{"<f4", "0x7f800001", "0100807f"},
		{"<f4", "1e39", refused},
		{"<f4", "1e-60", refused},
		{"<f8", "1e999", refused},
		{"<f2", "-99999", refused},
		{"<c8", "[1, 2]", "0000803f00000040"},
		{"<c8", "1e39", refused},
		{"<M8[s]", "NaT", "0000000000000080"},
		{"|b1", "true", "01"},
		{"|S4", "none", "6e6f6e65"},
		{"|S2", "none", refused},
		{"<U1", "0", "30000000"},
		{"<U1", "-1", refused},
		{"|O", "0", "30"},
	} {
		typ, err := dtype.ParseV2(c.descr)
		if err != nil {
			t.Fatal(err)
		}
		item, err := parsePadValue(c.text, typ)
		got := hex.EncodeToString(item)
		if err != nil {
			got = refused
		}
		if got != c.want {
			t.Errorf("%s as %s: got %s (%v), want %s", c.text, c.descr, got, err, c.want)
		}
	}
}
