package netcdf

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"go.uber.org/zap"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/view/dataset"
	"github.com/zarrfs/zarrfs/view/layout"
	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/dtype"
	"github.com/zarrfs/zarrfs/zarrcore/meta"
)

func testContext(t testing.TB, limit int64) dataset.Context {
	return dataset.Context{Reading: zarrcore.NewReading(t.Context()), Limit: limit, Log: zap.NewNop()}
}

func vector(typeName, dimension string, length int64) meta.Description {
	d := meta.Description{Shape: []int64{length}, ChunkShape: []int64{length}, Type: dtype.Named(typeName), Dimensions: []string{dimension}}
	if !d.Type.Variable() {
		d.Fill = make([]byte, d.Type.Size)
	}
	return d
}

func parse(t *testing.T, document string) jsondoc.Object {
	t.Helper()
	object, err := jsondoc.ParseObject([]byte(document))
	if err != nil {
		t.Fatal(err)
	}
	return object
}

func TestNamesAreLegalAndDistinct(t *testing.T) {
	long := strings.Repeat("é", 200)
	got := nameSet{}.giveAll([]string{"a/b", "a_b", "", "2 m (°C)", ".x ", "a\x00b", "_nc4_non_coord_x", long, long + "x"})
	want := []string{"a_b_1", "a_b", "_", "2 m (°C)", "_.x _", "a_b_2", "__nc4_non_coord_x", long[:220], long[:220] + "_1"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAttributeTypes(t *testing.T) {
	for _, c := range []struct {
		variable   string
		packed     bool
		name, json string
		want       string
	}{
		{"int16", false, "n", `[1, -2147483648]`, "int32"},
		{"int16", false, "n", `[2147483648]`, "int64"},
		{"int16", false, "n", `[18446744073709551615]`, "uint64"},
		{"int16", false, "n", `[1, 2.0]`, "float64"},
		{"int16", false, "n", `[9007199254740993, 0.5]`, ""},
		{"int16", true, "add_offset", `[0]`, "float64"},
		{"int16", false, "valid_range", `[0.0, 100.0]`, "int16"},
		{"int16", true, "valid_range", `[0.0, 100.0]`, "float64"},
		{"int16", true, "missing_value", `[-999.0]`, "int16"},
		{"uint8", false, "valid_max", `[256]`, "int32"},
		{"float32", false, "missing_value", `[1.0000000200408773e+20, NaN]`, "float32"},
		{"float32", false, "valid_min", `[0.1]`, "float64"},
	} {
		number := dtype.Named(c.variable)
		numbers, _ := all[jsondoc.Number](parse(t, `{"v":`+c.json+`}`).List("v"))
		if got, _, _ := (owner{number: &number, packed: c.packed}).exactNumbers(c.name, numbers); got.Name != c.want {
			t.Errorf("%v is shown as %q", c, got.Name)
		}
	}
}

func TestTextPastTheBudgetIsNamedAndLeftOut(t *testing.T) {
	text := func(name, value string) dataset.Variable {
		return dataset.NewVariable(name, zarrcore.FromStrings(vector("string", "n", 10), slices.Repeat([]string{value}, 10)), nil)
	}
	c := testContext(t, 1000)
	file, err := Build(c, &dataset.Group{
		Variables: []dataset.Variable{text("first", "kept"), text("second", strings.Repeat("lost", 15))},
		Groups:    []*dataset.Group{{Name: "g", Skipped: []dataset.Skipped{{Name: "odd", Reason: "unknown codec"}}}},
	})
	if err != nil {
		t.Fatal(err)
	}
	content := make([]byte, file.Size())
	if err := layout.ReadAt(c.Reading, file, content, 0); err != nil {
		t.Fatal(err)
	}
	for part, want := range map[string]int{"kept": 10, "lost": 0, "second: " + string(errTooMuchText) + "\ng/odd: unknown codec": 1} {
		if got := bytes.Count(content, []byte(part)); got != want {
			t.Errorf("%q occurs %d times, want %d", part, got, want)
		}
	}
}

func BenchmarkBuildThousandVariables(b *testing.B) {
	g := &dataset.Group{}
	for i := range 1000 {
		d := vector("float32", "time", 100)
		d.Attributes = jsondoc.Object{{Name: "units", Value: "K"}, {Name: "valid_min", Value: jsondoc.Number("0.5")}}
		g.Variables = append(g.Variables, dataset.NewVariable(fmt.Sprint("v", i), zarrcore.FromBytes(d, make([]byte, 400)), nil))
	}
	for b.Loop() {
		if _, err := Build(testContext(b, 0), g); err != nil {
			b.Fatal(err)
		}
	}
}
