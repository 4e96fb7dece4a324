package meta

import (
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/zarrcore/grid"
)

// Of repeated members the last counts, so tests append their changes to these documents.
const (
	plainV2 = `{"zarr_format":2,"shape":[5,7],"chunks":[2,4],"dtype":"<i2","order":"C","fill_value":null,"filters":null,"compressor":null`
	plainV3 = `{"zarr_format":3,"node_type":"array","shape":[5,7],"data_type":"int16","fill_value":0,
		"chunk_grid":{"name":"regular","configuration":{"chunk_shape":[2,4]}},"chunk_key_encoding":{"name":"default"},
		"codecs":[` + bytesCodec + `]`
	bytesCodec = `{"name":"bytes","configuration":{"endian":"little"}}`
)

func changed(document, members string) []byte {
	return []byte(strings.TrimSuffix(document+","+members, ",") + "}")
}

func regular(edges string) string {
	return `"chunk_grid":{"name":"regular","configuration":{"chunk_shape":` + edges + `}}`
}

func sharded(subShape, inner string) string {
	return fmt.Sprintf(`{"name":"sharding_indexed","configuration":{"chunk_shape":%s,"codecs":[%s],"index_codecs":[%s]}}`, subShape, inner, bytesCodec)
}

func nodeV2(t *testing.T, members, attributes string) *Node {
	t.Helper()
	node, err := ParseV2Array(changed(plainV2, members), []byte("{"+attributes+"}"))
	if err != nil {
		t.Fatalf("%s: %v", members, err)
	}
	return node
}

func nodeV3(t *testing.T, members string) *Node {
	t.Helper()
	node, err := ParseV3(changed(plainV3, members))
	if err != nil {
		t.Fatalf("%s: %v", members, err)
	}
	return node
}

func readable(t *testing.T, node *Node) *Array {
	t.Helper()
	if node.Err != nil {
		t.Fatal(node.Err)
	}
	return node.Array
}

func TestOdditiesOfV2ChangeNothing(t *testing.T) {
	want := readable(t, nodeV2(t, ``, ``)).Encoding
	for _, members := range []string{
		`"filters":[],"compressor":[],"fill_value":[]`,
		`"filters":{},"compressor":{},"fill_value":{}`,
		`"filters":[null],"compressor":{"id":"null"}`,
		`"compressor":{"type":"raw"}`,
		`"zarr_format":[2],"dtype":["<i2"],"order":["C"],"fill_value":[0],"dimension_separator":["."]`,
		`"zarr_format":"2","shape":["5",7.0],"chunks":[2e0,"4"],"fill_value":"0"`,
		`"order":null,"dimension_separator":null,"node_type":"array"`,
	} {
		if got := readable(t, nodeV2(t, members, ``)); got.Encoding != want || !slices.Equal(got.Shape, []int64{5, 7}) {
			t.Errorf("%s reads as %+v", members, got)
		}
	}
}

func TestOdditiesOfV3ChangeNothing(t *testing.T) {
	want := readable(t, nodeV3(t, ``)).Encoding
	for _, members := range []string{
		`"fill_value":null,"attributes":[],"dimension_names":null,"storage_transformers":[]`,
		`"extensions":[],"note":{"must_understand":false},"attributes":{"low":-Infinity}`,
		`"chunk_key_encoding":"default","data_type":{"name":"int16"},"node_type":null`,
		`"codecs":[{"configuration":{"endian":"little"},"name":"bytes"}]`,
		`"shape":[50,7]`,
	} {
		if got := readable(t, nodeV3(t, members)); got.Encoding != want {
			t.Errorf("%s reads as %+v", members, got)
		}
	}
}

func TestEncodingChangesWithTheMeaningOfChunks(t *testing.T) {
	seen := map[string]string{}
	for _, members := range []string{
		``, `"data_type":"uint16"`, `"fill_value":1`, regular(`[2,5]`), `"chunk_key_encoding":"v2"`, `"codecs":[` + bytesCodec + `,"crc32c"]`,
	} {
		encoding := readable(t, nodeV3(t, members)).Encoding
		if earlier, ok := seen[encoding]; ok {
			t.Errorf("%q and %q have one encoding", earlier, members)
		}
		seen[encoding] = members
	}
}

func TestFillValuesOfOtherLanguages(t *testing.T) {
	for members, want := range map[string]string{
		`"dtype":"|u1","fill_value":-1`:                     "ff",
		`"dtype":"<u8","fill_value":-2`:                     "feffffffffffffff",
		`"dtype":"<i4","fill_value":"NA"`:                   "00000080",
		`"dtype":"<f4","fill_value":"NA"`:                   "0000c07f",
		`"dtype":"<U1","_NCZARR_ARRAY":{},"fill_value":"x"`: "78",
		`"dtype":"|V1","fill_value":[7]`:                    "07",
	} {
		if got := hex.EncodeToString(readable(t, nodeV2(t, members, ``)).Fill); got != want {
			t.Errorf("%s gives %s, want %s", members, got, want)
		}
	}
}

func TestCodecsDecideTheTypeOfStrings(t *testing.T) {
	for members, want := range map[string]string{
		`"dtype":"|O","filters":[{"id":"vlen-utf8"}],"fill_value":0`: "string",
		`"dtype":"|O","filters":[{"id":"vlen-bytes"}]`:               "bytes",
		`"dtype":"<U0","filters":[{"id":"vlen-utf8"}]`:               "string",
	} {
		if got := readable(t, nodeV2(t, members, ``)); got.Type.Name != want || len(got.Fill) != 0 {
			t.Errorf("%s gives %s with the fill %q", members, got.Type, got.Fill)
		}
	}
}

func TestShownChunkShape(t *testing.T) {
	transposed := `{"name":"transpose","configuration":{"order":[1,0]}},`
	for members, want := range map[string]string{
		``:                            "[2 4] []",
		regular(`[[1,3,1,9],4]`):      "[3 4] []",
		`"shape":[],` + regular(`[]`): "[] []",
		`"codecs":[` + sharded(`[1,3]`, bytesCodec) + `]`:                   "[1 3] [2 4]",
		`"codecs":[` + transposed + sharded(`[2,1]`, bytesCodec) + `]`:      "[1 2] [2 4]",
		`"codecs":[` + sharded(`[2,2]`, sharded(`[1,2]`, bytesCodec)) + `]`: "[1 2] [2 4]",
	} {
		if a := readable(t, nodeV3(t, members)); fmt.Sprint(a.ChunkShape, a.ShardShape) != want {
			t.Errorf("%s gives %v and %v, want %s", members, a.ChunkShape, a.ShardShape, want)
		}
	}
}

func TestUnreadableArraysSayWhy(t *testing.T) {
	ones := "[1" + strings.Repeat(",1", grid.MaxRank) + "]"
	huge := regular(`[65536,32768]`)
	for want, node := range map[string]*Node{
		"no shape":              nodeV3(t, `"shape":null`),
		"-1 is not":             nodeV3(t, `"shape":[-1,7]`),
		"rank 32":               nodeV3(t, `"shape":`+ones+`,`+regular(ones)),
		"2^63-1 bytes":          nodeV3(t, `"shape":[2147483648,2147483648]`),
		"4 GiB":                 nodeV3(t, huge+`,"codecs":[`+bytesCodec+`,"gzip"]`),
		"1 GiB":                 nodeV3(t, huge+`,"codecs":[`+sharded(`[1,1]`, bytesCodec)+`]`),
		`member "offset"`:       nodeV3(t, `"offset":{"name":"x"}`),
		"concat-parts":          nodeV3(t, `"storage_transformers":[{"name":"concat-parts","must_understand":false}]`),
		"rot13":                 nodeV3(t, `"codecs":[`+bytesCodec+`,"rot13"]`),
		`encoding "fanout"`:     nodeV3(t, `"chunk_key_encoding":"fanout"`),
		`option "base"`:         nodeV3(t, `"chunk_key_encoding":{"name":"default","configuration":{"base":16}}`),
		"dimension_names":       nodeV3(t, `"dimension_names":["y"]`),
		"attributes are 3":      nodeV3(t, `"attributes":3`),
		"fill_value: -129":      nodeV2(t, `"dtype":"|u1","fill_value":-129`, ``),
		"pickle":                nodeV2(t, `"dtype":"|O","filters":[{"id":"pickle"}]`, ``),
		`order is "K"`:          nodeV2(t, `"order":"K"`, ``),
		`keys is "-"`:           nodeV2(t, `"dimension_separator":"-"`, ``),
		".zattrs: invalid JSON": nodeV2(t, ``, `"a":`),
	} {
		if !node.IsArray || node.Array != nil || node.Err == nil || !strings.Contains(node.Err.Error(), want) {
			t.Errorf("got %v, want %q", node.Err, want)
		}
	}
	readable(t, nodeV3(t, huge))
	readable(t, nodeV3(t, huge+`,"codecs":[`+sharded(`[512,512]`, bytesCodec+`,"gzip"`)+`]`))
}

func TestDocumentsThatAreNoNode(t *testing.T) {
	for _, text := range []string{``, `[]`, `{}`, `{"zarr_format":4,"node_type":"group"}`, `{"zarr_format":3,"node_type":"link"}`} {
		if node, err := ParseV3([]byte(text)); err == nil {
			t.Errorf("%s reads as %+v", text, node)
		}
	}
}

func TestKeys(t *testing.T) {
	for encoding, want := range map[string][2]string{
		`"default"`: {"c/2/0/17", "c"},
		`"v2"`:      {"2.0.17", "0"},
		`{"name":"default","configuration":{"separator":"."}}`:              {"c.2.0.17", "c"},
		`{"name":"v2","configuration":{"separator":"/"}}`:                   {"2/0/17", "0"},
		`{"name":"zarrs.default_suffix","configuration":{"suffix":".bin"}}`: {"c/2/0/17.bin", "c.bin"},
	} {
		keys := readable(t, nodeV3(t, `"chunk_key_encoding":`+encoding)).Keys
		for i, position := range [][]int64{{2, 0, 17}, {}} {
			parsed, ok := keys.Parse(want[i], len(position))
			if key := keys.Key(position); key != want[i] || !ok || !slices.Equal(parsed, position) {
				t.Errorf("%s: %v has the key %s, and %s is %v", encoding, position, key, want[i], parsed)
			}
		}
	}
	for _, key := range []string{"c/1", "c/1/2/3", "c/01/2", "c/+1/2", "c/-1/2", "d/1/2", "c/1/", "c/1/9223372036854775808", "zarr.json"} {
		if position, ok := readable(t, nodeV3(t, `"chunk_key_encoding":"default"`)).Keys.Parse(key, 2); ok {
			t.Errorf("%s is %v", key, position)
		}
	}
}

func TestOnlyAnUndeclaredSeparatorHasAnAlternative(t *testing.T) {
	if other, ok := readable(t, nodeV2(t, ``, ``)).Keys.Alternative(); !ok || other.Key([]int64{1, 2}) != "1/2" {
		t.Errorf("got %+v, %t", other, ok)
	}
	for _, members := range []string{`"dimension_separator":"."`, `"shape":[5],"chunks":[2]`} {
		if _, ok := readable(t, nodeV2(t, members, ``)).Keys.Alternative(); ok {
			t.Errorf("%s has one", members)
		}
	}
}

func TestConsolidated(t *testing.T) {
	v2, err := ParseConsolidatedV2([]byte(`{"metadata":{".zgroup":{"zarr_format":2},"/g\\x/.zattrs":"{\"a\":NaN}","../y/.zarray":{}}}`))
	if err != nil {
		t.Fatal(err)
	}
	if got, _ := v2.Document("g/x/.zattrs"); v2.Len() != 2 || string(got) != `{"a":NaN}` || !slices.Equal(v2.Children(""), []string{"g"}) {
		t.Errorf("got %s among %d keys", got, v2.Len())
	}
	const group = `{"zarr_format":3,"node_type":"group","consolidated_metadata":{"kind":"inline","metadata":{%s}}}`
	v3, err := ParseConsolidatedV3(fmt.Appendf(nil, group, `"g":`+fmt.Sprintf(group, `"nested":`+plainV3+`}`)+`,"g/x":`+plainV3+`}`))
	if err != nil {
		t.Fatal(err)
	}
	if got := v3.Children("g"); v3.Len() != 3 || !slices.Equal(got, []string{"nested", "x"}) || v3.Knows("h") {
		t.Errorf("got %v among %d keys", got, v3.Len())
	}
	document, _ := v3.Document("g/zarr.json")
	if sub, err := ParseV3(document); err != nil || sub.IsArray {
		t.Errorf("the subgroup is %+v, %v", sub, err)
	}
}

func TestConsolidatedMetadataKeepsEqualDocumentsOnce(t *testing.T) {
	text := []byte(`{"metadata":{".zgroup":{}`)
	for i := range 1000 {
		text = fmt.Appendf(text, `,"a%d/.zattrs":{"note":"%0500d"}`, i, i%3)
	}
	c, err := ParseConsolidatedV2(append(text, "}}"...))
	if err != nil {
		t.Fatal(err)
	}
	if got, _ := c.Document("a998/.zattrs"); string(got) != fmt.Sprintf(`{"note":"%0500d"}`, 2) || c.Footprint() > int64(len(text))/10 {
		t.Errorf("%d bytes take %d, and give %s", len(text), c.Footprint(), got)
	}
}

func TestNCZarr(t *testing.T) {
	for _, c := range []struct{ members, attributes, dimensions string }{
		{``, `"_nczarr_array":{"dimension_references":["/y","/g/x"]}`, "[y x]"},
		{`"_NCZARR_ARRAY":{"dimrefs":["/y","/x"],"storage":"chunked"}`, `"_ARRAY_DIMENSIONS":["y","x"]`, "[y x]"},
		{`"shape":[1],"chunks":[1]`, `"_nczarr_array":{"dimension_references":[],"scalar":1}`, "[_scalar_]"},
		{`"shape":[1],"chunks":[1],"_nczarr_array":{"dimrefs":[],"storage":"scalar"}`, `"_ARRAY_DIMENSIONS":[]`, "[_scalar_]"},
	} {
		a := readable(t, nodeV2(t, c.members, c.attributes+`,"a":1,"j":{},"_nczarr_attr":{"types":{"a":">f4","j":"|J0"}}`))
		got := fmt.Sprint(a.Dimensions, string(jsondoc.Marshal(a.Attributes)), a.AttributeTypes)
		if want := c.dimensions + `{"a":1,"j":{}}map[a:float32]`; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	group, err := ParseV2Group([]byte(`{"zarr_format":2}`), []byte(`{"title":"t","_NCProperties":"x","_nczarr_superblock":{}}`))
	if err != nil || string(jsondoc.Marshal(group.Attributes)) != `{"title":"t"}` {
		t.Errorf("the group is %+v, %v", group, err)
	}
}

func TestShuffleWithAnElementSizeOfZero(t *testing.T) {
	const shuffle = `"filters":[{"id":"shuffle","elementsize":0}]`
	for _, c := range []struct{ members, attributes, stored, want string }{
		{shuffle, "", "acbd", "acbd"},
		{shuffle, `"_ARRAY_DIMENSIONS":["y","x"]`, "acbd", "abcd"},
		{shuffle, `"_nczarr_array":{"dimension_references":["/y","/x"]}`, "acbd", "abcd"},
		{shuffle + `,"compressor":{"id":"base64"}`, "", "YWNiZA==", "abcd"},
		{`"compressor":{"id":"shuffle","elementsize":"0"}`, "", "acbd", "abcd"},
	} {
		got := make([]byte, 4)
		if err := nodeV2(t, c.members, c.attributes).Array.Codecs.Decode(got, []byte(c.stored), []int64{1, 2}); err != nil || string(got) != c.want {
			t.Errorf("%s with {%s}: got %q, error %v", c.members, c.attributes, got, err)
		}
	}
}

func TestTheEarlyDraftIsRefusedByName(t *testing.T) {
	_, err := ParseV3([]byte(`{"zarr_format":"https://purl.org/zarr/spec/protocol/core/3.0"}`))
	if err == nil || !strings.Contains(err.Error(), "early draft") {
		t.Errorf("got %v", err)
	}
}
