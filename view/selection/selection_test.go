package selection

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/zarrfs/zarrfs/conventions"
	"github.com/zarrfs/zarrfs/view/dataset"
	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/dtype"
	"github.com/zarrfs/zarrfs/zarrcore/meta"
	"github.com/zarrfs/zarrfs/zarrcore/strided"
)

// counting makes a variable whose elements count from zero. Its dimensions are separated by "|".
func counting(name, dimensions string, shape ...int64) dataset.Variable {
	size, _ := strided.Elements(shape)
	data := make([]byte, size)
	for i := range data {
		data[i] = byte(i)
	}
	d := meta.Description{Shape: shape, ChunkShape: shape, Type: dtype.Named("uint8"), Fill: []byte{0}, Dimensions: strings.Split(dimensions, "|")}
	return dataset.NewVariable(name, zarrcore.FromBytes(d, data), nil)
}

// contents gives a variable's shape and elements.
func contents(t *testing.T, v dataset.Variable) string {
	t.Helper()
	size, _ := strided.Elements(v.Array.Shape)
	data := make([]byte, size)
	box := zarrcore.Box{Start: make([]int64, len(v.Array.Shape)), Count: v.Array.Shape}
	if err := zarrcore.NewReading(t.Context()).Read(v.Array, box, data); err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("%d %d", v.Array.Shape, data)
}

func mustParse(t *testing.T, text string) Selection {
	t.Helper()
	s, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func wantContents(t *testing.T, variables []dataset.Variable, want ...string) {
	t.Helper()
	var got []string
	for _, v := range variables {
		got = append(got, v.Name+" "+contents(t, v))
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

var respell = strings.NewReplacer(":", "..", ",", "+")

func TestEverySpellingAgreesWithNumPy(t *testing.T) {
	answers, err := os.ReadFile("testdata/numpy_answers.tsv")
	if err != nil {
		t.Fatal(err)
	}
	v := counting("v", "t|y|x", 5, 4, 3)
	for line := range strings.Lines(string(answers)) {
		positional, want, _ := strings.Cut(strings.TrimSpace(line), "\t")
		terms := strings.Split(positional, ",")
		for axis := range terms {
			terms[axis] = v.Array.Dimensions[axis] + "=" + terms[axis]
		}
		slices.Reverse(terms)
		named := strings.Join(terms, ",")
		for _, text := range []string{positional, named, respell.Replace(positional), respell.Replace(named)} {
			got := "error"
			if result, err := mustParse(t, text).Variable(v); err == nil {
				got = contents(t, result)
			}
			if got != want {
				t.Errorf("%s: got %s, want %s", text, got, want)
			}
		}
	}
}

func TestNamesWithOddCharacters(t *testing.T) {
	for _, name := range []string{"a+b", "a,b", "a=b", "x..y", "utc:time", "sea level", "höhe", "0", "-1", "a@b.nc", "a\nb"} {
		result, err := mustParse(t, "t=1+"+name+"=1..").Variable(counting("v", name+"|t", 3, 2))
		if err != nil {
			t.Fatal(err)
		}
		wantContents(t, []dataset.Variable{result}, "v [2] [3 5]")
	}
}

func TestErrorsGiveTheReason(t *testing.T) {
	for text, reason := range map[string]string{
		"":                      "neither an integer",
		"1,,2":                  "neither an integer",
		"1.5":                   "neither an integer",
		"0...5":                 "neither an integer",
		"1:2:3:4":               "neither an integer",
		"0x1":                   "neither an integer",
		"::0":                   "not positive",
		"t=::-1":                "not positive",
		"5":                     "axis 0: index 5 is out of range for a length of 5",
		"x=-4":                  `dimension "x": index -4 is out of range`,
		"-99999999999999999999": "index -99999999999999999999 is out of range",
		"0,0,0":                 "too many indices",
		"lat=1":                 `no dimension is named "lat"; the names are ["t" "x"]`,
		"t=1,t=2":               "named twice",
		"1,x=2":                 "cannot be mixed",
		"x=2+..":                "cannot be mixed",
		"t=1,":                  "not NAME=INDEX",
		"t=":                    "not NAME=INDEX",
		"=1":                    "not NAME=INDEX",
	} {
		s, err := Parse(text)
		if err == nil {
			_, err = s.Variable(counting("v", "t|x", 5, 3))
		}
		if err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("%q: got %v, want %q", text, err, reason)
		}
	}
}

func cutWithCompanions(t *testing.T, text string, v dataset.Variable, others ...dataset.Variable) []dataset.Variable {
	t.Helper()
	v.Model = conventions.Describe(&v.Array.Description)
	for _, other := range others {
		v.Model.Companions = append(v.Model.Companions, conventions.Companion{Name: other.Name, Array: other.Array, Model: other.Model})
	}
	result, err := mustParse(t, text).Variable(v)
	if err != nil {
		t.Fatal(err)
	}
	return result.WithCompanions().Variables
}

func TestCompanionsAreCutAlong(t *testing.T) {
	result := cutWithCompanions(t, "-1,1::2", counting("v", "t|x", 3, 4), counting("t", "t", 3), counting("bounds", "x|side", 4, 2))
	wantContents(t, result, "v [2] [9 11]", "t [] [2]", "bounds [2 2] [2 3 6 7]")
}

func TestDimensionCutInTwoWaysLosesItsCoordinate(t *testing.T) {
	matrix, x := counting("v", "x|x", 3, 3), counting("x", "x", 3)
	for text, want := range map[string][]string{
		"x=1:":  {"v [2 2] [4 5 7 8]", "x [2] [1 2]"},
		":2,1:": {"v [2 2] [1 2 4 5]"},
	} {
		wantContents(t, cutWithCompanions(t, text, matrix, x), want...)
	}
}

func TestGroupIsCutWhereverTheDimensionIs(t *testing.T) {
	g := &dataset.Group{
		Variables: []dataset.Variable{counting("v", "t|x", 3, 2), counting("x", "x", 2)},
		Groups:    []*dataset.Group{{Name: "inner", Variables: []dataset.Variable{counting("w", "z|t", 2, 2)}}},
	}
	result, err := mustParse(t, "t=1:,z=1").Apply(g)
	if err != nil {
		t.Fatal(err)
	}
	wantContents(t, append(result.Variables, result.Groups[0].Variables...), "v [2 2] [2 3 4 5]", "x [2] [0 1]", "w [1] [3]")
	wantContents(t, g.Groups[0].Variables, "w [2 2] [0 1 2 3]")
	for text, reason := range map[string]string{"0": "by dimension name", "y=0": `"y"`, "t=2": `group "inner": variable "w"`} {
		if _, err := mustParse(t, text).Apply(g); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("%s: got %v, want %q", text, err, reason)
		}
	}
}

// FuzzParse checks that what is accepted stays inside the array, and means the same in the other spelling.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{"0:10,:,5", "t=0..24+x=-3....2", "::9223372036854775807", "-9223372036854775808:", "y=1,t=:"} {
		f.Add(seed, int64(7))
	}
	f.Fuzz(func(t *testing.T, text string, length int64) {
		d := &meta.Description{Shape: []int64{max(length, 0), 1<<63 - 1, 9}, Dimensions: []string{"t", "y", "x"}}
		s, err := Parse(text)
		if err != nil {
			return
		}
		cuts, err := s.Slices(d)
		if err != nil {
			return
		}
		for axis, c := range cuts {
			if c.Start < 0 || c.Count < 0 || c.Step < 1 || c.Count > 0 && (c.Start >= d.Shape[axis] || c.Count-1 > (d.Shape[axis]-1-c.Start)/c.Step) {
				t.Errorf("%+v leaves an axis of %d", c, d.Shape[axis])
			}
		}
		if again, err := mustParse(t, respell.Replace(text)).Slices(d); err != nil || !slices.Equal(again, cuts) {
			t.Errorf("respelled, %v becomes %v, %v", cuts, again, err)
		}
	})
}
