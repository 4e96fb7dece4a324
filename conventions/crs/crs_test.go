package crs

import (
	"strings"
	"testing"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
)

const (
	geographic = `GEOGCS["WGS 84",DATUM["WGS_1984",SPHEROID["WGS 84",6378137,298.257223563]],PRIMEM["Greenwich",0],UNIT["degree",0.01745],AUTHORITY["EPSG","4326"]]`
	projected  = `PROJCS["a ""b"", [c]",` + geographic + `,PROJECTION["Mercator_1SP"],UNIT["foot",0.3048]]`
)

func TestSpellings(t *testing.T) {
	for given, want := range map[string]CRS{
		"32633":                              {Code: "EPSG:32633"},
		" epsg:4326\n":                       {Code: "EPSG:4326", Kind: Geographic},
		"+init=epsg:3857":                    {Code: "EPSG:3857"},
		"urn:ogc:def:crs:OGC:1.3:CRS84":      {Code: "EPSG:4326", Kind: Geographic},
		"IAU_2015:49900":                     {Code: "IAU_2015:49900"},
		geographic:                           {Code: "EPSG:4326", Kind: Geographic},
		projected:                            {Kind: Projected, Metres: 0.3048},
		`COMPD_CS["h",` + geographic + `,V]`: {Code: "EPSG:4326", Kind: Geographic},
		"+proj=utm +zone=3 +units=km":        {Kind: Projected, Metres: 1000},
		`{"id": {"authority": "EPSG", "code": 2056}}`: {Code: "EPSG:2056"},
	} {
		if c, err := Parse(given); err != nil || c.Code != want.Code || c.Kind != want.Kind || c.Metres != want.Metres {
			t.Errorf("%s: got %+v, %v", given, c, err)
		}
	}
}

func TestWhatIsNoCRSIsRefused(t *testing.T) {
	for _, given := range []any{
		"EPSG:", "EPSG:utm", "WGS 84", projected[:len(projected)-1], `VERT_CS["h"]`, strings.Repeat("A[", 999), "{", true, jsondoc.Object{},
	} {
		if c, err := Parse(given); err == nil {
			t.Errorf("%v is taken for %v", given, c)
		}
	}
	for document, reason := range map[string]string{
		`{"grid_mapping_name": "healpix"}`: "healpix",
		`{"grid_mapping_name": "lambert_conformal_conic", "longitude_of_central_meridian": 3}`: "standard_parallel is absent",
		`{"grid_mapping_name": "sinusoidal", "longitude_of_projection_origin": "east"}`:        "a number is expected",
	} {
		attributes, _ := jsondoc.ParseObject([]byte(document))
		if _, err := FromGridMapping(attributes, 1); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("%s: got %v", document, err)
		}
	}
}

func TestShortWKTKeepsTheDefinition(t *testing.T) {
	spaced := strings.Replace(projected, `,UNIT["foot"`, ",\r\n  REMARK[\"long\"], UNIT [\"foot\"", 1)
	a, _ := Parse(projected)
	if b, err := Parse(spaced); err != nil || b.ShortWKT() != projected || !a.Equal(b) || a.Equal(WGS84) {
		t.Errorf("got %v, %v", b, err)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{projected, "+proj=longlat +a=1 +b=2", `{"type": "BoundCRS"}`, `BOUNDCRS[SOURCECRS[GEOGCRS]]`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if c, err := Parse(text); err == nil && c.ShortWKT()+c.Code == "" {
			t.Errorf("%q gives %+v", text, c)
		}
	})
}
