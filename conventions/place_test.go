package conventions_test

import (
	"encoding/binary"
	"fmt"
	"math"
	"path"
	"strings"
	"testing"

	"github.com/zarrfs/zarrfs/conventions"
	"github.com/zarrfs/zarrfs/store/storetest"
	"github.com/zarrfs/zarrfs/zarrcore"
)

// mapStore holds arrays of float64, and the attributes of groups.
type mapStore struct{ *storetest.Memory }

func newMapStore(rootAttributes string) mapStore {
	s := mapStore{storetest.NewMemory()}
	s.group("", rootAttributes)
	return s
}

func (s mapStore) group(at, attributes string) mapStore {
	s.Put(path.Join(at, "zarr.json"), []byte(`{"zarr_format":3,"node_type":"group","attributes":{`+attributes+`}}`))
	return s
}

// array takes dimensions such as "y=2 x=3".
func (s mapStore) array(at, dimensions, attributes string, values ...float64) mapStore {
	var names, shape []string
	for dimension := range strings.FieldsSeq(dimensions) {
		name, length, _ := strings.Cut(dimension, "=")
		names, shape = append(names, `"`+name+`"`), append(shape, length)
	}
	s.Put(path.Join(at, "zarr.json"), fmt.Appendf(nil, `{"zarr_format":3,"node_type":"array","shape":[%s],"dimension_names":[%s],
		"data_type":"float64","fill_value":0,"chunk_key_encoding":"default","chunk_grid":{"name":"regular","configuration":{"chunk_shape":[%[1]s]}},
		"codecs":[{"name":"bytes","configuration":{"endian":"little"}}],"attributes":{%[3]s}}`, strings.Join(shape, ","), strings.Join(names, ","), attributes))
	if data, _ := binary.Append(nil, binary.LittleEndian, values); len(values) > 0 {
		s.Put(path.Join(at, "c/0"), data)
	}
	return s
}

func (s mapStore) coordinate(at, attributes string, values ...float64) mapStore {
	return s.array(at, fmt.Sprintf("%s=%d", path.Base(at), len(values)), attributes, values...)
}

func (s mapStore) summary(t *testing.T, at string) conventions.Summary {
	t.Helper()
	in := imageTree(s.Memory)
	node, err := in.Node(t.Context(), at)
	if err != nil {
		t.Fatal(err)
	}
	m, err := conventions.NewReader(in, func(conventions.Input) {}).Read(t.Context(), conventions.Member{Node: node, Path: at})
	if err != nil {
		t.Fatal(err)
	}
	return m.Summarize(zarrcore.NewReading(t.Context()))
}

const (
	utm    = `"proj:code":"EPSG:32633"`
	placed = utm + `,"spatial:transform":[10,0,100,0,-10,200]`
	east   = `"units":"degrees_east"`
)

func TestPlacesThatAreNotGuessed(t *testing.T) {
	plane := func(attributes string) mapStore { return newMapStore("").array("v", "y=2 x=3", attributes) }
	located := func(s mapStore, x string) mapStore { return s.coordinate("x", x, 0, 1, 2).coordinate("y", "", 5, 4) }
	for name, c := range map[string]struct {
		mapStore
		transform, problem string
	}{
		"transform":             {plane(placed), "[100 10 0 200 0 -10]", ""},
		"channels last":         {newMapStore("").array("v", "row=2 column=3 channel=2", placed+`,"spatial:shape":[2,3]`), "[100 10 0 200 0 -10]", ""},
		"coordinates outrank":   {located(plane(placed+`,"spatial:shape":[9,9]`), ""), "[-0.5 1 0 5.5 0 -1]", ""},
		"plain numbers":         {located(plane(""), ""), "[]", ""},
		"another shape":         {plane(placed + `,"spatial:shape":[3,2]`), "[]", "another shape"},
		"another kind":          {plane(placed + `,"spatial:transform_type":"rpc"`), "[]", "only affine"},
		"short transform":       {plane(utm + `,"proj:transform":[1,2,3]`), "[]", "proj:transform"},
		"flat transform":        {plane(utm + `,"proj:transform":[0,0,1,0,1,1]`), "[]", "no area"},
		"other dimensions":      {plane(placed + `,"spatial:dimensions":["row","col"]`), "[]", "spatial:dimensions"},
		"absent mapping":        {located(plane(`"grid_mapping":"crs"`), ""), "[]", `"crs"`},
		"degrees on projection": {located(plane(`"crs":"+proj=moll"`), east), "[]", "do not fit"},
		"a group's table":       {newMapStore(placed).array("v", "station=2 day=3", ""), "[]", ""},
		"stacked coordinates":   {plane(placed).array("x", "day=2 x=3", ""), "[]", ""},
		"a gap in coordinates":  {plane(utm).coordinate("x", "", 0, math.NaN(), 2).coordinate("y", "", 5, 4), "[]", ""},
		"curvilinear":           {located(plane(`"proj:epsg":4326,"coordinates":"lon"`), "").array("lon", "y=2 x=3", east), "[]", ""},
		"rotated pole":          {newMapStore("").array("v", "rlat=2 rlon=2", "").coordinate("rlon", east, 0, 1).coordinate("rlat", `"units":"degrees_north"`, 0, 1), "[]", ""},
		"latitudes that count":  {newMapStore("").array("v", "lat=2 lon=2", "").coordinate("lon", "", 0, 1).coordinate("lat", "", 200, 201), "[]", ""},
		"the second mapping": {
			located(plane(`"grid_mapping":"a: lat lon b:x y"`), "").array("a", "", `"crs_wkt":"?"`).array("b", "", `"srid":"EPSG:2056"`).array("lat", "", "").array("lon", "", ""),
			"[-0.5 1 0 5.5 0 -1]", "",
		},
	} {
		s := c.summary(t, "v")
		if problems := strings.Join(s.Problems, "; "); fmt.Sprint(s.Transform) != c.transform || !strings.Contains(problems, c.problem) || c.problem == "" && problems != "" {
			t.Errorf("%s: the transform is %v, and the problems are %q", name, s.Transform, problems)
		}
	}
}

func TestRolesFollowCoordinatesAndThenNames(t *testing.T) {
	const hours = `"units":"hours since 2000-01-01"`
	s := newMapStore("").array("v", "issued=1 time=1 p=1 x=1 i=1", "").array("picture", "depth=1 height=1 width=1", "").
		coordinate("issued", hours, 0).coordinate("time", hours, 6).coordinate("p", `"units":"hPa"`, 500).coordinate("i", `"axis":"X"`, 0)
	for at, want := range map[string]string{"v": "other time z other x ", "picture": "z y x "} {
		var got strings.Builder
		for _, a := range s.summary(t, at).Axes {
			got.WriteString(a.Role + " ")
		}
		if got.String() != want {
			t.Errorf("%s has the roles %s, want %s", at, &got, want)
		}
	}
}

func TestCompanionsStayWithinTheirStore(t *testing.T) {
	s := mapStore{storetest.NewMemory()}.group("store", "").group("store/g", "").
		coordinate("t", "", 1, 2).coordinate("store/x", `"bounds":"edges"`, 1, 2).coordinate("store/y", "", 1, 2, 3).
		array("store/edges", "x=2 side=2", `"ancillary_variables":"x"`).array("store/g/short", "x=1", "").
		array("store/g/v", "t=2 y=2 x=2", `"coordinates":"short ../../t ../../../etc","cell_measures":"area: elsewhere"`)
	got := s.summary(t, "store/g/v")
	if problems := strings.Join(got.Problems, "; "); fmt.Sprint(got.Companions) != "[x edges]" || len(got.Problems) != 3 || !strings.Contains(problems, "another length") {
		t.Errorf("the companions are %v, and the problems %s", got.Companions, problems)
	}
}

func TestAnImageLooksForCoordinatesOnlyBesideIt(t *testing.T) {
	s := newMapStore("").coordinate("x", "", 1, 2).coordinate("y", "", 1, 2).
		group("image", `"multiscales":[{"axes":["y","x"],"datasets":[{"path":"0"}]}]`).array("image/0", "y=2 x=2", "").coordinate("image/y", "", 3, 4)
	if got := s.summary(t, "image/0"); fmt.Sprint(got.Companions) != "[y]" || got.Axes[0].First != "3" {
		t.Errorf("got %+v", got)
	}
}
