package blosc

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/snappy"
	"github.com/pierrec/lz4/v4"
)

// Chunks written by c-blosc are among the vectors of the codec package. These cover what its builds leave out.

const withLZ4, withSnappy = 1 << 5, 2 << 5

// encode shuffles items of four bytes and stores the blocks last to first, as a threaded writer may.
func encode(t testing.TB, data []byte, compressor byte, blockSize int) []byte {
	t.Helper()
	blocks := slices.Collect(slices.Chunk(data, blockSize))
	chunk := make([]byte, headerBytes+4*len(blocks))
	var encoder lz4.Compressor
	for i, block := range slices.Backward(blocks) {
		binary.LittleEndian.PutUint32(chunk[headerBytes+4*i:], uint32(len(chunk)))
		shuffled := slices.Clone(block)
		for at := range len(block) &^ 3 {
			shuffled[at%4*(len(block)/4)+at/4] = block[at]
		}
		for stream := range slices.Chunk(shuffled, max(blockSize/4, len(block)%blockSize)) {
			packed := make([]byte, snappy.MaxEncodedLen(len(stream)))
			if compressor == withSnappy {
				packed = snappy.Encode(packed, stream)
			} else if n, err := encoder.CompressBlock(stream, packed); err == nil {
				packed = packed[:n]
			}
			if len(packed) == 0 || len(packed) >= len(stream) {
				packed = stream
			}
			chunk = append(binary.LittleEndian.AppendUint32(chunk, uint32(len(packed))), packed...)
		}
	}
	copy(chunk, []byte{blosc1Version, 1, compressor | flagByteShuffle, 4})
	for i, field := range []int{len(data), blockSize, len(chunk)} {
		binary.LittleEndian.PutUint32(chunk[4+4*i:], uint32(field))
	}
	return chunk
}

// ramp has a noisy low byte in each item, and smooth high ones.
func ramp(size int) []byte {
	r, data := rand.New(rand.NewPCG(1, 1)), make([]byte, 0, size+4)
	for i := uint32(0); len(data) < size; i++ {
		data = binary.LittleEndian.AppendUint32(data, i&^0xff|r.Uint32()&0xff)
	}
	return data[:size]
}

func TestSnappyBlocksInAnyOrderWithTrailingBytes(t *testing.T) {
	want := ramp(10003)
	got := make([]byte, len(want))
	if n, err := Decode(got, append(encode(t, want, withSnappy, 4096), 1, 2, 3), 1); err != nil || !bytes.Equal(got[:n], want) {
		t.Errorf("wrong bytes, error %v", err)
	}
}

func TestALargeChunkIsDecodedInParallel(t *testing.T) {
	want := ramp(parallelBytes + 300001)
	chunk, got := encode(t, want, withLZ4, 96<<10), make([]byte, len(want))
	if n, err := Decode(got, chunk, 3); err != nil || !bytes.Equal(got[:n], want) {
		t.Errorf("wrong bytes, error %v", err)
	}
	read := func(offset, length int64) ([]byte, error) { return chunk[offset:][:length], nil }
	if err := DecodeRange(got[:len(got)-9], 5, int64(len(want)), read, 3); err != nil || !bytes.HasPrefix(want[5:], got[:len(got)-9]) {
		t.Errorf("wrong range, error %v", err)
	}
}

func TestAWorkersPanicReachesTheCaller(t *testing.T) {
	chunk := encode(t, make([]byte, parallelBytes+4096), withLZ4, 1<<20)
	inner := &compressors[withLZ4>>5]
	defer func(sound compressor) { *inner = sound }(*inner)
	inner.decode = func(_, _ []byte) (int, error) { panic("a fault") }
	defer func() {
		if report, _ := recover().(string); !strings.Contains(report, "a fault") || !strings.Contains(report, "decodeStreams") {
			t.Errorf("the caller got %q, not the worker's panic and stack", report)
		}
	}()
	_, err := Decode(make([]byte, parallelBytes+4096), chunk, 3)
	t.Errorf("decoding returned, with the error %v", err)
}

// extendedChunk is a Blosc2 chunk of eight bytes, in one stream of zeros.
func extendedChunk() []byte {
	return slices.Concat([]byte{5, 1, flagsExtended | flagUnsplit, 4, 8, 0, 0, 0, 8, 0, 0, 0, 40, 0, 0, 0}, make([]byte, 16), []byte{36, 0, 0, 0, 0, 0, 0, 0})
}

func TestWhatIsNotReadOfBlosc2IsRefusedByName(t *testing.T) {
	got := []byte("not zero")
	if _, err := Decode(got, extendedChunk(), 1); err != nil || !bytes.Equal(got, make([]byte, 8)) {
		t.Fatalf("got %q, error %v", got, err)
	}
	for _, c := range []struct {
		at          int
		patch, part string
	}{
		{0, "\x9e\xa8b2frame", "frame"},
		{2, "\xd5", "plugins"},
		{16, "\x20", "filter 32"},
		{16, "\x01\x03", "delta filter"},
		{30, "\x01", "variable length"},
		{31, "\x01", "dictionary"},
		{31, "\x40", "uninitialized"},
		{31, "\x50", "damaged"},
		{36, "\xfe\xff\xff\xff", "run of one byte"},
	} {
		chunk := extendedChunk()
		copy(chunk[c.at:], c.patch)
		if _, err := Decode(got, chunk, 1); err == nil || !strings.Contains(err.Error(), c.part) {
			t.Errorf("%q at %d: got %v, want %q", c.patch, c.at, err, c.part)
		}
	}
}

func TestARangeReadsOnlyItsBlocks(t *testing.T) {
	want := ramp(100 * 4096)
	chunk, got, total := encode(t, want, withLZ4, 4096), make([]byte, 200), 0
	const offset = 50*4096 - 100
	err := DecodeRange(got, offset, int64(len(want)), func(offset, length int64) ([]byte, error) {
		total += int(length)
		return chunk[offset:][:length], nil
	}, 1)
	if err != nil || !bytes.HasPrefix(want[offset:], got) || total > 3*len(chunk)/100 {
		t.Errorf("read %d of %d bytes, error %v", total, len(chunk), err)
	}
}

func TestDamagedHeaders(t *testing.T) {
	sound, _ := hex.DecodeString("0201100108000000080000001f000000140000000700000001616260010063")
	got := make([]byte, 8)
	if _, err := Decode(got, sound, 1); err != nil || string(got) != "abababac" {
		t.Fatalf("got %q, error %v", got, err)
	}
	for _, c := range []struct {
		at    int
		value byte
		part  string
	}{
		{0, 0x1f, "not a Blosc chunk"},
		{2, 0x18, "damaged"},
		{2, 0xb0, "unknown inner compressor"},
		{2, 0x12, "uncompressed chunk"},
		{3, 0, "inconsistent"},
		{8, 0, "inconsistent"},
		{12, 0x20, "truncated"},
		{16, 0x04, "outside"},
		{20, 0x09, "outside"},
		{28, 0x05, "blosclz"},
	} {
		damaged := slices.Clone(sound)
		damaged[c.at] = c.value
		if _, err := Decode(got, damaged, 1); err == nil || !strings.Contains(err.Error(), c.part) {
			t.Errorf("byte %d as %#x: got %v, want %q", c.at, c.value, err, c.part)
		}
	}
}

func TestCopyMatchRepeatsEveryPeriod(t *testing.T) {
	for distance := 1; distance < 40; distance++ {
		for _, length := range []int{3, 8, 15, 16, 17, 33, 200, 600} {
			for _, spare := range []int{0, vectorBytes} {
				got := ramp(distance + length + spare)
				want := bytes.Repeat(got[:distance], length+1)[:distance+length]
				if copyMatch(got, distance, distance, length); !bytes.HasPrefix(got, want) {
					t.Fatalf("%d bytes from %d back", length, distance)
				}
			}
		}
	}
}

func BenchmarkShuffledLZ4(b *testing.B) {
	data := ramp(4 << 20)
	chunk := encode(b, data, withLZ4, 512<<10)
	b.SetBytes(int64(len(data)))
	b.ReportAllocs()
	for b.Loop() {
		if _, err := Decode(data, chunk, 1); err != nil {
			b.Fatal(err)
		}
	}
}
