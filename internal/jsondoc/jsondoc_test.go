package jsondoc

import (
	"encoding/json"
	"math"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func mustParse(t *testing.T, text string) any {
	t.Helper()
	value, err := Parse([]byte(text))
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return value
}

func TestParseKeepsOrderAndDigits(t *testing.T) {
	for text, want := range map[string]string{
		` {"b": 1.50, "a": [-9223372036854775808, 1e400]} `: `{"b":1.50,"a":[-9223372036854775808,1e400]}`,
		`[NaN, Infinity, -Infinity, nan, -inf, "NaN"]`:      `[NaN,Infinity,-Infinity,NaN,-Infinity,"NaN"]`,
		`{"a": 1, "b": 2, "a": 3}`:                          `{"a":3,"b":2}`,
		`"\u00e9\ud83d\ude00\/\"\\\u0001"`:                  `"é😀/\"\\\u0001"`,
		"[\"two\nlines\", \"a\\\"\tb\"]":                    `["two\nlines","a\"\tb"]`,
		"[true,\r\nfalse,\tnull,{},[]]":                     `[true,false,null,{},[]]`,
	} {
		if got := string(Marshal(mustParse(t, text))); got != want {
			t.Errorf("%s gives %s, want %s", text, got, want)
		}
	}
}

func TestParseReadsTextAsEditorsSaveIt(t *testing.T) {
	const text = `{"units":"°C"}`
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	for _, saved := range []string{"\ufeff" + text + "\r\n", utf16} {
		if got := string(Marshal(mustParse(t, saved))); got != text {
			t.Errorf("%q gives %s", saved, got)
		}
	}
}

func TestParseSaysWhereADocumentIsWrong(t *testing.T) {
	for text, want := range map[string]string{
		" \n":                     "empty",
		"{\n  \"a\": 1,\n}":       "line 3, column 1: expected a name",
		`{"a" 1}`:                 "expected ':'",
		`{"a": 01}`:               "column 7: expected a value",
		`[1 2]`:                   "expected ',' or ']'",
		`[1,`:                     "found the end",
		`"a\`:                     "closing quote",
		`"\x"`:                    "valid escapes",
		`{} {}`:                   "expected the end",
		strings.Repeat("[", 5000): "levels of nesting",
	} {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: %v, want %q", text, err, want)
		}
	}
	if _, err := ParseObject([]byte("[1]")); err == nil {
		t.Error("a list passed for an object")
	}
}

func TestIndent(t *testing.T) {
	got := Indent(Object{{"shape", []int64{2, 3}}, {"names", []string{"y"}}, {"list", []any{Object{{"n", 1}}}}, {"none", Object(nil)}})
	const want = `{
  "shape": [2, 3],
  "names": ["y"],
  "list": [
    {
      "n": 1
    }
  ],
  "none": {}
}
`
	if string(got) != want {
		t.Errorf("got\n%s", got)
	}
}

func TestInt(t *testing.T) {
	for v, want := range map[any]int64{
		Number("4"): 4, Number("4.0"): 4, "4": 4, Number("1e+05"): 100000, Number("9223372036854775807.0"): math.MaxInt64,
	} {
		if got, ok := Int(v); !ok || got != want {
			t.Errorf("Int(%v) = %d, %t", v, got, ok)
		}
	}
	for _, v := range []any{nil, true, "", "four", "0x10", "1_0", Number("4.5"), NaN, Number("9223372036854775808"), Number("1e999999999")} {
		if got, ok := Int(v); ok {
			t.Errorf("Int(%v) = %d", v, got)
		}
	}
}

func TestEqual(t *testing.T) {
	for _, c := range []struct {
		a, b string
		want bool
	}{
		{`{"a":1,"b":[NaN]}`, `{"b":[NaN],"a":1.0}`, true},
		{`0.1`, `0.10000000000000001`, true},
		{`9007199254740993`, `9007199254740992`, false},
		{`1`, `"1"`, false},
		{`{"a":null}`, `{"b":null}`, false},
		{`null`, `[]`, false},
	} {
		if got := Equal(mustParse(t, c.a), mustParse(t, c.b)); got != c.want {
			t.Errorf("Equal(%s, %s) = %t", c.a, c.b, got)
		}
	}
}

func TestWithAndWithoutCopy(t *testing.T) {
	original := Object{{"a", 1}, {"b", 2}}
	changed := original.With("a", 3).With("c", 4).Without("b")
	if got := string(Marshal([]any{original, changed})); got != `[{"a":1,"b":2},{"a":3,"c":4}]` {
		t.Error(got)
	}
}

func TestExtension(t *testing.T) {
	for _, text := range []string{`"x"`, `{"name":"x"}`, `{"name":"x","configuration":null}`, `{"name":"x","configuration":[]}`} {
		if name, configuration, err := Extension(mustParse(t, text)); name != "x" || len(configuration) != 0 || err != nil {
			t.Errorf("%s gives %q, %v, %v", text, name, configuration, err)
		}
	}
	for _, text := range []string{`null`, `{"id":"x"}`, `{"name":"x","configuration":3}`} {
		if _, _, err := Extension(mustParse(t, text)); err == nil {
			t.Errorf("%s was accepted", text)
		}
	}
}

// FuzzParse holds the parser to the standard library on strict JSON, and to its own writer on the rest.
func FuzzParse(f *testing.F) {
	f.Add([]byte(`{"a":[1,-2.5e3,"\u00e9\n",null,true],"b":{}}`))
	f.Add([]byte("\ufeff[NaN, -Infinity]"))
	f.Fuzz(func(t *testing.T, data []byte) {
		var strict, again any
		value, err := Parse(data)
		if err != nil {
			if json.Valid(data) && len(data) < maxDepth {
				t.Fatal(err)
			}
			return
		}
		if reread, err := Parse(Indent(value)); err != nil || !Equal(value, reread) {
			t.Fatalf("%s does not read back: %v", Indent(value), err)
		}
		if strings.ToValidUTF8(string(data), "") == string(data) && json.Unmarshal(data, &strict) == nil {
			if err := json.Unmarshal(Marshal(value), &again); err != nil || !reflect.DeepEqual(strict, again) {
				t.Fatalf("got %v, want %v (%v)", again, strict, err)
			}
		}
	})
}
