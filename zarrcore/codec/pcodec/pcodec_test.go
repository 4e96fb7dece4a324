package pcodec

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

// The codec package decodes, truncates and fuzzes the files of Pcodec's own writer. Here they go through the portable
// code, and files made by hand cover what that writer does not make.

func TestTheWritersFilesWithoutKernels(t *testing.T) {
	defer func(had bool) { hasKernels = had }(hasKernels)
	hasKernels = false
	lines, err := os.ReadFile("../testdata/vectors.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	dst, decoded := make([]byte, 1<<20), 0
	for line := range bytes.Lines(lines) {
		var v struct {
			Name, SHA256 string
			Stored       []byte
		}
		if err := json.Unmarshal(line, &v); err != nil {
			t.Fatal(err)
		}
		if strings.HasPrefix(v.Name, "pcodec") {
			decoded++
			if n, err := Decode(dst, v.Stored); err != nil || fmt.Sprintf("%x", sha256.Sum256(dst[:n])) != v.SHA256 {
				t.Errorf("%s: wrong bytes, error %v", v.Name, err)
			}
		}
	}
	if decoded == 0 {
		t.Error("there are no vectors of pcodec")
	}
}

// field is a value and its width in bits. A width of zero pads to a whole byte.
type field [2]uint64

var pad = []field{{}}

func pack(parts ...[]field) []byte {
	data, position := []byte(magic), uint64(8*len(magic))
	for _, f := range slices.Concat(parts...) {
		if f[1] == 0 {
			position = uint64(8 * len(data))
		}
		for bit := range f[1] {
			if position%8 == 0 {
				data = append(data, 0)
			}
			data[position/8] |= byte(f[0]>>bit&1) << (position % 8)
			position++
		}
	}
	return data
}

var fileHeader = []field{{3, 8}, {0, 8}, {0, 6}, {0, 1}, {}, {4, 8}, {1, 8}}

// chunkOf is a file with one chunk of uint32.
func chunkOf(count uint64, parts ...[]field) []byte {
	return pack(fileHeader, []field{{1, 8}, {count - 1, 24}}, slices.Concat(parts...), pad, []field{{0, 8}})
}

// constant is the bins of a variable that has one value.
func constant(latent uint64) []field { return []field{{0, 4}, {1, 15}, {latent, 32}, {0, 6}} }

const middle = 1 << 31

func TestFilesMadeByHand(t *testing.T) {
	tens := []field{{intMult, 4}, {10, 32}}
	for name, c := range map[string]struct {
		file []byte
		want []uint32
	}{
		"consecutive deltas of both variables": {
			chunkOf(3, tens, []field{{consecutive, 4}, {1, 3}, {1, 1}}, constant(middle+1), constant(middle+2), pad, []field{{5, 32}, {1, 32}}),
			[]uint32{51, 63, 75},
		},
		"lookbacks of both variables, at first to before the page": {
			chunkOf(5, tens, []field{{lookback, 4}, {1, 5}, {0, 4}, {1, 1}}, constant(2), constant(middle+1), constant(middle+2), pad, []field{{5, 32}, {3, 32}}),
			[]uint32{53, 12, 65, 24, 77},
		},
	} {
		want, _ := binary.Append(nil, binary.LittleEndian, c.want)
		got := make([]byte, len(want))
		if n, err := Decode(got, c.file); err != nil || !bytes.Equal(got[:n], want) {
			t.Errorf("%s: got %v, error %v", name, got, err)
		}
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	plain := []field{{classic, 4}, {noDelta, 4}}
	lookingBack := func(windowLog uint64) []field {
		return []field{{classic, 4}, {lookback, 4}, {windowLog - 1, 5}, {0, 4}, {0, 1}}
	}
	for cause, file := range map[string][]byte{
		"does not start with":    []byte("pco?\x03"),
		"standalone format has":  pack([]field{{4, 8}}),
		"format has version 5":   pack(fileHeader[:5], []field{{5, 8}, {0, 16}}),
		"withdrawn":              pack([]field{{0, 8}, {1, 8}, {0, 24}, {intMult, 4}}),
		"unknown number type 12": pack(fileHeader, []field{{12, 8}}),
		"not all of one type":    chunkOf(1, plain, constant(0), pad, []field{{2, 8}}),
		"unknown mode 5":         chunkOf(1, []field{{5, 4}}),
		"mode does not suit":     chunkOf(1, []field{{floatMult, 4}, {1, 32}}),
		"unknown delta encoding": chunkOf(1, []field{{classic, 4}, {4, 4}}),
		"bins are inconsistent":  chunkOf(1, plain, []field{{2, 4}, {2, 15}, {0, 40}, {0, 40}}),
		"no bins":                chunkOf(1, plain, []field{{0, 19}}),
		"padding":                chunkOf(1, plain, constant(0), []field{{1, 1}}),
		"outside its dictionary": chunkOf(1, []field{{dictionary, 4}, {1, 25}, {}, {7, 32}, {noDelta, 4}}, constant(1)),
		"truncated":              chunkOf(1, []field{{dictionary, 4}, {1000, 25}}),
		"encoding is inconsist":  chunkOf(9, lookingBack(2), constant(5), constant(0), pad, []field{{0, 32}}),
		"lookbacks reach over":   chunkOf(maxHistory+1, lookingBack(24), constant(1), constant(0), pad, []field{{0, 32}}),
		"more bytes than":        chunkOf(1<<20, plain, constant(0)),
	} {
		if _, err := Decode(make([]byte, 2<<20), file); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}
