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

func selectFrom(t *testing.T, text string, v dataset.Variable) (dataset.Variable, error) {
	t.Helper()
	s, err := Apply(zarrcore.NewReading(t.Context()), text, Subject{Group: &dataset.Group{Variables: []dataset.Variable{v}}, Positional: true})
	if err != nil {
		return v, err
	}
	return s.Variables[0], nil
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
			if result, err := selectFrom(t, text, v); err == nil {
				got = contents(t, result)
			}
			// A named range that leaves nothing was most likely meant as values, and is refused.
			if empty := strings.HasSuffix(want, "[]"); got != want && (!empty || !strings.Contains(text, "=")) || empty && strings.Contains(text, "=") && got != "error" {
				t.Errorf("%s: got %s, want %s", text, got, want)
			}
		}
	}
}

func TestNamesWithOddCharacters(t *testing.T) {
	for _, name := range []string{"a+b", "a,b", "a=b", "x..y", "utc:time", "sea level", "höhe", "0", "-1", "a@b.nc", "a\nb"} {
		result, err := selectFrom(t, "t=1+"+name+"=1..", counting("v", name+"|t", 3, 2))
		if err != nil {
			t.Fatal(err)
		}
		wantContents(t, []dataset.Variable{result}, "v [2] [3 5]")
	}
}

func TestErrorsGiveTheReason(t *testing.T) {
	for text, reason := range map[string]string{
		"":                      "neither an integer",
		"1,":                    "neither an integer",
		"1.5":                   "neither an integer",
		"0...5":                 "neither an integer",
		"1:2:3:4":               "neither an integer",
		"0x1":                   "not NAME=INDEX",
		"::0":                   "not positive",
		"t=::-1":                "not positive",
		"5":                     "axis 0: index 5 is out of range for a length of 5",
		"x=-4":                  `x=-4: index -4 is out of range`,
		"-99999999999999999999": "index -99999999999999999999 is out of range",
		"0,0,0":                 "too many indices",
		"lat=1":                 `no dimension is named "lat"; the names are ["t" "x"]`,
		"t=4..2":                "leave nothing of a length of 5",
		"t~1":                   "t has no coordinates; select by index, as in t=0",
		"t":                     "each@t",
		"1,x=2":                 "cannot be mixed",
		"x=2+..":                "cannot be mixed",
		"t=1,":                  "not NAME=INDEX",
		"t=":                    "not NAME=INDEX",
		"=1":                    "not NAME=INDEX",
	} {
		_, err := selectFrom(t, text, counting("v", "t|x", 5, 3))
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
	result, err := selectFrom(t, text, v)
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
	result, err := Apply(nil, "t=1:,z=1", Subject{Group: g})
	if err != nil {
		t.Fatal(err)
	}
	wantContents(t, append(result.Variables, result.Groups[0].Variables...), "v [2 2] [2 3 4 5]", "x [2] [0 1]", "w [1] [3]")
	wantContents(t, g.Groups[0].Variables, "w [2 2] [0 1 2 3]")
	for text, reason := range map[string]string{"0": "by dimension name", "y=0": `"y"`, "t=2": `group "inner": t=2: index 2 is out of range`, "u": `no variable is named "u"; the names are ["v" "w" "x"]`} {
		if _, err := Apply(nil, text, Subject{Group: g}); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("%s: got %v, want %q", text, err, reason)
		}
	}
}

// FuzzApply checks that what is accepted stays inside the axes.
func FuzzApply(f *testing.F) {
	for _, seed := range []string{"0:10,:,5", "t=0..24+x=-3....2", "::9223372036854775807", "-9223372036854775808:", "lon~-25..45..2+t=1+t=0", "lon~1e300", "x=:+x=:"} {
		f.Add(seed, int64(7))
	}
	f.Fuzz(func(t *testing.T, text string, length int64) {
		d := meta.Description{Shape: []int64{max(length, 0), 1<<63 - 1, 36}, ChunkShape: []int64{1, 1, 1}, Type: dtype.Named("uint8"), Dimensions: []string{"t", "x", "lon"}}
		v := dataset.NewVariable("v", zarrcore.FromBytes(d, nil), nil)
		lon := zarrcore.Progression("lon", 36, 0, 10)
		v.Model.Axes[2].Coordinate = &conventions.Companion{Name: "lon", Array: lon, Model: conventions.Describe(&lon.Description)}
		result, err := selectFrom(t, text, v)
		if err != nil {
			return
		}
		for _, a := range slices.Concat(result.Model.Axes, result.Model.Dropped) {
			if first, last := a.Stored.At(0), a.Stored.At(a.Length-1); a.Length < 0 || a.Length > 0 && (min(first, last) < 0 || max(first, last) >= a.Stored.Of) {
				t.Errorf("%+v leaves its axis", a)
			}
		}
	})
}
