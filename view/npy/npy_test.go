package npy

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/zarrfs/zarrfs/view/dataset"
	"github.com/zarrfs/zarrfs/view/layout"
	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/dtype"
	"github.com/zarrfs/zarrfs/zarrcore/meta"
)

// split checks the framing of a file and returns its parts.
func split(t *testing.T, file []byte) (version byte, text string, data []byte) {
	t.Helper()
	start, length := 10, int(binary.LittleEndian.Uint16(file[8:]))
	if version = file[6]; version > 1 {
		start, length = 12, int(binary.LittleEndian.Uint32(file[8:]))
	}
	end := start + length
	if !bytes.HasPrefix(file, []byte("\x93NUMPY")) || end%64 != 0 || file[end-1] != '\n' {
		t.Fatalf("malformed header %.200q", file)
	}
	return version, strings.TrimRight(string(file[start:end]), " \n"), file[end:]
}

func TestHeader(t *testing.T) {
	long := strings.Repeat("x", 1<<16)
	for _, c := range []struct {
		descr   any
		version byte
		want    string
	}{
		{"<f4", 1, `'<f4'`},
		{[]any{[]any{"a", "<i2", []int64{2}}, []any{"b", []any{[]any{"c", "|b1"}}}}, 1, `[('a', '<i2', (2,)), ('b', [('c', '|b1')])]`},
		{[]any{[]any{"it's\\\n\"", "<i2"}}, 1, `[('it\'s\\\n\"', '<i2')]`},
		{[]any{[]any{long, "<i2"}}, 2, `[('` + long + `', '<i2')]`},
		{[]any{[]any{"温度", "<i2"}}, 3, `[('温度', '<i2')]`},
	} {
		version, text, rest := split(t, header(c.descr, []int64{3}, false))
		if want := "{'descr': " + c.want + ", 'fortran_order': False, 'shape': (3,), }"; version != c.version || text != want || len(rest) > 0 {
			t.Errorf("version %d, %.200s; want version %d, %.200s", version, text, c.version, want)
		}
	}
}

func description(typeName string) meta.Description {
	t := dtype.Named(typeName)
	return meta.Description{Shape: []int64{2, 3}, ChunkShape: []int64{2, 3}, Type: t, Fill: t.Zero(), Dimensions: make([]string, 2)}
}

func TestBuildWidensAndOrders(t *testing.T) {
	array := zarrcore.FromBytes(description("int4"), []byte{1, 2, 3, 4, 5, 0x0f})
	c := dataset.Context{Reading: zarrcore.NewReading(t.Context())}
	for columnMajor, want := range map[bool]string{
		false: "{'descr': '|i1', 'fortran_order': False, 'shape': (2, 3), } 0102030405ff",
		true:  "{'descr': '|i1', 'fortran_order': True, 'shape': (2, 3), } 0104020503ff",
	} {
		l, err := Build(c, dataset.Variable{Array: array}, columnMajor)
		if err != nil {
			t.Fatal(err)
		}
		file := make([]byte, l.Size())
		if err := layout.ReadAt(c.Reading, l, file, 0); err != nil {
			t.Fatal(err)
		}
		if _, text, data := split(t, file); fmt.Sprintf("%s %x", text, data) != want {
			t.Errorf("got %s %x, want %s", text, data, want)
		}
	}
}

func TestStringsDoNotFit(t *testing.T) {
	d := description("string")
	_, err := Build(dataset.Context{}, dataset.Variable{Array: zarrcore.FromStrings(d, make([]string, 6))}, false)
	if Fits(&d) || !errors.Is(err, layout.ErrUnfit) {
		t.Errorf("Fits is %t, and Build gives %v", Fits(&d), err)
	}
}
