package grid

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
)

func parse(t *testing.T, name, configuration string, shape ...int64) (Grid, error) {
	t.Helper()
	v, err := jsondoc.Parse(fmt.Appendf(nil, `{"name":%q,"configuration":{%s}}`, name, configuration))
	if err != nil {
		t.Fatal(err)
	}
	return Parse(v, shape)
}

func TestParse(t *testing.T) {
	for _, c := range []struct {
		name, configuration string
		shape               []int64
		edges               string
	}{
		{"regular", `"chunk_shape":[4,3]`, []int64{10, 3}, "[[4 4 4] [3]]"},
		{"regular", `"chunk_shape":[]`, nil, "[]"},
		{"regular", `"chunk_shape":4`, []int64{5}, "[[4 4]]"},
		{"regular", `"chunk_shape":[0,false,true,2.0,"2"]`, []int64{0, 2, 1, 2, 2}, "[[] [1 1] [1] [2] [2]]"},
		{"regular", `"chunk_shape":[[3,2],2]`, []int64{5, 3}, "[[3 2] [2 2]]"},
		{"zarrs.regular_bounded", `"chunk_shape":[4]`, []int64{5}, "[[4 4]]"},
		{"rectilinear", `"kind":"inline","chunk_shapes":[[[3,2],4],2]`, []int64{10, 5}, "[[3 3 4] [2 2 2]]"},
		{"rectilinear", `"kind":"inline","chunk_shapes":[[1,[3,2],5,99]]`, []int64{8}, "[[1 3 3 5]]"},
		{"rectilinear", `"kind":"inline","chunk_shapes":[[[4,9223372036854775807],7]]`, []int64{5}, "[[4 4]]"},
		{"rectilinear", `"kind":"inline","chunk_shapes":[[]]`, []int64{0}, "[[]]"},
	} {
		g, err := parse(t, c.name, c.configuration, c.shape...)
		if err != nil {
			t.Errorf("%s: %v", c.configuration, err)
			continue
		}
		edges := make([][]int64, len(g))
		for i, axis := range g {
			for chunk := range axis.Count(c.shape[i]) {
				_, edge := axis.Span(chunk)
				edges[i] = append(edges[i], edge)
			}
		}
		if got := fmt.Sprint(edges); got != c.edges {
			t.Errorf("%s has edges %s, want %s", c.configuration, got, c.edges)
		}
	}
}

func TestParseNamesWhatItRefuses(t *testing.T) {
	for _, c := range []struct{ name, configuration, want string }{
		{"hexagonal", ``, `"hexagonal": not supported`},
		{"regular", `"chunk_shape":[4,4]`, "array's 1 axes"},
		{"regular", `"chunk_shape":[-1]`, "-1 is not a whole number"},
		{"regular", `"chunk_shape":[4],"origin":[1]`, `option "origin"`},
		{"rectilinear", `"kind":"inline","chunk_shapes":[5],"encoded_chunk_shapes":[6]`, `option "encoded_chunk_shapes"`},
		{"rectilinear", `"kind":"file","chunk_shapes":[5]`, `kind "file"`},
		{"rectilinear", `"kind":"inline","chunk_shapes":[[3,[2,3]]]`, "add up to 9, short of the length 10"},
		{"rectilinear", `"kind":"inline","chunk_shapes":[[0,10]]`, "0 is not a whole number"},
		{"rectilinear", `"kind":"inline","chunk_shapes":[[[1,2,3]]]`, "run"},
		{"rectilinear", `"kind":"inline","chunk_shapes":[[1,9223372036854775807]]`, "limit of 2^63-1"},
	} {
		if _, err := parse(t, c.name, c.configuration, 10); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: %v, want %q", c.configuration, err, c.want)
		}
	}
}

func TestAxisAgreesWithItsExpandedEdges(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		var runs []any
		var edges []int64
		var total int64
		for range 1 + random.IntN(6) {
			edge, count := 1+random.Int64N(4), 1+random.IntN(3)
			runs, edges = append(runs, []any{edge, count}), append(edges, slices.Repeat([]int64{edge}, count)...)
			total += edge * int64(count)
		}
		length := 1 + random.Int64N(total)
		g, err := ParseEdges([]any{runs}, []int64{length})
		if err != nil {
			t.Fatal(err)
		}
		var chunk, start int64
		for index := range length {
			if index == start+edges[chunk] {
				chunk, start = chunk+1, index
			}
			if c, s, e := g[0].Find(index); c != chunk || s != start || e != edges[chunk] {
				t.Fatalf("%v: Find(%d) = %d, %d, %d", edges, index, c, s, e)
			}
			if s, e := g[0].Span(chunk); s != start || e != edges[chunk] {
				t.Fatalf("%v: Span(%d) = %d, %d", edges, chunk, s, e)
			}
		}
		if count, largest := g[0].Count(length), g[0].MaxEdge(length); count != chunk+1 || largest != slices.Max(edges[:chunk+1]) {
			t.Fatalf("%v over %d: %d chunks, the largest %d", edges, length, count, largest)
		}
	}
}
