package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// codecCases are the names that codec_stores.py knows.
var codecCases = strings.Fields(`
	codec/none codec/big-endian codec/transpose codec/gzip codec/zlib codec/zstd codec/lz4 codec/bz2 codec/lzma
	codec/blosc-blosclz codec/blosc-lz4 codec/blosc-lz4hc codec/blosc-zlib codec/blosc-zstd codec/blosc-bitshuffle
	codec/shuffle codec/delta codec/fixedscaleoffset codec/quantize codec/bitround codec/astype codec/packbits
	codec/crc32 codec/crc32c codec/adler32 codec/fletcher32 codec/jenkins_lookup3 codec/sharding codec/json2
	codec/packbits-v3 codec/scale_offset codec/cast_value codec/reshape
	codec/pcodec codec/blosc2 codec/imagecodecs_lz4 codec/lzw codec/lzw-horizontal codec/lzw-floatpred
	codec/packbits-tiff codec/png codec/jpeg
	type/bool type/int8 type/int16 type/int32 type/int64 type/uint8 type/uint16 type/uint32 type/uint64
	type/float16 type/float32 type/float64 type/complex64 type/complex128
	type/bfloat16 type/float8_e4m3fn type/int4 type/raw type/datetime type/timedelta
	type/fixed-bytes type/fixed-string type/record type/string type/bytes`)

func codecsAndTypes(b *bench) {
	t := b.table("Each codec and type: `dd bs=1M` of data.raw or data.jsonl, of a small and a large array",
		"Small, ms", "Large", "Large, MB", "MB/s", "Peak MiB")
	for _, name := range codecCases {
		t.row(name, func() ([]string, error) {
			store, err := b.generated("codec_stores.py", strings.Replace(name, "/", "-", 1))
			if err != nil {
				return nil, err
			}
			small, _, err := b.streamCodecCase(filepath.Join(store, "small"))
			if err != nil {
				return nil, err
			}
			large, size, err := b.streamCodecCase(filepath.Join(store, "large"))
			return []string{
				number(1000 * small.seconds), number(large.seconds), number(float64(size) / 1e6),
				megabytesASecond(size, large.seconds), number(large.peakMiB),
			}, err
		})
	}
	pcodecAgainstZstd(b)
}

func pcodecAgainstZstd(b *bench) {
	t := b.table("Pcodec against zstd, on the same chunks of float32", "Pcodec, MB/s", "zstd, MB/s", "Ratio")
	t.row("codec/pcodec-to-zstd", func() ([]string, error) {
		var speeds []float64
		for _, name := range []string{"codec-pcodec", "codec-zstd-repeated"} {
			store, err := b.generated("codec_stores.py", name)
			if err != nil {
				return nil, err
			}
			large, size, err := b.streamCodecCase(filepath.Join(store, "large"))
			if err != nil {
				return nil, err
			}
			speeds = append(speeds, float64(size)/1e6/large.seconds)
		}
		return []string{number(speeds[0]), number(speeds[1]), atLeast(speeds[0]/speeds[1], 0.5)}, nil
	})
}

func (b *bench) streamCodecCase(array string) (r result, size int64, err error) {
	var want struct {
		File     string
		Size     int64
		Checksum uint32
		// Tolerance is how far each byte of a lossy codec may lie from those of its own library.
		Tolerance byte
	}
	document, err := os.ReadFile(array + ".json")
	if err == nil {
		err = json.Unmarshal(document, &want)
	}
	if err != nil {
		return r, 0, err
	}
	r, err = b.measure(job{args: []string{array}, read: b.dd(want.File, "bs=1M"), check: func(mountpoint string) error {
		if want.Tolerance > 0 {
			return compareWithin(filepath.Join(mountpoint, want.File), array+".raw", want.Tolerance)
		}
		sum, err := checksum(func(out io.Writer) error { return copyFile(out, filepath.Join(mountpoint, want.File), 0) })
		if err == nil && sum != want.Checksum {
			return fmt.Errorf("wrong bytes: the CRC-32 of %s is %d, and its writer's is %d", array, sum, want.Checksum)
		}
		return err
	}})
	return r, want.Size, err
}

func compareWithin(gotPath, wantPath string, tolerance byte) error {
	got, gotErr := os.ReadFile(gotPath)
	want, wantErr := os.ReadFile(wantPath)
	if err := errors.Join(gotErr, wantErr); err != nil {
		return err
	}
	if !slices.EqualFunc(got, want, func(a, b byte) bool { return max(a, b)-min(a, b) <= tolerance }) {
		return fmt.Errorf("wrong bytes: they differ from %s by more than %d", wantPath, tolerance)
	}
	return nil
}
