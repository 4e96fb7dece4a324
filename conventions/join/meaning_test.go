package join

import (
	"encoding/binary"
	"fmt"
	"math"
	"strings"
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

// times is a coordinate of a type of eight bytes.
func times(dataType, units string, bits ...uint64) contents {
	a := array{dimensions: "t", shape: []int64{int64(len(bits))}, attributes: members{"units": units}, more: members{
		"data_type": dataType, "codecs": []members{{"name": "bytes", "configuration": members{"endian": "little"}}},
	}}
	for _, item := range bits {
		a.data = binary.LittleEndian.AppendUint64(a.data, item)
	}
	return contents{"t": a}
}

func TestRebasedTimesAreExactOrAnError(t *testing.T) {
	const refused = "of p1 does not fit"
	marked := contents{"t": vector("t", 9).with(members{"units": "hours since 2000-01-02", "_FillValue": 9})}
	nanoseconds := times("int64", "nanoseconds since 2000-01-01", 0)
	microseconds := times("float64", "microseconds since 0001-01-01", 0)
	for _, c := range []struct {
		first, second contents
		index         int64
		want          string
	}{
		{marked, times("int64", "days since 2000-01-01 00:30", 1), 0, ""},
		{marked, times("int64", "days since 2000-01-01 00:30", 1), 1, "2000-01-02T00:30:00"},
		{marked, times("int64", "days since 2000-01-01", 1<<63), 1, ""},
		{marked, times("int64", "days since 2000-01-01", math.MaxInt64/2), 1, refused},
		{nanoseconds, times("int64", "days since 2000-01-01", 110_000), 1, refused},
		{nanoseconds, times("uint64", "nanoseconds since 2000-01-01", 1<<63+1), 1, refused},
		// Only the product passes 64 bits: 1800-01-01 and 110,000 days.
		{nanoseconds, times("int64", "days since 1800-01-01", 110_000), 1, "2101-03-04"},
		{microseconds, times("int64", "microseconds since 2000-01-01", 1), 1, refused},
		{marked, times("float64", "days since 2000-01-01", math.Float64bits(1.25)), 1, "2000-01-02T06:00:00"},
		{marked, times("float64", "days since 2000-01-01", math.Float64bits(math.MaxFloat64)), 1, refused},
	} {
		a, item := newFixture(t, concat, c.first, c.second).node("t").Array, make([]byte, 8)
		err := zarrcore.NewReading(t.Context()).Read(a, zarrcore.Box{Start: []int64{c.index}, Count: []int64{1}}, item)
		got := conventions.Describe(&a.Description).Values.Text(item)
		if err != nil && strings.Contains(err.Error(), refused) {
			got, err = refused, nil
		}
		if got != c.want || err != nil {
			t.Errorf("%v: got %q and the error %v, want %q", c.second["t"].attributes, got, err, c.want)
		}
	}
}
