package jsondoc

import (
	"fmt"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"
)

// FuzzScanner holds a stream to a document in memory, and Raw to Value: Shallow relies on their agreeing.
func FuzzScanner(f *testing.F) {
	for _, text := range []string{
		"{\"a\": [1, -2.5e3, \"\\u00e9\\n\", null, NaN],\n \"b\": {}}", "[1,\n 2,\n 01]", `["\x"]`, `{"a" 1}`, `[tru]`, `[1]]`, `-"a"`, `[1"a"]`,
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		want, wantErr := Parse([]byte(text))
		if decoded, _ := Decode([]byte(text)); string(decoded) != text || strings.TrimSpace(text) == "" {
			t.Skip()
		}
		stream := NewScanner(iotest.OneByteReader(strings.NewReader(text)))
		source := string(stream.Raw())
		place := func(err error) string { return strings.Split(fmt.Sprint(err), ", found")[0] }
		if err := stream.End(); place(err) != place(wantErr) {
			t.Fatalf("got %v, want %v", err, wantErr)
		}
		if got, _ := Parse([]byte(source)); wantErr == nil && !reflect.DeepEqual(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}

func TestAStreamKeepsLittleOfWhatItHasPassed(t *testing.T) {
	s := NewScanner(strings.NewReader("[" + strings.Repeat("{\"a\": \"some text\"},\n", 100_000) + "  ?]"))
	s.List(func() { s.Raw() })
	if err := s.End(); err == nil || !strings.Contains(err.Error(), "line 100001, column 3") || cap(s.window) > 8*readBytes {
		t.Errorf("got %v, with a window of %d bytes", err, cap(s.window))
	}
}

func manyNumbers() string { return "[" + strings.Repeat("123456, ", 100_000) + "7]" }

func TestShallowKeepsLargeMembersSmall(t *testing.T) {
	text := `{"units": "m", "few": [1, 2], "many": ` + manyNumbers() + `, "nested": {"many": ` + manyNumbers() + `}}`
	want := mustParse(t, text).(Object)
	got := Scan([]byte(text)).Shallow().(Object)
	if size := Footprint(got); size < int64(len(text)) || size > int64(len(text))*11/10 {
		t.Errorf("%d bytes of text take %d", len(text), size)
	}
	for name, value := range got.All() {
		if !reflect.DeepEqual(value, want.Value(name)) || !reflect.DeepEqual(got.Value(name), value) {
			t.Errorf("%s differs", name)
		}
	}
	if !Equal(got, want) || !Equal(want, got) || string(Indent(got)) != string(Indent(want)) || len(Items(got[2].Value)) != 100_001 {
		t.Error("the object does not stand for the parsed one")
	}
	other := Scan([]byte(strings.Replace(text, "7]", "8]", 1))).Shallow()
	if Equal(got, other) {
		t.Error("different lists are equal")
	}
}

func TestFootprintIsWhatTheHeapHolds(t *testing.T) {
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	for _, text := range []string{manyNumbers(), "[" + strings.Repeat(`{"name": "a well", "at": [1, 2], "on": true},`, 20_000) + "0]"} {
		before := heap()
		value := mustParse(t, text)
		held := heap() - before
		if size := Footprint(value); size < held*3/4 || size > held*5/4 {
			t.Errorf("%.20s: the footprint is %d, and the heap holds %d", text, size, held)
		}
		runtime.KeepAlive(text)
	}
}
