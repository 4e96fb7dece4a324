package conventions_test

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/zarrfs/zarrfs/conventions"
	"github.com/zarrfs/zarrfs/conventions/join"
	"github.com/zarrfs/zarrfs/conventions/niftiheader"
	"github.com/zarrfs/zarrfs/store/storetest"
	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/tree"
)

// imageCase is the array 0/s0, with the attributes of the group 0 and its own, and a summary of its model.
type imageCase struct{ shape, dataType, group, own, want string }

func (c imageCase) store() *storetest.Memory {
	m := storetest.NewMemory()
	m.Put("0/.zgroup", []byte(`{"zarr_format":2}`))
	m.Put("0/.zattrs", []byte("{"+c.group+"}"))
	m.Put("0/s0/.zattrs", []byte("{"+c.own+"}"))
	m.Put("0/s0/.zarray", fmt.Appendf(nil, `{"zarr_format":2,"shape":[%s],"chunks":[%[1]s],"dtype":%q,"order":"C",
		"fill_value":null,"filters":null,"compressor":null}`, c.shape, cmp.Or(c.dataType, "<u2")))
	return m
}

func imageTree(m *storetest.Memory) tree.Tree {
	return tree.New(m, zarrcore.NewEngine(zarrcore.Options{TTL: func(bool) time.Duration { return 0 }}))
}

// summarise gives each axis as its role, with *step, +origin and unit where known, and then what else is known.
func summarise(t *testing.T, in tree.Tree) string {
	t.Helper()
	node, err := in.Node(t.Context(), "0/s0")
	if err != nil {
		t.Fatal(err)
	}
	m, err := conventions.NewReader(in, func(conventions.Input) {}).Read(t.Context(), conventions.Member{Node: node, Path: "0/s0"})
	if err != nil {
		t.Fatal(err)
	}
	var words []string
	for _, a := range m.Axes {
		word := a.Role.String()
		if a.Step != 0 {
			word += fmt.Sprint("*", a.Step)
		}
		if a.HasOrigin {
			word += fmt.Sprintf("%+g", a.Origin)
		}
		words = append(words, word+conventions.UnitSymbol(a.Unit))
	}
	for _, c := range m.Channels {
		words = append(words, fmt.Sprintf("%s#%06x", c.Name, c.Colour))
	}
	if m.Colour {
		words = append(words, "colour")
	}
	for _, p := range m.Problems {
		words = append(words, "! "+p.String())
	}
	return strings.Join(words, " ")
}

func checkImages(t *testing.T, cases []imageCase) {
	t.Helper()
	for _, c := range cases {
		if got := summarise(t, imageTree(c.store())); got != c.want {
			t.Errorf("[%s] %s %s\ngot  %s\nwant %s", c.shape, c.group, c.own, got, c.want)
		}
	}
}

// multiscale is an image whose level s0 has some transformations.
func multiscale(members, transformations string) string {
	return fmt.Sprintf(`"multiscales":[{%s,"datasets":[{"path":"./s0/","coordinateTransformations":[%s]}]}]`, members, transformations)
}

const (
	planeAxes = `"axes":[{"name":"y","type":"space","unit":"nanometer"},{"name":"x","type":"space","unit":"nanometer"}]`
	systems   = `"coordinateSystems":[{"name":"other","axes":["y","x"]},{"name":"own",` + planeAxes + `},{"name":"third","axes":["y","x"]}]`
	intoOwn   = `{"type":"scale","scale":[2,3],"output":{"name":"own"}}`
)

func TestOMEAxesOfEachVersion(t *testing.T) {
	leadingOn := func(transformations string) string {
		return multiscale(systems+`,"coordinateTransformations":[`+transformations+`]`, intoOwn)
	}
	const toOther = `"input":{"name":"own"},"output":{"name":"other"}`
	checkImages(t, []imageCase{
		{shape: "1,2,3,4,5", group: multiscale(`"version":"0.1"`, ""), want: "time channel z y x"},
		{shape: "2,3,4", group: multiscale(`"axes":["x","c","y"]`, ""), want: "x channel y"},
		{shape: "2,3,4", group: multiscale(`"axes":[{"name":"angle"},{"name":"v","type":"space"},{"name":"u","type":"space"}]`, ""), want: "other y x"},
		{shape: "2,3", want: "y*20+7nm x*-3+50nm", group: `"ome":{` + multiscale(
			planeAxes+`,"coordinateTransformations":[{"type":"scale","scale":[10,1]},{"type":"translation","translation":[-3,0]}]`,
			`{"type":"scale","scale":[2,-3]},{"type":"translation","translation":[1,50]}`) + `}`},
		{shape: "2,3", group: multiscale(systems, `{"type":"scale","scale":[2,3],"output":"own"}`), want: "y*2nm x*3nm"},
		{shape: "2,3", group: leadingOn(`{"type":"scale","scale":[2,2],` + toOther + `}`), want: "y*4 x*6"},
		{shape: "2,3", group: leadingOn(`{"type":"mapAxis","mapAxis":[1,0],` + toOther + `}`), want: "y*2nm x*3nm"},
		{shape: "2,3", want: "y*2nm x*3nm", group: leadingOn(
			`{"type":"scale","scale":[2,2],` + toOther + `},{"type":"identity","input":{"name":"own"},"output":{"name":"third"}}`)},
		// SpatialData lists alternatives, which are not to be applied one after another.
		{shape: "2,3", want: "y*2nm x*3nm", group: multiscale(planeAxes+`,"coordinateTransformations":[
			{"type":"scale","scale":[5,5],"output":{"axes":["y","x"]}},{"type":"scale","scale":[7,7],"output":{"axes":["y","x"]}}]`, intoOwn)},

		{shape: "2,3,4", group: multiscale(planeAxes, ""), want: "other other other ! OME-Zarr: the image has 2 axes, but this level has 3"},
		{shape: "2,3", group: multiscale(planeAxes, `{"type":"scale","scale":[2]}`), want: "y x ! OME-Zarr: the scale [2] does not fit 2 axes"},
		{shape: "2,3", group: multiscale(planeAxes, `{"type":"scale","path":"s"}`), want: "y x ! OME-Zarr: the scale is kept in an array, which is not read"},
		{shape: "2,3", group: leadingOn(`{"type":"displacements",` + toOther + `}`),
			want: `y*2nm x*3nm ! OME-Zarr: a transformation of the type "displacements" is not read`},
		{shape: "2,3", group: multiscale(systems, `{"type":"identity","output":{"name":"lost"}}`),
			want: `other other ! OME-Zarr: the coordinate system "lost" of the level is not defined`},
		{shape: "2,3", group: multiscale(planeAxes, intoOwn), own: `"_ARRAY_DIMENSIONS":["x","y"]`,
			want: "x y ! OME-Zarr: the image has its axes in another order than the level's dimension names"},
	})
}

func TestStackedImagesKeepTheirAxes(t *testing.T) {
	c := imageCase{shape: "2,3", group: multiscale(planeAxes, intoOwn) + `,"omero":{"channels":[{"label":"DAPI"}]}`}
	parts := []join.Part{{Name: "a", Tree: imageTree(c.store())}, {Name: "b", Tree: imageTree(c.store())}}
	for dimension, want := range map[string]string{
		"time": "time y*2nm x*3nm DAPI#000000",
		"c":    "channel y*2nm x*3nm DAPI#000000 DAPI#000000",
	} {
		if got := summarise(t, join.New(parts, join.Options{Dimension: dimension, Stack: true})); got != want {
			t.Errorf("along %s: got %s, want %s", dimension, got, want)
		}
	}
}

func TestVoxelSizes(t *testing.T) {
	var cases []imageCase
	for own, want := range map[string]string{
		`"resolution":[40,8,4],"offset":[1,2,3],"units":["nm","nm","Nanometers"]`:             "z*40+1nm y*8+2nm x*4+3nm",
		`"transform":{"axes":["x","y","z"],"scale":[2,8,4],"units":["nm","nm","nm"]}`:         "x*2nm y*8nm z*4nm",
		`"pixelResolution":{"dimensions":[2,4,40],"unit":"nm"},"downsamplingFactors":[2,2,1]`: "z*40+0nm y*8+2nm x*4+1nm",
		`"voxel_size":[3,2],"axis_names":["y","x","c^"]`:                                      "y*3 x*2 channel",
		`"voxel_size":[3,2,1],"units":["s","K","K"]`:                                          "time*3s y*2 x*1",
		`"element_size_um":[2]`:       "other other x*2um",
		`"resolution":"0.25 degrees"`: "other other other",
		`"resolution":[1,1,1,1]`:      "other other other ! voxel size: resolution has the sizes [1,1,1,1], which do not fit 3 axes",
	} {
		cases = append(cases, imageCase{shape: "5,6,7", own: own, want: want})
	}
	checkImages(t, cases)
}

func TestColourAndUnnamedAxes(t *testing.T) {
	coloured := func(axes string, colours ...string) string {
		return multiscale(`"axes":[`+axes+`]`, "") + `,"omero":{"channels":[{"color":"` + strings.Join(colours, `"},{"color":"`) + `"}]}`
	}
	const first, last = `"c","y","x"`, `"y","x","c"`
	checkImages(t, []imageCase{
		{shape: "2,2,3,8,8", want: "time channel z y x"},
		{shape: "8,8,3", dataType: "|u1", want: "other other channel colour"},
		{shape: "2,2,8,8,4", dataType: "|u1", want: "time z y x channel colour"},
		{shape: "8,8,3", dataType: "|u1", own: `"element_size_um":[2,3]`, want: "y*2um x*3um channel colour"},
		{shape: "3,8,3", dataType: "|u1", want: "other other other"},
		{shape: "8,8,3", want: "other other other"},
		{shape: "8,8,3", own: `"_ARRAY_DIMENSIONS":["y","x","channel"]`, want: "y x channel colour"},
		{shape: "8,8,5", own: `"_ARRAY_DIMENSIONS":["y","x","c"]`, want: "y x channel"},
		{shape: "3,8,8", dataType: "|u1", group: coloured(first, "FF0000", "#00ff00", "0000FF"), want: "channel y x #ff0000 #00ff00 #0000ff colour"},
		{shape: "3,8,8", group: coloured(first, "FF0000", "00FF00", "0000FF"), want: "channel y x #ff0000 #00ff00 #0000ff"},
		{shape: "8,8,3", dataType: "|u1", group: coloured(last, "0000FF", "00FF00", "FF0000"), want: "y x channel #0000ff #00ff00 #ff0000"},
		{shape: "3,8,8", group: coloured(first, "FF0000"), want: "channel y x ! OME-Zarr: the number of channels is given as 1, but is 3"},
		{shape: "1,8,8", group: coloured(first, "red"), want: `channel y x #000000 ! OME-Zarr: the colour "red" is not six hexadecimal digits`},
	})
}

func TestChannelsFromOMEXML(t *testing.T) {
	document := func(declaration, channels string) string {
		return declaration + `<ome:OME xmlns:ome="x"><ome:Image><ome:Pixels>` + channels + `</ome:Pixels></ome:Image></ome:OME>`
	}
	const named = `<ome:Channel Name="µ"/><ome:Channel Fluor="b" Color="65535"/><ome:Channel Name="c"/>`
	const wantNamed = "channel y x µ#000000 b#0000ff c#000000"
	latin, _ := charmap.ISO8859_1.NewEncoder().String(document(`<?xml version="1.0" encoding="ISO-8859-1"?>`, named))
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(document(`<?xml version="1.0" encoding="UTF-16"?>`, named))

	m := imageCase{shape: "3,8,8", dataType: "|u1", group: multiscale(`"axes":["c","y","x"]`, "")}.store()
	m.Put(".zgroup", []byte(`{"zarr_format":2}`))
	m.Put(".zattrs", []byte(`{"bioformats2raw.layout":3}`))
	in := imageTree(m) // one for all, so each version must displace the one before
	for content, want := range map[string]string{
		document("\ufeff", named): wantNamed, latin: wantNamed, wide: wantNamed,
		document("", `<ome:Channel SamplesPerPixel="3"/>`): "channel y x #ff0000 #00ff00 #0000ff colour",
		document("", `<ome:Channel Name="a"/>`):            "channel y x ! OME-XML: the number of channels is given as 1, but is 3",
		"<OME>" + strings.Repeat("A", 9<<20):               "channel y x ! OME-XML: OME/METADATA.ome.xml: one of its parts, or its list of channels, passes the limit of 8 MiB",
		"<OME/>":                                           "channel y x ! OME-XML: OME/METADATA.ome.xml describes 0 images, but this is image 1",
		"<OME><Image>":                                     "channel y x ! OME-XML: OME/METADATA.ome.xml: XML syntax error on line 1: unexpected EOF",
	} {
		m.Put("OME/METADATA.ome.xml", []byte(content))
		if got := summarise(t, in); got != want {
			t.Errorf("%.300q\ngot  %s\nwant %s", content, got, want)
		}
	}
}

func planeHeader(t testing.TB, version2 bool) []byte {
	t.Helper()
	h := niftiheader.Header{Version2: version2, Extensions: []niftiheader.Extension{{Code: 6, Content: []byte("note")}}}
	h.Dim, h.Pixdim, h.XYZTUnits = [8]int64{2, 3, 2}, [8]float64{1, 0.1, 0.7}, niftiheader.Units["millimeter"]
	encoded, err := h.Encode()
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

// withHeader has the header among the attributes, as early writers did.
func withHeader(header []byte) imageCase {
	encoded := base64.StdEncoding.EncodeToString(header)
	return imageCase{shape: "2,3", group: multiscale(planeAxes, intoOwn) + `,"nifti":{"base64":"` + encoded + `"}`}
}

func TestNIfTIHeaderOutranksOME(t *testing.T) {
	c := withHeader(planeHeader(t, false))
	c.want = "y*0.7mm x*0.1mm"
	checkImages(t, []imageCase{c})
}

func FuzzNIfTIHeader(f *testing.F) {
	for _, version2 := range []bool{false, true} {
		encoded := planeHeader(f, version2)
		f.Add(encoded)
		f.Add(encoded[:len(encoded)-1])
	}
	f.Fuzz(func(t *testing.T, header []byte) {
		got := summarise(t, imageTree(withHeader(header).store()))
		if _, err := niftiheader.Parse(header); err != nil && len(header) > 0 && !strings.HasPrefix(got, "y*2nm x*3nm ! NIfTI-Zarr") {
			t.Errorf("%v, but the model is %s", err, got)
		}
	})
}

func TestQformRoundTrip(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		var given, again niftiheader.Fields
		given.Pixdim = [8]float64{float64(2*random.IntN(2) - 1), 0.5, 2, 3}
		for i := range given.Quatern { // some are longer than 1, which makes them half turns
			given.Quatern[i], given.Qoffset[i] = 1.6*random.Float64()-0.8, random.NormFloat64()
		}
		want := given.Qform()
		if !again.SetQform(want) {
			t.Fatalf("%v counts as sheared", want)
		}
		for row, values := range again.Qform() {
			for column, got := range values {
				if math.Abs(got-want[row][column]) > 1e-6 {
					t.Fatalf("%v came back as %v", want, again.Qform())
				}
			}
		}
	}
}

func TestConvertUnit(t *testing.T) {
	for _, c := range []struct {
		value    float64
		from, to string
		want     float64
	}{
		{4, "nanometer", "angstrom", 40}, {650, "nm", "\u03bcm", 0.65}, {1, "inch", "millimetre", 25.4},
		{1.5, "minute", "second", 90}, {1, "second", "meter", 0}, {1, "pixel", "meter", 0},
	} {
		if got, ok := conventions.ConvertUnit(c.value, c.from, c.to); got != c.want || ok != (c.want != 0) {
			t.Errorf("%v %s in %s = %v, %v; want %v", c.value, c.from, c.to, got, ok, c.want)
		}
	}
}
