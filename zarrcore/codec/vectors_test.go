package codec

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/shard"
	"github.com/zarrfs/zarrfs/zarrcore/dtype"
	"github.com/zarrfs/zarrfs/zarrcore/strided"
)

// vector is a chunk written by testdata/make_vectors.py.
type vector struct {
	name, sum    string
	chain        *Chain
	shape        []int64
	stored, fill []byte
	// near is set for a lossy codec: another decoder's bytes, from which each may differ by the tolerance.
	near      []byte
	tolerance int64
}

var vectors = sync.OnceValue(func() (all []vector) {
	for line := range bytes.Lines(must(os.ReadFile("testdata/vectors.jsonl"))) {
		s := settings{Object: must(jsondoc.ParseObject(line))}
		v := vector{name: s.Text("name"), sum: s.Text("sha256"), stored: must(base64.StdEncoding.DecodeString(s.Text("stored")))}
		v.shape = s.integers("shape", len(s.List("shape")))
		v.near, v.tolerance = s.base64("near"), s.integer("tolerance", 0, 0, 255)
		if s.Value("codecs") != nil {
			t := must(dtype.ParseV3(s.Value("data_type")))
			v.fill = must(t.ParseFill(s.Value("fill_value")))
			v.chain = must(NewV3(s.List("codecs"), t, v.fill, len(v.shape)))
		} else {
			v.chain = must(NewV2(s.List("filters"), nil, s.Text("order"), must(dtype.ParseV2(s.Value("dtype"))), len(v.shape)))
		}
		all = append(all, v)
	}
	return all
})

func (v vector) check(t *testing.T, got []byte, err error) {
	t.Helper()
	sum := sha256.Sum256(got)
	right := hex.EncodeToString(sum[:]) == v.sum || v.tolerance > 0 && slices.EqualFunc(got, v.near, func(a, b byte) bool {
		return int64(max(a, b)-min(a, b)) <= v.tolerance
	})
	if err != nil || !right {
		t.Errorf("%s %v: got %.32x, error %v", v.name, v.chain.Names(), got, err)
	}
}

func TestVectors(t *testing.T) {
	var group sync.WaitGroup
	for _, v := range vectors() {
		for range 2 {
			group.Go(func() {
				got, err := decode(v.chain, v.stored, v.shape...)
				v.check(t, got, err)
			})
		}
	}
	group.Wait()
}

func TestTruncationIsAnErrorAndDamageNoPanic(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for _, v := range vectors() {
		for _, length := range []int{0, 1, len(v.stored) / 2, len(v.stored) - 1} {
			if got, err := decode(v.chain, v.stored[:length], v.shape...); err == nil && slices.Contains(v.chain.Names(), "imagecodecs_lzw") {
				v.check(t, got, nil) // only the end code is missing
			} else if err == nil {
				t.Errorf("%s %v: %d of %d bytes were accepted", v.name, v.chain.Names(), length, len(v.stored))
			}
		}
		for range 20 {
			damaged := slices.Clone(v.stored)
			damaged[r.IntN(len(damaged))] ^= 1 << r.IntN(8)
			if _, err := decode(v.chain, damaged, v.shape...); err == nil && strings.HasPrefix(v.name, "checksums") {
				t.Errorf("%s %v: damage was accepted", v.name, v.chain.Names())
			}
		}
	}
}

func TestAChunkLongerThanItsShapeIsAnError(t *testing.T) {
	for _, v := range vectors() {
		smaller := slices.Clone(v.shape)
		if smaller[0] /= 2; smaller[0] == 0 || v.chain.Sharding() != nil {
			continue
		}
		if _, err := decode(v.chain, v.stored, smaller...); err == nil {
			t.Errorf("%s %v was accepted at the shape %v", v.name, v.chain.Names(), smaller)
		}
	}
}

func TestRangesOfBloscChunks(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for _, v := range vectors() {
		if !v.chain.Blocked() {
			continue
		}
		whole, item := must(decode(v.chain, v.stored, v.shape...)), v.chain.element.Size
		read := func(offset, length int64) ([]byte, error) { return v.stored[offset : offset+length], nil }
		for range 10 {
			from := item * r.IntN(len(whole)/item)
			part := make([]byte, item*r.IntN((len(whole)-from)/item+1))
			if err := v.chain.DecodeRange(part, int64(from), int64(len(whole)), read); err != nil || !bytes.HasPrefix(whole[from:], part) {
				t.Errorf("%s: %d bytes at %d are wrong, error %v", v.name, len(part), from, err)
			}
		}
		wantError(t, v.chain.DecodeRange(nil, 0, int64(len(whole)-item), read), "not the expected")
	}
}

// readByRange decodes a box as a reader of single sub-chunks does.
func readByRange(c *Chain, dst []byte, strides []int64, stored []byte, shape []int64, fill []byte) {
	s := c.Sharding()
	if s == nil || !s.Ranged {
		strided.Copy(dst, must(decode(c, stored, shape...)), shape, strides, strided.RowMajor(shape, len(fill)), len(fill))
		return
	}
	g := s.Geometry(shape)
	index := must(s.IndexOf(stored, g))
	for entry := range int64(len(index) / shard.EntryBytes) {
		place, subShape := dst, make([]int64, len(shape))
		for axis, position := range g.Position(entry) {
			place, subShape[axis] = place[position*g.SubShape[axis]*strides[axis]:], g.Edge(axis, position)
		}
		if offset, length, empty := index.Entry(entry); empty {
			strided.Fill(place, subShape, strides, fill)
		} else {
			readByRange(s.Inner, place, strides, stored[offset:offset+length], subShape, fill)
		}
	}
}

func TestShardsReadTheSameBySubChunk(t *testing.T) {
	for _, v := range vectors() {
		if v.chain.Sharding() != nil && !v.chain.element.Variable() {
			got := make([]byte, count(v.shape)*int64(len(v.fill)))
			readByRange(v.chain, got, strided.RowMajor(v.shape, len(v.fill)), v.stored, v.shape, v.fill)
			v.check(t, got, nil)
		}
	}
}

// fuzzVectors mutates the small vectors of one group. The helper `decode` checks that nothing else is written to.
func fuzzVectors(f *testing.F, group string) {
	f.Helper()
	chosen := slices.DeleteFunc(slices.Clone(vectors()), func(v vector) bool { return !strings.HasPrefix(v.name, group) })
	for i, v := range chosen {
		f.Add(uint8(i), v.stored)
	}
	f.Fuzz(func(t *testing.T, i uint8, stored []byte) {
		v := chosen[int(i)%len(chosen)]
		got, err := decode(v.chain, stored, v.shape...)
		if bytes.Equal(stored, v.stored) {
			v.check(t, got, err)
		}
	})
}

func FuzzShards(f *testing.F) { fuzzVectors(f, "shards") }

func FuzzStrings(f *testing.F) { fuzzVectors(f, "strings") }

func FuzzCompressors(f *testing.F) { fuzzVectors(f, "compressors") }

func FuzzPcodec(f *testing.F) { fuzzVectors(f, "pcodec") }

func FuzzTIFF(f *testing.F) { fuzzVectors(f, "tiff") }

func FuzzPNG(f *testing.F) { fuzzVectors(f, "png") }

func FuzzJPEG(f *testing.F) { fuzzVectors(f, "jpeg") }

// FuzzBlosc also requires that whatever decodes by range agrees with the whole.
func FuzzBlosc(f *testing.F) {
	for _, v := range vectors() {
		if v.chain.Blocked() {
			f.Add(v.stored, uint16(9000))
		}
	}
	c := v2(`[{"id":"blosc"}]`, "|u1", 1)
	f.Fuzz(func(t *testing.T, stored []byte, offset uint16) {
		size := int64(littleEndian(stored[min(4, len(stored)):min(8, len(stored))]) % (1 << 18))
		whole, wholeErr := decode(c, stored, size)
		from := min(size, int64(offset))
		part := make([]byte, (size-from)/2)
		err := c.DecodeRange(part, from, size, func(offset, length int64) ([]byte, error) {
			rest := stored[min(offset, int64(len(stored))):]
			return rest[:min(length, int64(len(rest)))], nil
		})
		if err == nil && wholeErr == nil && !bytes.HasPrefix(whole[from:], part) {
			t.Error("a range differs from the whole")
		}
	})
}

func BenchmarkVectors(b *testing.B) {
	for _, v := range vectors() {
		b.Run(v.name+" "+strings.Join(v.chain.Names(), "+"), func(b *testing.B) {
			benchmarkDecode(b, v.chain, v.stored, v.shape...)
		})
	}
}
