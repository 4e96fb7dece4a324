package conventions_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/zarrfs/zarrfs/conventions"
	"github.com/zarrfs/zarrfs/conventions/join"
	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/store/storetest"
	"github.com/zarrfs/zarrfs/zarrcore/tree"
)

// specimen is an image of 1 x 2 x 3 on the axes c, y and x, with a name and a display range of its own.
func specimen(name, channel string, brightest int) imageCase {
	const axes = `"axes":[{"name":"c","type":"channel"},{"name":"y","unit":"nanometer"},{"name":"x","unit":"nanometer"}]`
	return imageCase{shape: "1,2,3", group: multiscale(`"name":"`+name+`",`+axes, `{"type":"scale","scale":[1,2,3]}`) + fmt.Sprintf(
		`,"omero":{"name":%q,"channels":[{"label":%q,"color":"0000FF","window":{"start":%d,"end":%d}}]}`, name, channel, brightest/10, brightest)}
}

func (c imageCase) nested() imageCase {
	c.group, c.own = `"ome":{"version":"0.5",`+c.group+`}`, `"_ARRAY_DIMENSIONS":["c","y","x"]`
	return c
}

func joined(o join.Options, stores ...*storetest.Memory) tree.Tree {
	var parts []join.Part
	for i, s := range stores {
		parts = append(parts, join.Part{Name: fmt.Sprint("p", i), Tree: imageTree(s)})
	}
	return join.New(parts, o)
}

func nodeAt(t *testing.T, in tree.Tree, at string) *tree.Node {
	t.Helper()
	n, err := in.Node(t.Context(), at)
	if err != nil {
		t.Fatal(err)
	}
	return n
}

var byTime = join.Options{Dimension: "t", Stack: true}

func TestJoinedImagesKeepTheirMeaningUnderOtherNames(t *testing.T) {
	a, b := specimen("a", "DAPI", 100), specimen("b", "DAPI", 900)
	for _, pair := range [][2]imageCase{{a, b}, {a.nested(), b.nested()}, {a, b.nested()}, {b.nested(), a}} {
		stack := joined(byTime, pair[0].store(), pair[1].store())
		if got, want := summarise(t, stack), "time channel y*2nm x*3nm DAPI#0000ff"; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		text := string(jsondoc.Marshal(nodeAt(t, stack, "0").Attributes))
		if text = strings.ReplaceAll(text, " ", ""); !strings.Contains(text, `{"start":10,"end":900}`) || strings.Contains(text, `"a"`) {
			t.Errorf("the group has one part's name, or not the range of both: %s", text)
		}
	}
}

func TestChannelsFollowOneAnotherAlongTheirAxis(t *testing.T) {
	in := joined(join.Options{Dimension: "c"}, specimen("a", "DAPI", 100).store(), specimen("b", "GFP", 100).store())
	if got, want := summarise(t, in), "channel y*2nm x*3nm DAPI#0000ff GFP#0000ff"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAStackKeepsTheChannelsOfOMEXML(t *testing.T) {
	s := imageCase{shape: "2,3", group: multiscale(planeAxes, "")}.store()
	s.Put(".zgroup", []byte(`{"zarr_format":2}`))
	s.Put(".zattrs", []byte(`{"bioformats2raw.layout":3}`))
	s.Put("OME/METADATA.ome.xml", []byte(`<OME><Image><Pixels><Channel Name="GFP" Color="16711935"/></Pixels></Image></OME>`))
	if got, want := summarise(t, joined(byTime, s, s)), "time y x GFP#00ff00"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAStackHasTheLevelsOfAllItsParts(t *testing.T) {
	shallow := imageCase{shape: "2,3", group: `"multiscales":[{"axes":["y","x"],"datasets":[{"path":"s0"}]}]`}
	deep := shallow
	deep.group = strings.Replace(deep.group, `}]}]`, `},{"path":"s1"}]}]`, 1)
	in := joined(byTime, deep.store(), shallow.store())
	p, err := conventions.NewReader(in, func(conventions.Input) {}).Pyramid(t.Context(), conventions.Member{Node: nodeAt(t, in, "0"), Path: "0"})
	if err != nil || p == nil || len(p.Levels) != 1 {
		t.Errorf("got the pyramid %v and the error %v", p, err)
	}
}

func TestImagesThatMeanSomethingElseAreNotJoined(t *testing.T) {
	on := func(axes string) imageCase { return imageCase{shape: "3,3", group: multiscale(`"axes":`+axes, "")} }
	for word, pair := range map[string][2]imageCase{
		"channels": {specimen("a", "DAPI", 100), specimen("a", "GFP", 100)},
		"axes":     {on(`["y","x"]`), on(`["x","y"]`)},
	} {
		if err := nodeAt(t, joined(byTime, pair[0].store(), pair[1].store()), "0/s0").Err; err == nil || !strings.Contains(err.Error(), word) {
			t.Errorf("got %v, want an error about the %s", err, word)
		}
	}
}
