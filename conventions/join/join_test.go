package join

import (
	"errors"
	"io/fs"
	"strings"
	"testing"
	"time"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
)

var (
	stack  = Options{Dimension: "day", Stack: true}
	concat = Options{Dimension: "t"}
)

func padded(t *testing.T, arguments ...string) Options {
	t.Helper()
	values := PadValues{}
	for _, argument := range arguments {
		if err := values.Set(argument); err != nil {
			t.Fatal(err)
		}
	}
	return Options{Dimension: "day", Stack: true, PadValues: values}
}

func TestPaddingIsThePadValueElseTheMarkerElseTheFill(t *testing.T) {
	marked := members{"_FillValue": 99}
	for _, c := range []struct {
		attributes members
		pad, want  string
	}{
		{nil, "", "[1 7 2 3]"},
		{marked, "", "[1 99 2 3]"},
		{marked, "0", "[1 0 2 3]"},
	} {
		f := newFixture(t, padded(t, c.pad),
			contents{"": vector("x", 1).with(c.attributes).filled(7)}, contents{"": vector("x", 2, 3).with(c.attributes).filled(7)})
		f.want("", "[day x] [2 2] "+c.want)
		if n := f.node(""); n.Array.HasMarker != (c.attributes != nil) || f.describe(n.Companions["source"]) != "[day] [2] [p0 p1]" {
			t.Errorf("pad %q: got the marker %v and the sources %s", c.pad, n.Array.Marker, f.describe(n.Companions["source"]))
		}
	}
}

func TestAbsentChunksKeepTheirOwnFill(t *testing.T) {
	absent := array{dimensions: "x", shape: []int64{1}}
	f := newFixture(t, stack, contents{"": vector("x", 1, 2).filled(7)}, contents{"": absent.filled(8)})
	f.want("", "[day x] [2 2] [1 2 8 7]")
}

func TestPadValueMustFitOnlyWhereItPads(t *testing.T) {
	f := newFixture(t, padded(t, "-1"),
		contents{"ragged": vector("x", 1), "even": vector("y", 4)}, contents{"ragged": vector("x", 2, 3), "even": vector("y", 5)})
	f.wantRefusal("ragged", "--pad-value", "-1", "uint8")
	f.want("even", "[day y] [2 1] [4 5]")
}

func TestConcatenationAlongAnInnerAxis(t *testing.T) {
	f := newFixture(t, concat,
		contents{"": {dimensions: "y t", shape: []int64{1, 2}, data: []byte{1, 2}}},
		contents{"": {dimensions: "y t", shape: []int64{2, 1}, data: []byte{3, 4}}})
	f.want("", "[y t] [2 3] [1 2 3 0 0 4]")
	if got := f.node("").Array.ChunkShape; got[0] != 2 || got[1] != 2 {
		t.Errorf("the chunk shape is %v, want the largest edges", got)
	}
}

func TestStackedCoordinatesAppearOnceOnlyIfTheSame(t *testing.T) {
	f := newFixture(t, stack,
		contents{"same": vector("same", 1, 2), "moved": vector("moved", 1, 2), "grown": vector("grown", 1), "lone": vector("lone", 5), "v": vector("same", 3, 4)},
		contents{"same": vector("same", 1, 2), "moved": vector("moved", 1, 3), "grown": vector("grown", 1, 0), "v": vector("same", 3, 4)})
	f.want("same", "[same] [2] [1 2]")
	f.want("moved", "[day moved] [2 2] [1 2 1 3]")
	f.want("grown", "[day grown] [2 2] [1 0 1 0]")
	f.want("lone", "[day lone] [2 1] [5 0]")
	f.want("v", "[day same] [2 2] [3 4 3 4]")
}

func TestArraysWithoutTheDimensionMustBeTheSame(t *testing.T) {
	mask := vector("x", 1, 2)
	f := newFixture(t, concat,
		contents{"t": vector("t", 1), "same": mask, "moved": mask, "lone": mask},
		contents{"t": vector("t", 2), "same": mask, "moved": mask, "lone": mask},
		contents{"t": vector("t", 3), "same": mask, "moved": vector("x", 1, 3)})
	f.want("t", "[t] [3] [1 2 3]")
	f.want("same", "[x] [2] [1 2]")
	f.wantRefusal("moved", "values differ between p0 and p2")
	f.wantRefusal("lone", "p0 has it and p2 lacks it")
	f.wantChildren("", "lone moved same t")
}

func TestPartThatLacksAnArrayIsAsLongAsItsOthers(t *testing.T) {
	small := array{dimensions: "t x", shape: []int64{1, 1}, data: []byte{9}}
	parts := []contents{
		{"t": vector("t", 1, 2), "v": {dimensions: "t x", shape: []int64{2, 2}}},
		{"t": vector("t", 3), "v": small, "rare": small, "g/h/deep": vector("t", 8)},
	}
	f := newFixture(t, concat, parts...)
	f.want("rare", "[t x] [3 2] [0 0 0 0 9 0]")
	f.want("g/h/deep", "[t] [3] [0 0 8]")
	f = newFixture(t, stack, parts...)
	f.want("rare", "[day t x] [2 2 2] [0 0 0 0 9 0 0 0]")
	f.wantChildren("g", "h")
	if _, err := f.Node(t.Context(), "g/none"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v for a name that no part has", err)
	}
}

func TestLevelsOfAPyramidKeepTheirOwnLengths(t *testing.T) {
	parts := []contents{{"0": vector("t", 1, 2, 3, 4), "1": vector("t", 5, 6), "2": vector("t", 7)}, {"0": vector("t", 1, 2, 3, 4), "1": vector("t", 5, 6)}}
	newFixture(t, stack, parts...).want("2", "[day t] [2 1] [7 0]")
	newFixture(t, concat, parts...).wantRefusal("2", "p1 lacks this array", "disagree")
}

func TestUnsafeJoinsFailAloneAndNameBothParts(t *testing.T) {
	v := vector("x", 1)
	signed := v
	signed.more = members{"data_type": "int8"}
	for what, other := range map[string]contents{
		"data type":       {"v": signed},
		"dimension names": {"v": vector("y", 1)},
		"rank":            {"v": {dimensions: "x y", shape: []int64{1, 1}}},
		"units":           {"v": v.with(members{"units": "m"})},
		"calendar":        {"v": v.with(members{"calendar": "noleap"})},
		"scale_factor":    {"v": v.with(members{"scale_factor": 0.5})},
		"add_offset":      {"v": v.with(members{"add_offset": 1})},
		"missing_value":   {"v": v.with(members{"missing_value": 1})},
		"marker":          {"v": v.with(members{"_FillValue": 0})},
		"kind":            {"v/inner": v},
	} {
		other["sound"] = v
		f := newFixture(t, stack, contents{"v": v, "sound": v}, contents{"v": v, "sound": v}, other)
		f.wantRefusal("v", what, "p0", "p2")
		f.want("sound", "[day x] [3 1] [1 1 1]")
	}
}

func TestWrongDimensionIsRefused(t *testing.T) {
	part := contents{"": vector("day", 1)}
	newFixture(t, stack, part, part).wantRefusal("", `"day" already`, "--concat")
	newFixture(t, concat, part, part).wantRefusal("", `no dimension "t"`, "--stack")
}

func TestPartThatIsNoStoreIsRefused(t *testing.T) {
	f := newFixture(t, stack, contents{"v": vector("x", 1)}, contents{})
	if _, err := f.Node(t.Context(), ""); err == nil || !strings.Contains(err.Error(), "p1") {
		t.Errorf("got %v, want the empty part named", err)
	}
}

func TestDifferingAttributesAreNamedInsteadOfShown(t *testing.T) {
	f := newFixture(t, stack,
		contents{"": vector("x", 1).with(members{"same": 1, "date": "a", "first": 1})},
		contents{"": vector("x", 1).with(members{"same": 1, "date": "b", "last": 1})})
	want := jsondoc.Object{{Name: "same", Value: jsondoc.Number("1")}, {Name: differingAttribute, Value: "date, first, last"}}
	if got := f.node("").Array.Attributes; !jsondoc.Equal(got, want) {
		t.Errorf("got %s", jsondoc.Marshal(got))
	}
}

func TestSourcesYieldTheirNameToARealChild(t *testing.T) {
	f := newFixture(t, stack, contents{"v": vector("x", 1)}, contents{"source": vector("x", 2)})
	f.wantChildren("", "source source_ v")
	f.want("source", "[day x] [2 1] [0 2]")
	f.want("source_", "[day] [2] [p0 p1]")
}

func TestNodesAreRebuiltOnlyByAChange(t *testing.T) {
	part := contents{"x": vector("x", 1, 2), "v": vector("x", 3, 4)}
	f := newFixture(t, stack, part, part)
	x, v := f.node("x"), f.node("v")
	time.Sleep(2 * ttl)
	if f.node("x").Array != x.Array || f.node("v").Array != v.Array || !f.node("v").Expires.After(v.Expires) {
		t.Error("unchanged parts should renew the same arrays")
	}

	f.stores[1].Put("x/c/0", []byte{1, 9})
	time.Sleep(2 * ttl)
	f.want("x", "[day x] [2 2] [1 2 1 9]")
	if f.node("x").Fingerprint == x.Fingerprint || f.node("v").Fingerprint != v.Fingerprint {
		t.Error("only the coordinate should have a new fingerprint")
	}

	contents{"v": vector("x", 5, 6, 7), "new": vector("y", 8)}.putIn(f.stores[1])
	time.Sleep(2 * ttl)
	f.want("v", "[day x] [2 3] [3 4 0 5 6 7]")
	f.want("new", "[day y] [2 1] [0 8]")
}

func TestMadeUpNamesAskOnePartOnly(t *testing.T) {
	part := contents{"v": vector("x", 1)}
	f := newFixtureWithTTL(t, time.Hour, stack, part, part)
	f.wantChildren("", "source v")
	before := f.stores[1].Counters.Requests.Load()
	if _, err := f.Node(t.Context(), "data.nc"); !errors.Is(err, fs.ErrNotExist) {
		t.Fatal(err)
	}
	if asked := f.stores[1].Counters.Requests.Load() - before; asked != 0 {
		t.Errorf("the second part got %d requests", asked)
	}
}
