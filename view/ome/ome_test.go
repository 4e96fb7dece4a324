package ome

import (
	"reflect"
	"testing"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/view/dataset"
	"github.com/zarrfs/zarrfs/zarrcore/meta"
)

func attributes(t *testing.T, text string) jsondoc.Object {
	t.Helper()
	object, err := jsondoc.ParseObject([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return object
}

func TestParseAxesOfEachVersion(t *testing.T) {
	for document, want := range map[string][]dataset.Spacing{
		`{"multiscales":[{"version":"0.2","datasets":[{"path":"s0"}]}]}`: {
			{Kind: Time, Name: "t"}, {Kind: Channels, Name: "c"}, {Kind: Space, Name: "z"}, {Kind: Space, Name: "y"}, {Kind: Space, Name: "x"},
		},
		`{"multiscales":[{"version":"0.3","axes":["c","x"],"datasets":[{"path":"./s0/"}]}]}`: {
			{Kind: Channels, Name: "c"}, {Kind: Space, Name: "x"},
		},
		`{"ome":{"multiscales":[{"axes":[{"name":"angle","type":"other"},{"name":"w","type":"space","unit":"meter"}],
			"coordinateTransformations":[{"type":"scale","scale":[1,4]}],
			"datasets":[{"path":"s0","coordinateTransformations":[{"type":"translation"},{"type":"scale","scale":[NaN,-0.5]}]}]}]}}`: {
			{Name: "angle"}, {Kind: Space, Name: "w", Step: 2, Unit: "meter"},
		},
		`{"multiscales":[{"axes":["x"],"datasets":[{"path":"s0","coordinateTransformations":[{"type":"scale","scale":[2,3]}]}]}]}`: {
			{Kind: Space, Name: "x"},
		},
	} {
		image, ok := Parse(attributes(t, document))
		if !ok || !reflect.DeepEqual(image.Levels, []Level{{"s0", want}}) {
			t.Errorf("%s\ngot  %+v\nwant %+v", document, image, want)
		}
	}
}

func TestParseRefusesWhatIsNoImage(t *testing.T) {
	for _, document := range []string{
		`{}`, `{"multiscales":[]}`, `{"multiscales":[3]}`, `{"multiscales":{"layout":[]}}`,
		`{"multiscales":[{"datasets":[{}]}]}`,
		`{"multiscales":[{"datasets":[{"path":"../other"}]}]}`,
		`{"multiscales":[{"datasets":[{"path":"/other"}]}]}`,
	} {
		if image, ok := Parse(attributes(t, document)); ok {
			t.Errorf("%s gave %+v", document, image)
		}
	}
}

func TestSpacingOf(t *testing.T) {
	nanometers := func(step float64) dataset.Spacing { return dataset.Spacing{Kind: Space, Step: step, Unit: "nanometer"} }
	for document, want := range map[string][]dataset.Spacing{
		`{"resolution":[40,8,4],"units":["nm","nm","nanometers"]}`:                              {nanometers(40), nanometers(8), nanometers(4)},
		`{"transform":{"scale":[8,4],"units":["nm","nm"]}}`:                                     {{}, nanometers(8), nanometers(4)},
		`{"pixelResolution":{"dimensions":[2,4,40],"unit":"nm"},"downsamplingFactors":[2,2,1]}`: {nanometers(40), nanometers(8), nanometers(4)},
		`{"element_size_um":[2]}`:              {{}, {}, {Kind: Space, Step: 2, Unit: "micrometer"}},
		`{"voxel_size":[3,2,1],"units":"K"}`:   {{Step: 3}, {Step: 2}, {Step: 1}},
		`{"resolution":"0.25 degrees"}`:        nil,
		`{"resolution":["coarse","and fine"]}`: nil,
		`{"resolution":[1,1,1,1]}`:             nil,
	} {
		d := &meta.Description{Shape: []int64{5, 6, 7}, Attributes: attributes(t, document)}
		if got := SpacingOf(d); !reflect.DeepEqual(got, want) {
			t.Errorf("%s\ngot  %+v\nwant %+v", document, got, want)
		}
	}
}

func TestStepIn(t *testing.T) {
	for _, c := range []struct {
		step     float64
		from, to string
		want     float64
	}{
		{4, "nanometer", "angstrom", 40}, {650, "nm", "\u03bcm", 0.65}, {1, "inch", "millimetre", 25.4},
		{1.5, "minute", "second", 90}, {1, "second", "meter", 0}, {1, "pixel", "meter", 0}, {0, "meter", "meter", 0},
	} {
		got, ok := StepIn(dataset.Spacing{Step: c.step, Unit: c.from}, c.to)
		if got != c.want || ok != (c.want != 0) {
			t.Errorf("%v %s in %s = %v, %v; want %v", c.step, c.from, c.to, got, ok, c.want)
		}
	}
}
