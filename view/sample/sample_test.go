package sample

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"regexp"
	"strconv"
	"testing"

	"github.com/zarrfs/zarrfs/zarrcore/dtype"
	"github.com/zarrfs/zarrfs/zarrcore/meta"
)

func TestFloatsReadBackExactly(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 50_000 {
		item := le.AppendUint64(nil, random.Uint64())
		for name, want := range map[string]float64{"float32": readFloat32(item), "float64": readFloat64(item)} {
			text := string(Numbers[name].Append(nil, item))
			got, err := strconv.ParseFloat(text, 64)
			same := math.Float64bits(got) == math.Float64bits(want) || math.IsNaN(got) && math.IsNaN(want)
			if err != nil || !same {
				t.Fatalf("%s %x is written %s", name, want, text)
			}
		}
	}
}

func TestMarkerOfEachKind(t *testing.T) {
	for _, c := range []struct{ dataType, item, want string }{
		{"bool", "\x01", "1"},
		{"int8", "\x80", "-128"},
		{"uint64", "\xff\xff\xff\xff\xff\xff\xff\xff", "18446744073709551615"},
		{"float16", "\x00\xfc", "-Inf"},
		{"float32", "\x00\x00\x00\x80", "-0.0"},
		{"complex64", "\x00\x00\xc0\x3f\x00\x00\xc0\xff", "1.5+NaNj"},
		{"complex64", "\x00\x00\x80\x7f\x00\x00\x00\x80", "Inf-0.0j"},
	} {
		d := &meta.Description{Type: dtype.Named(c.dataType), Marker: []byte(c.item), HasMarker: true}
		if got := Marker(d); got != c.want {
			t.Errorf("%s %x: got %q, want %q", c.dataType, c.item, got, c.want)
		}
	}
}

func TestEncodeWidensInSteps(t *testing.T) {
	int4, err := dtype.ParseV3("int4")
	if err != nil {
		t.Fatal(err)
	}
	e, ok := Encode(int4, map[string]bool{"int16": true, "uint8": true})
	if got := e.Item([]byte{0x0f}); !ok || e.Type.Name != "int16" || string(got) != "\xff\xff" {
		t.Errorf("the int4 -1 became %s %x", e.Type, got)
	}
	if e, ok := Encode(dtype.Named("int32"), map[string]bool{"float32": true, "int16": true}); ok {
		t.Errorf("int32 became %s", e.Type)
	}
}

func TestQuoteKeepsTextInert(t *testing.T) {
	const text = "a \"b\"\\ \n\x00images=3 é𝛼 OME>"
	quoted := Quote(text)
	var back string
	if err := json.Unmarshal([]byte(quoted), &back); err != nil || back != text {
		t.Errorf("%s reads back as %q, %v", quoted, back, err)
	}
	if !regexp.MustCompile(`^"([a-zA-Z3 ]|\\u[0-9a-f]{4})*"$`).MatchString(quoted) {
		t.Errorf("%s has characters that mean something in a header", quoted)
	}
}
