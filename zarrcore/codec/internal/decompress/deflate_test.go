package decompress

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"errors"
	"fmt"
	"hash/adler32"
	"io"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/zarrfs/zarrfs/zarrcore/codec/internal/scratch"
)

// sample mixes skewed literals with matches of all lengths and distances.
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

func deflateTo(size int, src []byte) ([]byte, error) {
	dst := make([]byte, size)
	n, err := Deflate(dst, src)
	return dst[:n], err
}

func TestStreamsOfEveryLevel(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for _, size := range []int{0, 1, 50, 400, 5000, 400000} {
		for _, level := range []int{flate.HuffmanOnly, flate.NoCompression, 1, 5} {
			want := sample(r, size)
			for _, stream := range [][]byte{compress(t, zlib.NewWriterLevel, level, want), compress(t, gzip.NewWriterLevel, level, want)} {
				if got, err := deflateTo(size, stream); err != nil || !bytes.Equal(got, want) {
					t.Fatalf("%d bytes at level %d: wrong bytes, error %v", size, level, err)
				}
				if _, err := deflateTo(size/2, stream); size > 0 && !errors.As(err, new(scratch.OverflowError)) {
					t.Errorf("%d bytes at level %d into half the room: %v", size, level, err)
				}
				if _, err := deflateTo(size, stream[:r.IntN(len(stream))]); err == nil {
					t.Errorf("%d bytes at level %d: a truncated stream was accepted", size, level)
				}
				stream[len(stream)-1]++
				if _, err := deflateTo(size, stream); err == nil || !strings.Contains(err.Error(), "checksum") {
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
	if got, err := deflateTo(7, stream); err != nil || string(got) != "one two" {
		t.Errorf("got %q, error %v", got, err)
	}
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

func BenchmarkDeflate(b *testing.B) {
	for _, size := range []int{4 << 10, 4 << 20} {
		data := sample(rand.New(rand.NewPCG(5, 5)), size)
		for name, stream := range map[string][]byte{"zlib": compress(b, zlib.NewWriterLevel, 1, data), "gzip": compress(b, gzip.NewWriterLevel, 1, data)} {
			b.Run(fmt.Sprint(name, size), func(b *testing.B) {
				b.SetBytes(int64(size))
				b.ReportAllocs()
				for b.Loop() {
					if _, err := Deflate(data, stream); err != nil {
						b.Fatal(err)
					}
				}
			})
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
