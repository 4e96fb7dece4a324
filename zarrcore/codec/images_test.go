package codec

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/jpeg"
	"image/png"
	"slices"
	"testing"
)

func greyJPEG(t *testing.T) (stored []byte, frame int) {
	t.Helper()
	var file bytes.Buffer
	if err := jpeg.Encode(&file, image.NewGray(image.Rect(0, 0, 8, 8)), nil); err != nil {
		t.Fatal(err)
	}
	return file.Bytes(), bytes.Index(file.Bytes(), []byte{0xff, 0xc0})
}

func TestWhatIsNotReadOfJPEGIsRefusedByName(t *testing.T) {
	sound, frame := greyJPEG(t)
	chain := v2(`[{"id":"imagecodecs_jpeg"}]`, "|u1", 2)
	wantDecoded(t, make([]byte, 64), chain, sound, 8, 8)
	for patch, cause := range map[string]string{
		"\xc3":                             "lossless",
		"\xc9":                             "arithmetic",
		"\xc1\x00\x0b\x0c":                 "12 bits",
		"\xc0\x00\x0b\x08\xff\xff\xff\xff": "more than the expected 64 bytes",
		"\xc0\x00\x0a":                     "damaged",
	} {
		stored := slices.Clone(sound)
		copy(stored[frame+1:], patch)
		_, err := decode(chain, stored, 8, 8)
		wantError(t, err, cause)
	}
	for setting, cause := range map[string]string{
		`"colorspace_jpeg":"RGB"`:    "1 components, so it is not RGB",
		`"colorspace_data":4`:        "from GRAYSCALE to CMYK",
		`"colorspace_data":"CIELAB"`: `"colorspace_data" is "CIELAB"`,
		`"tables":"*"`:               "base64",
		`"tables":"AAAA"`:            "tables: the data is not a JPEG",
		`"lossless":true`:            "lossless JPEG is not supported",
	} {
		chain, err := tryV3(`[{"name":"imagecodecs_jpeg","configuration":{`+setting+`}}]`, "uint8", 2)
		if err == nil {
			_, err = decode(chain, sound, 8, 8)
		}
		wantError(t, err, cause)
	}
}

func TestAPNGThatClaimsAHugeSizeIsNotDecoded(t *testing.T) {
	var file bytes.Buffer
	if err := png.Encode(&file, image.NewGray(image.Rect(0, 0, 8, 8))); err != nil {
		t.Fatal(err)
	}
	stored := file.Bytes()
	copy(stored[16:], "\x00\x10\x00\x00\x00\x10\x00\x00")
	binary.BigEndian.PutUint32(stored[29:], crc32.ChecksumIEEE(stored[12:29]))
	_, err := decode(v2(`[{"id":"imagecodecs_png"}]`, "|u1", 2), stored, 8, 8)
	wantError(t, err, "more than the expected 64 bytes")
}
