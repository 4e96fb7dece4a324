package unzstd

import (
	"bytes"
	"errors"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/zarrfs/zarrfs/zarrcore/codec/internal/scratch"
)

// runs alternates stretches of noise with repeats of all periods and lengths.
func runs(r *rand.Rand, size int) []byte {
	data := []byte{0}
	noise, longest := 1+r.IntN(8), 4+r.IntN(14)
	for len(data) < size {
		for range r.IntN(1 << noise) {
			data = append(data, byte(bits.TrailingZeros32(r.Uint32())<<2|r.IntN(4)))
		}
		period := 1 + r.IntN(min(len(data), 1<<r.IntN(18)))
		for range r.IntN(1 << r.IntN(longest)) {
			data = append(data, data[len(data)-period])
		}
	}
	return data[:size]
}

func newEncoder(t testing.TB, options ...zstd.EOption) *zstd.Encoder {
	t.Helper()
	encoder, err := zstd.NewWriter(nil, append([]zstd.EOption{zstd.WithEncoderCRC(false), zstd.WithEncoderConcurrency(1)}, options...)...)
	if err != nil {
		t.Fatal(err)
	}
	return encoder
}

// decodeHere never falls back on the library, and fails the test if it writes past its output.
func decodeHere(t *testing.T, src []byte, room int) ([]byte, bool) {
	t.Helper()
	guard := bytes.Repeat([]byte{0xa5}, 64)
	dst, n := append(make([]byte, room), guard...), 0
	f, ok := parseFrame(src, room)
	if ok {
		n, ok = f.decode(dst[:room])
	}
	if !bytes.Equal(dst[room:], guard) {
		t.Fatal("the decoder wrote past its output")
	}
	return dst[:n], ok
}

func TestSoundFramesNeedNoFallback(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for _, level := range []zstd.EncoderLevel{zstd.SpeedFastest, zstd.SpeedDefault, zstd.SpeedBetterCompression} {
		encoder := newEncoder(t, zstd.WithEncoderLevel(level))
		for range 60 {
			want := runs(r, 1+r.IntN(1<<(5+r.IntN(15))))
			if got, ok := decodeHere(t, encoder.EncodeAll(want, nil), len(want)); !ok || !bytes.Equal(got, want) {
				t.Fatalf("%d bytes at level %v: accepted %v", len(want), level, ok)
			}
		}
	}
}

func TestChecksumsSeveralFramesAndOverflow(t *testing.T) {
	want := runs(rand.New(rand.NewPCG(2, 2)), 300000)
	plain, checked := newEncoder(t), newEncoder(t, zstd.WithEncoderCRC(true))
	var sizeless bytes.Buffer
	plain.Reset(&sizeless)
	if _, err := plain.Write(want); errors.Join(err, plain.Close()) != nil {
		t.Fatal(err)
	}
	skippable := []byte{0x50, 0x2a, 0x4d, 0x18, 1, 0, 0, 0, 9}
	for name, src := range map[string][]byte{
		"plain":    plain.EncodeAll(want, nil),
		"checked":  checked.EncodeAll(want, nil),
		"sizeless": sizeless.Bytes(),
		"several":  slices.Concat(plain.EncodeAll(want[:999], nil), skippable, checked.EncodeAll(want[999:], nil)),
	} {
		got := make([]byte, len(want))
		if n, err := Decode(got, src); err != nil || !bytes.Equal(got[:n], want) {
			t.Errorf("%s: wrong bytes, error %v", name, err)
		}
		for _, room := range []int{0, 100, len(want) - 1} {
			if _, err := Decode(make([]byte, room), src); !errors.As(err, new(scratch.OverflowError)) {
				t.Errorf("%s into %d bytes: %v", name, room, err)
			}
		}
		if _, err := Decode(got, src[:len(src)-1]); err == nil {
			t.Errorf("%s: a truncated frame was accepted", name)
		}
	}
}

// compareWithLibrary requires that whatever is accepted here is accepted by the library, as the same bytes.
func compareWithLibrary(t *testing.T, src []byte) {
	t.Helper()
	const room = 40000
	got, ok := decodeHere(t, src, room)
	if !ok {
		return
	}
	want := make([]byte, room)
	if n, err := decodeByLibrary(want, src); err != nil || !bytes.Equal(got, want[:n]) {
		t.Fatalf("got %d bytes, but the library %d and %v, for %x", len(got), n, err, src)
	}
}

func TestDamageIsJudgedAsByTheLibrary(t *testing.T) {
	r, encoder := rand.New(rand.NewPCG(3, 3)), newEncoder(t)
	for range 50 {
		src := encoder.EncodeAll(runs(r, 1+r.IntN(20000)), nil)
		for range 100 {
			damaged := slices.Clone(src)
			damaged[r.IntN(len(src))] ^= 1 << r.IntN(8)
			compareWithLibrary(t, damaged)
		}
	}
}

func FuzzAgainstTheLibrary(f *testing.F) {
	r, encoder := rand.New(rand.NewPCG(4, 4)), newEncoder(f, zstd.WithWindowSize(4<<10))
	for _, size := range []int{100, 1000, 3000, 10000, 30000} {
		f.Add(encoder.EncodeAll(runs(r, size), nil))
	}
	f.Fuzz(compareWithLibrary)
}

// BenchmarkRuns decodes what the bit shuffle makes of smooth numbers: noisy low bits, and runs in the high ones.
func BenchmarkRuns(b *testing.B) {
	r := rand.New(rand.NewPCG(5, 5))
	var data []byte
	for len(data) < 24<<10 {
		data = append(data, byte(r.Uint32()))
	}
	for len(data) < 64<<10 {
		data = append(data, bytes.Repeat([]byte{byte(-r.IntN(2))}, r.IntN(400))...)
	}
	src := newEncoder(b).EncodeAll(data, nil)
	for name, decode := range map[string]func(dst, src []byte) (int, error){"here": Decode, "library": decodeByLibrary} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			b.ReportAllocs()
			for b.Loop() {
				if _, err := decode(data, src); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
