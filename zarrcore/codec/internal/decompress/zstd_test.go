package decompress

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/zarrfs/zarrfs/zarrcore/codec/internal/scratch"
)

func newEncoder(t testing.TB, options ...zstd.EOption) *zstd.Encoder {
	t.Helper()
	encoder, err := zstd.NewWriter(nil, append([]zstd.EOption{zstd.WithEncoderCRC(false), zstd.WithEncoderConcurrency(1)}, options...)...)
	if err != nil {
		t.Fatal(err)
	}
	return encoder
}

var zstdVariants = map[string]func(dst, src []byte) (int, error){"any": Zstd, "runs": ZstdOfRuns}

func TestZstdFrames(t *testing.T) {
	for name, decode := range zstdVariants {
		for _, size := range []int{1000, maxBlockBytes - 1, maxBlockBytes, 300000} {
			t.Run(fmt.Sprint(name, size), func(t *testing.T) { checkFrames(t, decode, sample(rand.New(rand.NewPCG(2, 2)), size)) })
		}
	}
}

func checkFrames(t *testing.T, decode func(dst, src []byte) (int, error), want []byte) {
	t.Helper()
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
		if n, err := decode(got, src); err != nil || !bytes.Equal(got[:n], want) {
			t.Errorf("%s: wrong bytes, error %v", name, err)
		}
		for _, room := range []int{0, 100, len(want) - 1} {
			if _, err := decode(make([]byte, room), src); !errors.As(err, new(scratch.OverflowError)) {
				t.Errorf("%s into %d bytes: %v", name, room, err)
			}
		}
		if _, err := decode(got, src[:len(src)-1]); err == nil {
			t.Errorf("%s: a truncated frame was accepted", name)
		}
	}
	damaged := checked.EncodeAll(want, nil)
	damaged[len(damaged)-1]++
	if _, err := decode(make([]byte, len(want)), damaged); err == nil {
		t.Error("a wrong checksum was accepted")
	}
}

// BenchmarkZstd decodes what the bit shuffle makes of smooth numbers: noisy low bits, and runs in the high ones.
func BenchmarkZstd(b *testing.B) {
	r := rand.New(rand.NewPCG(5, 5))
	var data []byte
	for len(data) < 24<<10 {
		data = append(data, byte(r.Uint32()))
	}
	for len(data) < 64<<10 {
		data = append(data, bytes.Repeat([]byte{byte(-r.IntN(2))}, r.IntN(400))...)
	}
	src := newEncoder(b).EncodeAll(data, nil)
	for name, decode := range zstdVariants {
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
