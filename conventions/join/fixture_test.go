package join

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/zarrfs/zarrfs/store/storetest"
	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/tree"
)

type members = map[string]any

// array is a uint8 array in one chunk, which is absent if there is no data.
type array struct {
	dimensions string
	shape      []int64
	data       []byte
	attributes members
	// more replaces members of zarr.json.
	more members
}

func vector(dimension string, data ...byte) array {
	return array{dimensions: dimension, shape: []int64{int64(len(data))}, data: data}
}

func (a array) with(attributes members) array {
	a.attributes = attributes
	return a
}

func (a array) filled(fill int) array {
	a.more = members{"fill_value": fill}
	return a
}

// contents maps paths to arrays. The groups around them are implied.
type contents map[string]array

func putJSON(s *storetest.Memory, key string, document members) {
	data, err := json.Marshal(document)
	if err != nil {
		panic(err)
	}
	s.Put(key, data)
}

func (c contents) putIn(s *storetest.Memory) {
	for at, a := range c {
		for group := at; group != ""; {
			group = tree.Parent(group)
			putJSON(s, path.Join(group, "zarr.json"), members{"zarr_format": 3, "node_type": "group"})
		}
		document := members{
			"zarr_format": 3, "node_type": "array", "data_type": "uint8", "fill_value": 0, "shape": a.shape,
			"chunk_grid":         members{"name": "regular", "configuration": members{"chunk_shape": a.shape}},
			"chunk_key_encoding": members{"name": "default"}, "codecs": []members{{"name": "bytes"}},
			"dimension_names": strings.Fields(a.dimensions), "attributes": a.attributes,
		}
		maps.Copy(document, a.more)
		putJSON(s, path.Join(at, "zarr.json"), document)
		if a.data != nil {
			s.Put(path.Join(at, "c"+strings.Repeat("/0", len(a.shape))), a.data)
		}
	}
}

const ttl = 20 * time.Millisecond

// fixture is a join of parts named p0, p1 and so on.
type fixture struct {
	tree.Tree
	t      *testing.T
	stores []*storetest.Memory
}

func newFixture(t *testing.T, o Options, each ...contents) fixture {
	return newFixtureWithTTL(t, ttl, o, each...)
}

func newFixtureWithTTL(t *testing.T, ttl time.Duration, o Options, each ...contents) fixture {
	f := fixture{t: t}
	engine := zarrcore.NewEngine(zarrcore.Options{TTL: func(bool) time.Duration { return ttl }})
	var parts []Part
	for i, c := range each {
		s := storetest.NewMemory()
		c.putIn(s)
		f.stores, parts = append(f.stores, s), append(parts, Part{fmt.Sprint("p", i), tree.New(s, engine)})
	}
	f.Tree = New(parts, o)
	return f
}

func (f fixture) node(at string) *tree.Node {
	f.t.Helper()
	n, err := f.Node(f.t.Context(), at)
	if err != nil {
		f.t.Fatal(err)
	}
	return n
}

// want checks an array's dimensions, shape and elements.
func (f fixture) want(at, want string) {
	f.t.Helper()
	n := f.node(at)
	if n.Err != nil {
		f.t.Fatal(n.Err)
	}
	if got := f.describe(n.Array); got != want {
		f.t.Errorf("%q is %s, want %s", at, got, want)
	}
}

func (f fixture) describe(a *zarrcore.Array) string {
	f.t.Helper()
	r, box := zarrcore.NewReading(f.t.Context()), zarrcore.Whole(a.Shape)
	data := make([]byte, box.Elements())
	var values any = data
	var err error
	if a.Type.Variable() {
		values, err = r.Strings(a, box)
	} else {
		err = r.Read(a, box, data)
	}
	if err != nil {
		f.t.Fatal(err)
	}
	return fmt.Sprint(a.Dimensions, a.Shape, values)
}

func (f fixture) wantRefusal(at string, words ...string) {
	f.t.Helper()
	err := f.node(at).Err
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			f.t.Errorf("%q: got %v, want an error that says %q", at, err, word)
		}
	}
}

func (f fixture) wantChildren(at, want string) {
	f.t.Helper()
	var names []string
	for name, err := range f.Children(f.t.Context(), at) {
		if err != nil {
			f.t.Fatal(err)
		}
		names = append(names, name)
	}
	if got := strings.Join(names, " "); got != want {
		f.t.Errorf("%q holds %q, want %q", at, got, want)
	}
}
