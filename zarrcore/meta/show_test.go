package meta

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
)

const named = `"_ARRAY_DIMENSIONS":["y","x"]`

func markerOf(a *Array) string {
	if !a.HasMarker {
		return "none"
	}
	return hex.EncodeToString(a.Marker)
}

func TestMarkerAttribute(t *testing.T) {
	for _, c := range []struct{ dataType, attribute, want string }{
		{"int16", `-99`, "9dff"},
		{"int16", `[-99.0]`, "9dff"},
		{"bool", `true`, "01"},
		{"float32", `"AAAAAAAA+H8="`, "0000c07f"},
		{"float32", `"AAAAQAAA8H8="`, "0200807f"},
		{"float32", `"AAAAAAAA+D8="`, "0000c03f"},
		{"float32", `1.5`, "0000c03f"},
		{"float32", `NaN`, "0000c07f"},
		{"complex64", `["AAAAAAAA+D8=","AAAAAAAA+H8="]`, "0000c03f0000c07f"},
		{"|S2", `"YQ=="`, "6100"},
		{"<U1", `"a"`, "61000000"},
		{"int16", `99999`, "none"},
		{"uint16", `-1`, "none"},
		{"int16", `NaN`, "none"},
		{"int16", `null`, "none"},
		{"int16", `true`, "none"},
		{"float32", `1e300`, "none"},
		{"float32", `"missing"`, "none"},
		{"<U1", `"ab"`, "none"},
		{"<U1", `0`, "none"},
	} {
		a := readable(t, nodeV3(t, `"data_type":"`+c.dataType+`","attributes":{"_FillValue":`+c.attribute+`}`))
		if _, ordinary := a.Attributes.Get("_FillValue"); markerOf(a) != c.want || ordinary == a.HasMarker {
			t.Errorf("%s on %s: marker %s, attributes %v", c.attribute, c.dataType, markerOf(a), a.Attributes)
		}
		if shown := reread(t, a); markerOf(shown) != c.want {
			t.Errorf("%s on %s is shown as %s", c.attribute, c.dataType, a.ShowV3())
		}
	}
}

func TestFillValueOfV2IsTheMarkerOnlyBesideDimensionNames(t *testing.T) {
	for _, c := range []struct{ fill, attributes, want string }{
		{`7`, named, "0700"},
		{`7`, ``, "none"},
		{`null`, named, "none"},
		{`7`, named + `,"_FillValue":8`, "0700"},
		{`null`, named + `,"_FillValue":8`, "0800"},
	} {
		if got := markerOf(readable(t, nodeV2(t, `"fill_value":`+c.fill, c.attributes))); got != c.want {
			t.Errorf("%s with %s: marker %s, want %s", c.fill, c.attributes, got, c.want)
		}
	}
}

func reread(t *testing.T, a *Array) *Array {
	t.Helper()
	node, err := ParseV3(a.ShowV3())
	if err != nil {
		t.Fatal(err)
	}
	return readable(t, node)
}

func TestShowV3(t *testing.T) {
	a := readable(t, nodeV2(t, `"dtype":">f4","order":"F","fill_value":"0x7f800002","compressor":{"id":"zlib"}`, `"_ARRAY_DIMENSIONS":["y",null],"units":"K"`))
	var got bytes.Buffer
	if err := json.Compact(&got, a.ShowV3()); err != nil {
		t.Fatal(err)
	}
	want := `{"zarr_format":3,"node_type":"array","shape":[5,7],"data_type":"float32","fill_value":"0x7f800002",` + regular(`[2,4]`) +
		`,"chunk_key_encoding":{"name":"default","configuration":{"separator":"/"}},"codecs":[` + bytesCodec +
		`],"dimension_names":["y",null],"attributes":{"units":"K","_FillValue":"AAAAQAAA8H8="}}`
	if got.String() != want {
		t.Errorf("got  %s\nwant %s", &got, want)
	}
}

func TestShowV2InventsNoMarker(t *testing.T) {
	const names = `"dimension_names":["y","x"],`
	for members, want := range map[string]string{
		names + `"fill_value":7`:                `[null,{` + named + `}]`,
		names + `"attributes":{"_FillValue":8}`: `[8,{` + named + `,"_FillValue":8}]`,
		`"fill_value":7`:                        `[7,{}]`,
		`"fill_value":null`:                     `[null,{}]`,
		`"attributes":{"_FillValue":8}`:         `[0,{"_FillValue":8}]`,
		`"dimension_names":["y",null]`:          `[null,{"_ARRAY_DIMENSIONS":["y","dim1_7"]}]`,
	} {
		zarray, zattrs, err := readable(t, nodeV3(t, members)).ShowV2()
		if err != nil {
			t.Fatal(err)
		}
		document, _ := jsondoc.ParseObject(zarray)
		attributes, _ := jsondoc.ParseObject(zattrs)
		if got := string(jsondoc.Marshal([]any{document.Value("fill_value"), attributes})); got != want {
			t.Errorf("%s is shown as %s, want %s", members, got, want)
		}
	}
	if _, _, err := readable(t, nodeV3(t, `"data_type":"complex_bfloat16"`)).ShowV2(); err == nil || !strings.Contains(err.Error(), "--zarr-format 3") {
		t.Errorf("a type that v2 lacks gives %v", err)
	}
}

// FuzzMetadata checks that no document crashes a parser, and that what is shown for an array describes that array.
func FuzzMetadata(f *testing.F) {
	attributes := []byte(`{` + named + `,"_FillValue":"AAAAAAAA+H8=","_nczarr_attr":{"types":{"a":"<f4"}}}`)
	for _, document := range [][]byte{
		changed(plainV2, `"dtype":[["a",">i2",[2]],["b",[["c","<U2"],["d","<M8[10s]"]]]],"fill_value":"AAE="`),
		changed(plainV2, `"dtype":"<f4","fill_value":NaN,"order":"F","filters":[{"id":"delta","dtype":"<f4"}],"compressor":{"id":"blosc"}`),
		changed(plainV2, `"dtype":"|O","filters":[{"id":"vlen-utf8"}],"fill_value":"x"`),
		changed(plainV3, `"data_type":"complex_float8_e4m3","fill_value":["0x7d",0.1],"dimension_names":["y",null]`),
		changed(plainV3, regular(`[[1,[2,2]],4]`)+`,"codecs":[`+sharded(`[2,2]`, sharded(`[1,2]`, bytesCodec+`,"zstd"`))+`]`),
		[]byte(`{"node_type":"group","metadata":{"a/.zgroup":{}},"consolidated_metadata":{"metadata":{"a":{}}}}`),
	} {
		f.Add(document, attributes)
	}
	f.Fuzz(func(t *testing.T, document, zattrs []byte) {
		_, _ = ParseConsolidatedV2(document)
		_, _ = ParseV2Group(document, zattrs)
		v2, _ := ParseV2Array(document, zattrs)
		v3, _ := ParseV3(document)
		for _, node := range []*Node{v2, v3} {
			if node != nil && node.Array != nil && node.Array.Type.Size < 1<<12 {
				checkShown(t, node.Array)
			}
		}
	})
}

func checkShown(t *testing.T, a *Array) {
	t.Helper()
	shown, err := ParseV3(a.ShowV3())
	if err != nil {
		t.Fatal(err)
	}
	if b := shown.Array; b != nil {
		sameFill := bytes.Equal(b.Fill, a.Fill) || jsondoc.Equal(b.Type.FillV3(b.Fill), a.Type.FillV3(a.Fill))
		if !sameFill || b.Type.Size != a.Type.Size || !slices.Equal(b.Shape, a.Shape) || !slices.Equal(b.ChunkShape, a.ChunkShape) {
			t.Fatalf("%+v is shown as %+v", a.Description, b.Description)
		}
	} else if !strings.Contains(shown.Err.Error(), "limit") {
		t.Fatalf("%s: %v", a.ShowV3(), shown.Err)
	}
	if zarray, zattrs, err := a.ShowV2(); err == nil {
		if _, err := ParseV2Array(zarray, zattrs); err != nil {
			t.Fatal(err)
		}
	}
}
