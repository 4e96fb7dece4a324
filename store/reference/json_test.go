package reference

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/store/storetest"
	"github.com/zarrfs/zarrfs/store/target"
)

// within resolves every URL to the key of its last name.
func within(s store.Store) target.Resolver {
	return func(_ context.Context, url string) (target.Object, error) {
		return target.Object{Store: s, Key: target.Redact(url[strings.LastIndexByte(url, '/')+1:])}, nil
	}
}

func openDocument(t *testing.T, document string) (store.Store, *storetest.Memory) {
	t.Helper()
	files := storetest.NewMemory()
	files.Put("digits", []byte("0123456789"))
	files.Put("refs.json", []byte(document))
	s, err := OpenJSON(t.Context(), files, "refs.json", within(files))
	if err != nil {
		t.Fatal(err)
	}
	return s, files
}

func wantContent(t *testing.T, s store.Store, key, want string) store.Info {
	t.Helper()
	got, info, err := s.Get(t.Context(), key, store.Request{})
	if err != nil || string(got) != want || info.Size != int64(len(want)) {
		t.Errorf("%s: got %q, %+v, %v; want %q", key, got, info, err, want)
	}
	if stated, err := s.Stat(t.Context(), key); err != nil || !stated.Same(info) {
		t.Errorf("%s: Stat gives %+v, %v; Get gave %+v", key, stated, err, info)
	}
	return info
}

func wantFailure(t *testing.T, s store.Store, key, reason string) {
	t.Helper()
	_, _, getErr := s.Get(t.Context(), key, store.Request{})
	_, statErr := s.Stat(t.Context(), key)
	for _, err := range []error{getErr, statErr} {
		if err == nil || errors.Is(err, store.ErrNotFound) || !strings.Contains(err.Error(), reason) {
			t.Errorf("%s: got %v; want an error about %q that is not absence", key, err, reason)
		}
	}
}

func wantListing(t *testing.T, s store.Store, folder string, want ...string) {
	t.Helper()
	if got := storetest.Names(t, s, folder); !slices.Equal(got, want) {
		t.Errorf("%q lists %q, want %q", folder, got, want)
	}
}

const everyValue = `{
	"text": "caf\u00e9 \"é\" \\",
	"base64": "base64:AQI=",
	"object": {"fill_value": NaN, "a": ["}", -Infinity]},
	"whole": ["digits"],
	"a\/range": [ "digits" , 2 , 3.0 ],
	"empty": ["digits", 0, 0],
	"twice": "first", "twice": "last"
}`

func TestEveryValueInEverySavedForm(t *testing.T) {
	utf16 := func(order unicode.Endianness) string {
		text, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(everyValue)
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	for name, document := range map[string]string{
		"version 0":           everyValue,
		"version 1":           `{"version": 1.0, "gen": [], "made": 2024, "refs": ` + everyValue + `}`,
		"templates come last": `{"refs": ` + strings.ReplaceAll(everyValue, "digits", "{{ a }}g{{b}}") + `, "templates": {"a": "di", "b": "its"}, "version": 1}`,
		"BOM and CRLF":        "\ufeff" + strings.ReplaceAll(everyValue, "\n", "\r\n") + "\r\n",
		"UTF-16LE":            utf16(unicode.LittleEndian),
		"UTF-16BE":            utf16(unicode.BigEndian),
	} {
		t.Run(name, func(t *testing.T) {
			s, _ := openDocument(t, document)
			for key, want := range map[string]string{
				"text": `café "é" \`, "base64": "\x01\x02", "object": `{"fill_value": NaN, "a": ["}", -Infinity]}`,
				"whole": "0123456789", "a/range": "234", "empty": "", "twice": "last",
			} {
				wantContent(t, s, key, want)
			}
			wantListing(t, s, "", "a/", "base64", "empty", "object", "text", "twice", "whole")
		})
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	for document, reason := range map[string]string{
		``:                                     "invalid JSON at line 1, column 1",
		`[]`:                                   "expected '{'",
		`{"a": ["f", 1`:                        "the end of the document",
		`{"a": "b"} {`:                         "expected the end",
		`{"a": "b",}`:                          "expected a name",
		"{\"a\": \"caf\xe9\"}":                 "UTF-8",
		`{"a": ["f", 1]}`:                      `key "a"`,
		`{"a": ["f", -1, 2]}`:                  "whole number",
		`{"a": ["f", 1.5, 2]}`:                 "whole number",
		`{"a": ["f", 1, 9223372036854775807]}`: "whole number",
		`{"a": [null, 1, 2]}`:                  "URL",
		`{"a": "base64:!"}`:                    "base64",
		`{"zarr_format": 3}`:                   "not kerchunk references",
		`{"version": 2, "refs": {}}`:           "version 2 is not supported",
		`{"version": 1, "gen": [{"key": "x/{{i}}"}]}`:                                  `"gen"`,
		`{"version": 1, "refs": {"a": ["{{u}}"]}}`:                                     "{{u}}",
		`{"version": 1, "refs": {"a": ["{% if x %}"]}}`:                                "{% if x %}",
		`{"version": 1, "templates": {"t": "{{k}}"}, "refs": {"a": ["{{t(k='v')}}"]}}`: "{{t(k='v')}}",
		`{"version": 1, "templates": {"t": "{{k}}"}, "refs": {"a": ["{{t}}"]}}`:        `template "t"`,
	} {
		files := storetest.NewMemory()
		files.Put("refs.json", []byte(document))
		if _, err := OpenJSON(t.Context(), files, "refs.json", within(files)); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("%s: got %v, want an error about %s", document, err, reason)
		}
	}
}

// oversized claims that every object is just past the limit.
type oversized struct{ store.Store }

func (oversized) Get(context.Context, string, store.Request) ([]byte, store.Info, error) {
	return []byte("{"), store.Info{Size: MaxFileBytes + 1, Version: "1"}, nil
}

func TestOversizedFileIsRefused(t *testing.T) {
	if _, err := OpenJSON(t.Context(), oversized{storetest.NewMemory()}, "refs.json", nil); err == nil || !strings.Contains(err.Error(), "2 GiB") {
		t.Errorf("got %v, want the limit named", err)
	}
}

func TestLostDataIsNeverAbsence(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, files := openDocument(t, `{"lost": ["https://me:secret@host/gone?sig=secret", 0, 1], "lost whole": ["gone"], "long": ["digits", 8, 3], "a": "b"}`)
		wantFailure(t, s, "lost", `"https://host/gone"`)
		wantFailure(t, s, "lost whole", "gone")
		wantFailure(t, s, "long", "too few")
		files.Delete("refs.json")
		time.Sleep(target.LocalTrust)
		wantFailure(t, s, "a", "reference file")
	})
}

func TestVersionFollowsReferenceAndTarget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, files := openDocument(t, `{"moved": ["digits", 0, 2], "kept": ["digits", 4, 2]}`)
		moved, kept := wantContent(t, s, "moved", "01"), wantContent(t, s, "kept", "45")

		files.Put("refs.json", []byte(`{"moved": ["digits", 1, `))
		time.Sleep(target.LocalTrust)
		wantFailure(t, s, "kept", "invalid JSON")

		files.Put("refs.json", []byte(`{"moved": ["digits", 1, 2], "kept": ["digits", 4, 2]}`))
		time.Sleep(target.LocalTrust)
		if wantContent(t, s, "moved", "12") == moved || wantContent(t, s, "kept", "45") != kept {
			t.Error("only the reference that moved should have a new version")
		}

		files.Put("digits", []byte("abcdefghij"))
		if _, _, err := s.Get(t.Context(), "kept", store.Request{IfVersion: kept.Version}); !errors.Is(err, store.ErrChanged) {
			t.Errorf("got %v for the version before the target changed", err)
		}
		wantContent(t, s, "kept", "ef")
	})
}

func TestRemoteFollowsTheTargets(t *testing.T) {
	for url, want := range map[string]bool{"a.nc": false, "file:///a.nc": false, "s3://bucket/a.nc": true} {
		if s, _ := openDocument(t, `{"version": 1, "templates": {"u": "`+url+`"}, "refs": {"a": ["{{u}}"]}}`); s.Remote() != want {
			t.Errorf("%s: Remote is %v", url, !want)
		}
	}
}

func manyReferences(count int) []byte {
	document := []byte(`{"version": 1, "refs": {".zgroup": "{}"`)
	for i := range count {
		document = fmt.Appendf(document, `, "temperature/%d.%d.0": ["s3://bucket/granules/%06d.nc", %d, 4096]`, i/1000, i%1000, i/1000, i*4096)
	}
	return append(document, "}}"...)
}

func TestFileOfSeveralPieces(t *testing.T) {
	s, files := openDocument(t, string(manyReferences(70_000)))
	if files.Counters.Requests.Load() < 2 {
		t.Fatal("the file fits one piece")
	}
	r, err := s.(*referenceStore).find(t.Context(), "temperature/69.999.0")
	if err != nil || r.url != "s3://bucket/granules/000069.nc" || r.offset != 69_999*4096 {
		t.Errorf("got %+v, %v", r, err)
	}
}

func FuzzJSON(f *testing.F) {
	f.Add([]byte(everyValue))
	f.Add([]byte(`{"version":1,"templates":{"u":"f"},"gen":[],"refs":{"a/0":["{{u}}",0,8]}}`))
	f.Fuzz(func(t *testing.T, document []byte) {
		whole, err := new(jsonCatalogue).parse(bytes.NewReader(document))
		bytewise, bytewiseErr := new(jsonCatalogue).parse(iotest.OneByteReader(bytes.NewReader(document)))
		if (err == nil) != (bytewiseErr == nil) {
			t.Fatalf("at once: %v; byte by byte: %v", err, bytewiseErr)
		}
		if err != nil {
			return
		}
		for key := range whole.rows.All() {
			want, _ := whole.find(key)
			if got, found := bytewise.find(key); !found || got.url != want.url || got.offset != want.offset || got.length != want.length || string(got.inline) != string(want.inline) {
				t.Errorf("%q: got %+v, want %+v", key, got, want)
			}
		}
	})
}

func BenchmarkOpenJSON(b *testing.B) {
	for _, count := range []int{100_000, 1_000_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			files := storetest.NewMemory()
			files.Put("refs.json", manyReferences(count))
			b.ReportAllocs()
			for b.Loop() {
				if _, err := OpenJSON(b.Context(), files, "refs.json", nil); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
