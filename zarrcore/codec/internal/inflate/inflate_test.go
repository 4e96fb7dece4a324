package inflate

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"errors"
	"hash/adler32"
	"io"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/zarrfs/zarrfs/zarrcore/codec/internal/scratch"
)

// sample mixes literals of very unequal frequency, which get long codes, with matches of all lengths and distances.
func sample(r *rand.Rand, size int) []byte {
	data := []byte{0}
	for len(data) < size {
		if r.IntN(8) > 0 {
			data = append(data, byte(bits.TrailingZeros32(r.Uint32())*16+r.IntN(16)))
			continue
		}
		distance := 1 + r.IntN(min(len(data), 1<<r.IntN(16)))
		for range r.IntN(1 << r.IntN(10)) {
			data = append(data, data[len(data)-distance])
		}
	}
	return data[:size]
}

func compress[W io.WriteCloser](t testing.TB, newWriter func(io.Writer, int) (W, error), level int, data []byte) []byte {
	t.Helper()
	var stream bytes.Buffer
	w, err := newWriter(&stream, level)
	if err == nil {
		_, err = w.Write(data)
	}
	if err := errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	return stream.Bytes()
}

// guarded runs a decoder, and fails the test if that writes past its output.
func guarded(t *testing.T, size int, decode func(dst []byte) (int, error)) ([]byte, error) {
	t.Helper()
	guard := bytes.Repeat([]byte{0xa5}, 128)
	dst := append(make([]byte, size), guard...)
	n, err := decode(dst[:size])
	if !bytes.Equal(dst[size:], guard) {
		t.Fatal("the decoder wrote past its output")
	}
	return dst[:n], err
}

func decodeTo(t *testing.T, size int, src []byte) ([]byte, error) {
	t.Helper()
	return guarded(t, size, func(dst []byte) (int, error) { return Decode(dst, src) })
}

func TestStreamsOfEveryLevel(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for _, size := range []int{0, 1, 50, 400, 5000, 400000} {
		for _, level := range []int{flate.HuffmanOnly, flate.NoCompression, 1, 5} {
			want := sample(r, size)
			for _, stream := range [][]byte{compress(t, zlib.NewWriterLevel, level, want), compress(t, gzip.NewWriterLevel, level, want)} {
				if got, err := decodeTo(t, size, stream); err != nil || !bytes.Equal(got, want) {
					t.Fatalf("%d bytes at level %d: wrong bytes, error %v", size, level, err)
				}
				if _, err := decodeTo(t, size/2, stream); size > 0 && !errors.As(err, new(scratch.OverflowError)) {
					t.Errorf("%d bytes at level %d into half the room: %v", size, level, err)
				}
				if _, err := decodeTo(t, size, stream[:r.IntN(len(stream))]); err == nil {
					t.Errorf("%d bytes at level %d: a truncated stream was accepted", size, level)
				}
				stream[len(stream)-1]++
				if _, err := decodeTo(t, size, stream); !errors.Is(err, errChecksum) {
					t.Errorf("%d bytes at level %d with a wrong trailer: %v", size, level, err)
				}
			}
		}
	}
}

func TestGzipMembersWithOptionalFields(t *testing.T) {
	described := func(w io.Writer, _ int) (*gzip.Writer, error) {
		z := gzip.NewWriter(w)
		z.Name, z.Comment, z.Extra = "name", "comment", []byte{0, 1, 2}
		return z, nil
	}
	stream := slices.Concat(compress(t, described, 0, []byte("one ")), []byte{0, 0}, compress(t, gzip.NewWriterLevel, 1, []byte("two")))
	if got, err := decodeTo(t, 7, stream); err != nil || string(got) != "one two" {
		t.Errorf("got %q, error %v", got, err)
	}
}

// compareWithLibrary requires the same verdict on a raw stream as the standard library's, and the same bytes.
func compareWithLibrary(t *testing.T, stream []byte) {
	t.Helper()
	const room = 20000
	want, unread := make([]byte, room), bytes.NewReader(stream)
	n, wantErr := scratch.ReadAll(want, flate.NewReader(unread))
	var rest []byte
	got, err := guarded(t, room, func(dst []byte) (n int, err error) {
		n, rest, err = decodeBlocks(dst, stream)
		return n, err
	})
	if (err == nil) != (wantErr == nil) || err == nil && (!bytes.Equal(got, want[:n]) || len(rest) != unread.Len()) {
		t.Fatalf("got %d bytes and %v, but the library %d and %v, for %x", len(got), err, n, wantErr, stream)
	}
}

func TestDamageIsJudgedAsByTheStandardLibrary(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for range 30 {
		stream := compress(t, flate.NewWriter, 1+r.IntN(6), sample(r, r.IntN(8000)))
		for range 60 {
			damaged := slices.Clone(stream)
			damaged[r.IntN(len(damaged))] ^= 1 << r.IntN(8)
			compareWithLibrary(t, damaged)
		}
	}
}

func FuzzAgainstTheStandardLibrary(f *testing.F) {
	r := rand.New(rand.NewPCG(3, 3))
	for _, size := range []int{20, 300, 3000} {
		for _, level := range []int{flate.HuffmanOnly, flate.NoCompression, 6} {
			f.Add(compress(f, flate.NewWriter, level, sample(r, size)))
		}
	}
	f.Fuzz(compareWithLibrary)
}

func TestAdler32(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 4))
	for _, size := range []int{0, 1, 7, 8, 32, 4095, 4096, 4097, 100000} {
		for _, data := range [][]byte{sample(r, size), bytes.Repeat([]byte{0xff}, size)} {
			if got, want := Adler32(data), adler32.Checksum(data); got != want {
				t.Errorf("%d bytes: got %08x, want %08x", size, got, want)
			}
		}
	}
}

func BenchmarkZlib(b *testing.B) {
	data := sample(rand.New(rand.NewPCG(5, 5)), 4<<20)
	stream := compress(b, zlib.NewWriterLevel, 1, data)
	b.SetBytes(int64(len(data)))
	b.ReportAllocs()
	for b.Loop() {
		if _, err := Decode(data, stream); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkAdler32(b *testing.B) {
	data := make([]byte, 256<<10)
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		Adler32(data)
	}
}
