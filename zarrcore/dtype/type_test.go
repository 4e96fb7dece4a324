package dtype

import (
	"fmt"
	"strings"
	"testing"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
)

func value(t *testing.T, text string) any {
	t.Helper()
	v, err := jsondoc.Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return v
}

// typeOf reads a v2 spelling, which needs no quotes unless it is a list.
func typeOf(t *testing.T, text string) Type {
	t.Helper()
	var v any = text
	if strings.HasPrefix(text, "[") {
		v = value(t, text)
	}
	parsed, err := ParseV2(v)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func TestNamesInBothVersions(t *testing.T) {
	for _, c := range []struct {
		given, v2, v3 string
		size          int
	}{
		{"|b1", `"|b1"`, `"bool"`, 1},
		{">i1", `"|i1"`, `"int8"`, 1},
		{">u8", `"<u8"`, `"uint64"`, 8},
		{"int32", `"<i4"`, `"int32"`, 4},
		{"f2", `"<f2"`, `"float16"`, 2},
		{">c16", `"<c16"`, `"complex128"`, 16},
		{"complex_float32", `"<c8"`, `"complex64"`, 8},
		{"bfloat16", `"bfloat16"`, `"bfloat16"`, 2},
		{"int4", `"int4"`, `"int4"`, 1},
		{"|O", `"|O"`, `"string"`, 8},
		{">S1", `"|S1"`, `{"name":"null_terminated_bytes","configuration":{"length_bytes":1}}`, 1},
		{">U3", `"<U3"`, `{"name":"fixed_length_utf32","configuration":{"length_bytes":12}}`, 12},
		{"|V3", `"|V3"`, `{"name":"raw_bytes","configuration":{"length_bytes":3}}`, 3},
		{"<M8[10μs]", `"<M8[10us]"`, `{"name":"numpy.datetime64","configuration":{"unit":"us","scale_factor":10}}`, 8},
		{"<m8", `"<m8"`, `{"name":"numpy.timedelta64","configuration":{"unit":"generic","scale_factor":1}}`, 8},
		{
			`[[["title","a"],">i2"],["","|b1"]]`, `[["a","<i2"],["f1","|b1"]]`,
			`{"name":"structured","configuration":{"fields":[["a","int16"],["f1","bool"]]}}`, 3,
		},
	} {
		parsed := typeOf(t, c.given)
		if v2, v3 := jsondoc.Marshal(parsed.V2()), jsondoc.Marshal(parsed.V3()); string(v2) != c.v2 || string(v3) != c.v3 || parsed.Size != c.size {
			t.Errorf("%s is %s and %s, of %d bytes", c.given, v2, v3, parsed.Size)
		}
		if again, err := ParseV3(value(t, c.v3)); err != nil || !again.Equal(parsed.WithEndian(false)) {
			t.Errorf("%s reads as %v, %v", c.v3, again, err)
		}
	}
}

func TestOtherV3Names(t *testing.T) {
	for v3, v2 := range map[string]string{
		`"r24"`:                   "|V3",
		`{"name":"float32"}`:      "<f4",
		`"variable_length_bytes"`: "bytes",
		`{"name":"struct","configuration":{"fields":[{"name":"a","data_type":"int16"}]}}`: `[["a","<i2"]]`,
	} {
		if parsed, err := ParseV3(value(t, v3)); err != nil || !parsed.Equal(typeOf(t, v2)) {
			t.Errorf("%s reads as %v, %v", v3, parsed, err)
		}
	}
}

func TestStructIsWrittenAsItWasRead(t *testing.T) {
	const given = `[{"name":"struct","configuration":{"fields":[{"name":"a","data_type":"float32"}]}},{"a":"0x7f800002"}]`
	parts := jsondoc.Items(value(t, given))
	parsed, err := ParseV3(parts[0])
	if err != nil {
		t.Fatal(err)
	}
	fill, err := parsed.ParseFill(parts[1])
	if got := jsondoc.Marshal([]any{parsed.V3(), parsed.FillV3(fill)}); err != nil || string(got) != given {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestRefusedTypes(t *testing.T) {
	for text, want := range map[string]string{
		`"<f16"`:                                "long double",
		`"<i3"`:                                 "not a type",
		`"|S0"`:                                 "at least one byte",
		`"<U9999999999"`:                        "64 MiB",
		`"<M8[fortnight]"`:                      "unit of time",
		`[]`:                                    "at least one field",
		`[["a","|O"]]`:                          "variable length",
		`[["a","<i2"],["a","<i2"]]`:             "two fields",
		`[["a","<i8",[4611686018427387904,4]]]`: "64 MiB",
	} {
		if _, err := ParseV2(value(t, text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %q", text, err, want)
		}
	}
	for _, text := range []string{`"r12"`, `">f4"`, `{"name":"optional"}`, `{"name":"fixed_length_utf32","configuration":{"length_bytes":6}}`} {
		if parsed, err := ParseV3(value(t, text)); err == nil {
			t.Errorf("%s reads as %v", text, parsed)
		}
	}
}

func TestSwaps(t *testing.T) {
	for text, want := range map[string]string{
		"<f8": "[]",
		">S4": "[]",
		">c8": "[{0 4 2}]",
		">U3": "[{0 4 3}]",
		`[["a",">i2"],["b",">u2",[2]],["c","<f4"],["d",">f8"]]`: "[{0 2 3} {10 8 1}]",
		`[["a",[["x","|u1"],["y",">i2"]],[2]]]`:                 "[{1 2 1} {4 2 1}]",
	} {
		parsed := typeOf(t, text)
		if little := parsed.WithEndian(false).Swaps(); len(little) > 0 {
			t.Errorf("%s still has the swaps %v when little-endian", text, little)
		}
		if got := fmt.Sprint(parsed.Swaps()); got != want {
			t.Errorf("%s has the swaps %s, want %s", text, got, want)
		}
	}
}
