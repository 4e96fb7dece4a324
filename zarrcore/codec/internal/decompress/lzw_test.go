package decompress

import (
	"bytes"
	"compress/lzw"
	"errors"
	"io"
	"math/rand/v2"
	"testing"

	"github.com/zarrfs/zarrfs/zarrcore/codec/internal/scratch"
)

// Streams that imagecodecs wrote are among the vectors of the codec package. These cover the habits of other writers.

func TestLZWFromBeforeTIFF6(t *testing.T) {
	want := sample(rand.New(rand.NewPCG(3, 3)), 200000)
	asInGIF := func(w io.Writer, _ int) (io.WriteCloser, error) { return lzw.NewWriter(w, lzw.LSB, 8), nil }
	got := make([]byte, len(want))
	if n, err := LZW(got, compress(t, asInGIF, 0, want)); err != nil || !bytes.Equal(got[:n], want) {
		t.Errorf("wrong bytes, error %v", err)
	}
}

// nineBitCodes packs codes from the highest bit.
func nineBitCodes(codes ...int) []byte {
	packed := make([]byte, (9*len(codes)+7)/8)
	for bit := range 9 * len(codes) {
		packed[bit/8] |= byte(codes[bit/9]>>(8-bit%9)&1) << (7 - bit%8)
	}
	return packed
}

func TestEndsOfLZWStreams(t *testing.T) {
	for name, c := range map[string]struct {
		codes []int
		err   error
	}{
		"an end code, then anything": {codes: []int{lzwClear, 'a', 'b', 258, lzwEnd, 'x'}},
		"no end code":                {codes: []int{lzwClear, 'a', 'b', 258}},
		"no end code, then zeros":    {codes: []int{lzwClear, 'a', 'b', 258, 0, 0}},
		"one zero too many":          {[]int{lzwClear, 'a', 'b', 258, 0, lzwEnd}, scratch.OverflowError{}},
		"a string too many":          {[]int{lzwClear, 'a', 'b', 258, 258}, scratch.OverflowError{}},
		"a string not yet made":      {[]int{lzwClear, 'a', 259}, errLZW},
		"a string that was cleared":  {[]int{lzwClear, 'a', 'b', lzwClear, 258}, errLZW},
	} {
		got := make([]byte, 4)
		if n, err := LZW(got, nineBitCodes(c.codes...)); !errors.Is(err, c.err) || err == nil && string(got[:n]) != "abab" {
			t.Errorf("%s: got %q, error %v", name, got[:n], err)
		}
	}
}

func TestPackBitsSkipsPadding(t *testing.T) {
	got := make([]byte, 5)
	if n, err := PackBits(got, []byte("\x01ab\x80\xfec\x00")); err != nil || string(got[:n]) != "abccc" {
		t.Errorf("got %q, error %v", got[:n], err)
	}
}
