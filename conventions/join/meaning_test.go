package join

import (
	"encoding/binary"
	"fmt"
	"math"
	"testing"

	"github.com/zarrfs/zarrfs/conventions"
	"github.com/zarrfs/zarrfs/zarrcore"
)

func TestGapsReadAsMissing(t *testing.T) {
	for _, c := range []struct {
		attributes members
		pad        []string
		want       string
		declared   bool
	}{
		{members{"missing_value": []int{9, 8}}, nil, "[1 9 2 3]", false},
		{members{"units": "mm"}, nil, "[1 255 2 3]", true},
		{members{"units": "nm", "voxel_size": []int{4}}, nil, "[1 7 2 3]", false},
		{members{"units": "mm"}, []string{"4", "/g/v=5"}, "[1 5 2 3]", false},
		{members{"units": "mm"}, []string{"g/even=5"}, "[1 255 2 3]", true},
	} {
		even := vector("y", 1).with(c.attributes)
		f := newFixture(t, padded(t, c.pad...),
			contents{"g/v": vector("x", 1).with(c.attributes).filled(7), "g/even": even},
			contents{"g/v": vector("x", 2, 3).with(c.attributes), "g/even": even})
		f.want("g/v", "[day x] [2 2] "+c.want)
		if f.node("g/v").Array.HasMarker != c.declared || f.node("g/even").Array.HasMarker {
			t.Errorf("%v: a marker is wrongly declared, or wrongly not", c)
		}
	}
}

func TestPartsThatMeanSomethingElseAreRefused(t *testing.T) {
	plane := array{dimensions: "y x", shape: []int64{1, 1}}
	for word, c := range map[string][2]members{
		"valid range": {{"valid_max": 5}, {"valid_range": []int{0, 6}}},
		"flags":       {{"flag_meanings": "land sea"}, {"flag_meanings": "sea land"}},
		"calendar":    {{"units": "days since 2000-01-01"}, {"units": "days since 2001-01-01", "calendar": "noleap"}},
		"positive":    {{"positive": "up"}, {"positive": "down"}},
		"CRS":         {{"crs_wkt": "EPSG:32633"}, {"crs_wkt": "EPSG:32634"}},
		"step of x":   {{"voxel_size": []int{1, 1}}, {"voxel_size": []int{1, 2}}},
		"too far":     {{"units": "days since 1000-01-01"}, {"units": "nanoseconds since 2001-01-01"}},
	} {
		newFixture(t, stack, contents{"v": plane.with(c[0])}, contents{"v": plane.with(c[1])}).wantRefusal("v", word, "p1")
	}
}

func TestOneMeaningInTwoSpellingsIsKept(t *testing.T) {
	f := newFixture(t, concat,
		contents{"t": vector("t", 1).with(members{"units": "days since 2000-1-1", "calendar": "365_day", "coordinates": "a"})},
		contents{"t": vector("t", 2).with(members{"units": "day since 2000-01-01", "calendar": "noleap", "coordinates": "b a"})})
	f.want("t", "[t] [2] [1 2]")
	if got := fmt.Sprint(f.node("t").Attributes); got != "[{calendar 365_day} {coordinates a b} {units days since 2000-1-1}]" {
		t.Errorf("the attributes are %s", got)
	}
}

func TestRebasedTimesKeepWhatIsMissingAndNeverWrap(t *testing.T) {
	long := array{dimensions: "t", shape: []int64{2}, more: members{"data_type": "int64", "codecs": []members{{"name": "bytes", "configuration": members{"endian": "little"}}}}}
	long.data = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(nil, math.MaxInt64/2), 1)
	f := newFixture(t, concat,
		contents{"t": vector("t", 3, 9).with(members{"units": "hours since 2000-01-02", "_FillValue": 9})},
		contents{"t": long.with(members{"units": "days since 2000-01-01 00:30"})})
	a := f.node("t").Array.Select([]zarrcore.Slice{{Count: 4, Step: 1}})
	items := make([]byte, 4*8)
	if err := zarrcore.NewReading(t.Context()).Read(a, zarrcore.Whole(a.Shape), items); err != nil {
		t.Fatal(err)
	}
	values := conventions.Describe(&a.Description).Values
	for i, want := range []string{"2000-01-02T03:00:00", "", "", "2000-01-02T00:30:00"} {
		if got := values.Text(items[8*i:][:8]); got != want || values.Unit != "minutes since 2000-01-02" {
			t.Errorf("time %d is %q in %s, want %q", i, got, values.Unit, want)
		}
	}
}
